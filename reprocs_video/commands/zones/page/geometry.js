// The geometry of shapes, in pixels of the picture.
//
// A shape is { id, role, name, kind, points, left, right }, as PageShape in entries.py. It is never
// changed in place, since the history holds it.

const AXES = [0, 1];

export const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const rounded = (place) => Math.round(place * 100) / 100;
export const isLine = ({ kind }) => ["line", "linestrip"].includes(kind);

/** The least and the greatest coordinate of the points on one axis. */
function range(points, axis) {
  const places = points.map((point) => point[axis]);
  return [Math.min(...places), Math.max(...places)];
}

/** The points that can be dragged. A rectangle has four, although it may store only two. */
export function cornersOf({ kind, points }) {
  if (kind !== "rectangle" || points.length === 4) return points;
  const [[x, y], [u, v]] = points;
  return [[x, y], [u, y], [u, v], [x, v]];
}

export function centreOf({ kind, points }) {
  if (kind === "circle") return points[0];
  return AXES.map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
}

/** Roughly how much of the picture the shape covers. */
export function coveredArea(shape) {
  if (isLine(shape)) return 0;
  if (shape.kind === "circle") return Math.PI * distance(...shape.points) ** 2;
  const [[left, right], [top, bottom]] = AXES.map((axis) => range(shape.points, axis));
  return (right - left) * (bottom - top);
}

/** The shape moved by `shift`, or by less where it would leave a picture of `size`. */
export function shifted(shape, shift, size) {
  const allowed = AXES.map((axis) => {
    const [least, most] = range(shape.points, axis);
    return clamp(shift[axis], Math.min(0, -least), Math.max(0, size[axis] - most));
  });
  const points = shape.points.map((point) => AXES.map((axis) => rounded(point[axis] + allowed[axis])));
  return { ...shape, points };
}

/** The shape with one of `cornersOf(shape)` moved to `place`. A rectangle stays a rectangle. */
export function withCorner(shape, corner, place) {
  if (shape.kind !== "rectangle") return { ...shape, points: shape.points.with(corner, place) };
  const old = cornersOf(shape)[corner];
  const follow = (point) => AXES.map((axis) => (point[axis] === old[axis] ? place[axis] : point[axis]));
  return { ...shape, points: shape.points.map(follow) };
}
