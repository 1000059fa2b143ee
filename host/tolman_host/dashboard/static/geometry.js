// Points are [x, y], and poses [x, y, heading].

// A point given in the frame of `pose`, in the frame that the pose is given in.
export function outward([x, y, heading], [ahead, left]) {
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  return [x + cos * ahead - sin * left, y + sin * ahead + cos * left];
}

export const polar = (distance, bearing) => [distance * Math.cos(bearing), distance * Math.sin(bearing)];
export const radians = (degrees) => (degrees * Math.PI) / 180;
export const withoutTimes = (path) => path.map(([, x, y]) => [x, y]);
