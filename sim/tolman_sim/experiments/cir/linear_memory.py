"""The paper's long-term memory: a linear recurrent network that completes an experience u = (c, s).

Its couplings W only ever gain multiples of the experiences shown, so W = U B Uᵀ, with one column of U for
each. Keeping the small B instead of W takes a megabyte instead of hundreds.
"""

import numpy as np

from tolman.arrays import Floats


class LinearMemory:
    def __init__(self, maps: Floats, senses: Floats) -> None:
        """Rows of CIRs c and of the sensory vectors s that go with them. Nothing is learned yet."""
        self._maps, self._senses = maps, senses
        self._map_products = maps @ maps.T
        self._products = self._map_products + senses @ senses.T
        self._core = np.zeros_like(self._products)

    def train(self, cycles: int) -> None:
        """Shows each experience in turn: W ← W + (u - W u) uᵀ / |u|²."""
        for _ in range(cycles):
            for index, (shown, products) in enumerate(
                zip(np.eye(len(self._core)), self._products, strict=True)
            ):
                self._core[:, index] += (shown - self._core @ products) / products[index]

    def recall(self, sense: Floats) -> Floats:
        """Equation 12, c = (I - Wc)⁻¹ Wa s: where equation 11 comes to rest."""
        loop = np.eye(len(self._core)) - self._core @ self._map_products
        return np.asarray(np.linalg.solve(loop, self._core @ self._senses @ sense) @ self._maps)

    def recall_when_trained(self, sense: Floats) -> Floats:
        """The limit of endless training, c = C S⁺ s; beyond the rank of S, the best that any W can do."""
        return np.asarray(sense @ np.linalg.pinv(self._senses, 1e-9) @ self._maps)
