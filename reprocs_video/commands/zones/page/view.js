// Draws the shapes on the scene. `unit` is one pixel of the screen, in those of the picture.

import { distance, isLine, roleOf } from "./shapes.js";

function svg(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

export function drawShape(shape, index, isSelected, unit) {
  const role = roleOf(shape);
  const text = ([x, y], words, kind = "") =>
    svg("text", { x, y, "font-size": 14 * unit, class: kind }, words);
  const [x, y] = role === "line" ? shape.points[0] : centre(shape);
  const handles = shape.points.map(([cx, cy], corner) =>
    svg("circle", { cx, cy, r: 5 * unit, class: "handle", "data-corner": corner }),
  );
  return svg(
    "g",
    { class: isSelected ? `${role} selected` : role, "data-index": index },
    outline(shape, "reach"),
    outline(shape, "body"),
    text([x, isLine(shape) ? y + (y < 30 * unit ? 16 : -16) * unit : y], shape.label),
    ...(role === "line" ? sides(shape, unit).map(([place, side]) => text(place, side, "side")) : []),
    ...(isSelected ? handles : []),
  );
}

function outline({ shape_type: kind, points }, className) {
  const [[x, y], [u, v] = []] = points;
  if (kind === "point") return svg("circle", { cx: x, cy: y, r: 1, class: className });
  if (kind === "circle") return svg("circle", { cx: x, cy: y, r: distance(...points), class: className });
  const corners = kind === "rectangle" ? [[x, y], [u, y], [u, v], [x, v]] : points;
  const name = isLine({ shape_type: kind }) ? "polyline" : "polygon";
  return svg(name, { points: corners.join(" "), class: className });
}

function centre({ shape_type: kind, points }) {
  if (kind === "circle") return points[0];
  return [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
}

/** Where to write each direction: on the side that such a crossing ends on. */
function sides({ points: [[x, y], [u, v]] }, unit) {
  const reach = (26 * unit) / (distance([x, y], [u, v]) || 1);
  const beside = (sign) => [(x + u) / 2 - sign * (v - y) * reach, (y + v) / 2 + sign * (u - x) * reach];
  return [[beside(-1), "left"], [beside(1), "right"]];
}
