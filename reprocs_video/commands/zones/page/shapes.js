// Shapes as LabelMe stores them. A label decides the role, as in analysis/zones.py.

const IGNORE = /^\P{L}*ignored?(?!\p{L})/iu;
const SCALE = /^\P{L}*scale(?:bar)?(?!\p{L})[\s:=_-]*(.*)$/iu;

export const isLine = (shape) => ["line", "linestrip"].includes(shape.shape_type);
export const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
export const lengthOnScale = (shape) => shape.label.trim().match(SCALE)?.[1];

export function roleOf(shape) {
  const label = shape.label.trim();
  if (IGNORE.test(label)) return "ignore";
  if (SCALE.test(label)) return "scale";
  if (shape.shape_type === "point") return "point";
  return isLine(shape) ? "line" : "area";
}

/** What a tool draws through `points`. An area of two points is a rectangle. */
export function drawnWith(tool, points, others) {
  const area = points.length > 2 ? "polygon" : "rectangle";
  const kind = { circle: "circle", line: "line", scale: "line" }[tool] ?? area;
  const label = { ignore: "ignore", scale: "scale " }[tool] ?? freeName(tool, others);
  return { label, points, group_id: null, shape_type: kind, flags: {} };
}

function freeName(tool, others) {
  const taken = new Set(others.map((shape) => shape.label));
  for (let number = 1; ; number++) {
    const name = `${tool === "line" ? "line" : "area"} ${number}`;
    if (!taken.has(name)) return name;
  }
}

/** The points, shifted as far as they can be without leaving a picture of `size`. */
export function shifted(points, shift, size) {
  const allowed = shift.map((amount, axis) => {
    const places = points.map((point) => point[axis]);
    const least = Math.min(0, -Math.min(...places));
    return Math.min(Math.max(amount, least), Math.max(0, size[axis] - Math.max(...places)));
  });
  return points.map((point) => point.map((place, axis) => rounded(place + allowed[axis])));
}

export const rounded = (place) => Math.round(place * 100) / 100;
