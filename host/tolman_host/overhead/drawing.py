"""What the tracker sees, drawn over the picture, for a person to check."""

import cv2
import numpy as np

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman_host.overhead.floor import Floor
from tolman_host.overhead.frames import Picture
from tolman_host.overhead.tracker import RIM, View

INK, HALO = (0, 0, 0), (255, 255, 255)


def draw_view(picture: Picture, view: View, floor: Floor) -> bytes:
    """As a PNG."""
    canvas = picture.copy()

    def line(metres: Floats) -> None:
        points = [np.rint(floor.pixels(metres)).astype(np.int32)]
        for colour, width in ((HALO, 3), (INK, 1)):
            cv2.polylines(canvas, points, True, colour, width, cv2.LINE_AA)

    def label(text: str, x: float, y: float) -> None:
        place = np.rint(floor.pixels(np.array([[x, y]]))[0]).astype(int).tolist()
        cv2.putText(canvas, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, INK, 1, cv2.LINE_AA)

    line(view.fence)
    label("0, 0", 0.05, 0.05)
    for mover in view.movers:
        line(RIM * mover.radius + (mover.x, mover.y))
        label(str(mover.id), mover.x + 1.3 * mover.radius, mover.y + mover.radius)
        if pose := view.poses.get(str(mover.id)):
            line(np.array([pose.then(Pose(reach * mover.radius))[:2] for reach in (1, 2.5)]))
    return cv2.imencode(".png", canvas)[1].tobytes()
