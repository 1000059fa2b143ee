"""One Gauss-Newton step: dense for a few hundred unknowns, and by conjugate gradients for a whole floor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.mapping.work import Work

_MOST_ITERATIONS, _TOLERANCE = 400, 1e-3


class Factors(NamedTuple):
    """Some of one kind, already whitened."""

    columns: Ints  # [factor, unknown]
    jacobian: Floats  # [factor, residual, unknown]
    residual: Floats  # [factor, residual]

    def weighted(self, weights: Floats) -> "Factors":
        return Factors(self.columns, self.jacobian * weights[:, None, None], self.residual * weights[:, None])

    def robust(self, width: float) -> "Factors":
        """Under a Cauchy kernel that is so many sigmas wide."""
        return self.weighted((1 + (self.residual**2).sum(axis=1) / width**2) ** -0.5)


class NormalEquations:
    def __init__(self, factors: Sequence[Factors], size: int) -> None:
        self._factors, self._size = factors, size
        columns = np.concatenate([c.ravel() for c, _, _ in factors])
        pulls = np.concatenate([(j * r[..., None]).sum(axis=1).ravel() for _, j, r in factors])
        self.gradient: Floats = np.bincount(columns, pulls, size).astype(float)

    def matrix(self) -> Floats:
        return _matrix(self._factors, self._size)

    def solved_in_blocks(self, starts: Ints) -> Work[Floats]:
        """The preconditioner solves exactly within each block of consecutive unknowns.

        The whole matrix is never formed, as its entries would take ten times the memory of the factors.
        """
        blocks = []
        for start, end in zip(starts.tolist(), [*starts[1:].tolist(), self._size], strict=True):
            block = _matrix([_within(each, start, end) for each in self._factors], end - start)
            blocks.append((slice(start, end), np.linalg.inv(block)))
            yield
        step, left, search, before = np.zeros(self._size), self.gradient, np.zeros(self._size), 1.0
        for _ in range(_MOST_ITERATIONS):
            eased = np.concatenate([inverse @ left[own] for own, inverse in blocks])
            if (now := float(left @ eased)) < _TOLERANCE:
                break
            search = eased + now / before * search
            pushed = self._times(search)
            length = now / (search @ pushed)
            step, left, before = step + length * search, left - length * pushed, now
            yield
        return step

    def _times(self, vector: Floats) -> Floats:
        product = np.zeros(self._size)
        for columns, jacobian, _ in self._factors:
            pulls = np.einsum("fru,fr->fu", jacobian, np.einsum("fru,fu->fr", jacobian, vector[columns]))
            product += np.bincount(columns.ravel(), pulls.ravel(), self._size)
        return product


def _matrix(factors: Sequence[Factors], size: int) -> Floats:
    entries = np.concatenate([(c[:, :, None] * size + c[:, None]).ravel() for c, _, _ in factors])
    values = np.concatenate([(j.swapaxes(1, 2) @ j).ravel() for _, j, _ in factors])
    return np.bincount(entries, values, size**2).astype(float, copy=False).reshape(size, -1)


def _within(factors: Factors, start: int, end: int) -> Factors:
    """What they say of these unknowns, with the others held still."""
    inside = (start <= factors.columns) & (factors.columns < end)
    some = np.unique(np.flatnonzero(inside) // inside.shape[1])
    columns, jacobian, residual = (part[some] for part in factors)
    return Factors((columns - start) * inside[some], jacobian * inside[some, None], residual)
