// The picture: draws the shapes on it, and reports the pointer in its pixels.

import { centreOf, clamp, cornersOf, coveredArea, distance, isLine, rounded } from "./geometry.js";
import { ROLES } from "./tools.js";

// Sizes on the screen, in pixels.
const FONT_SIZE = 14;
const HANDLE_RADIUS = 5;
const LABEL_RISE = 16; // above a line
const SIDE_DISTANCE = 26; // from a line to the names of its sides
const LABEL_MARGIN = 4; // to the picture's edge

export class Canvas {
  /** `stage` surrounds `svg` with a margin, in which a drag may start. */
  constructor(stage, svg, size) {
    Object.assign(this, { stage, svg, size });
    stage.style.setProperty("--aspect", size[0] / size[1]);
    svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  }

  /** The length of one pixel of the screen, in pixels of the picture. */
  get screenPixel() {
    return this.size[0] / this.svg.clientWidth;
  }

  focus() {
    this.stage.focus({ preventScroll: true });
  }

  reportTo(editor) {
    let isMouse = false;
    const on = (type, listener) =>
      this.stage.addEventListener(type, (event) => event.isPrimary && listener(event));
    on("pointerdown", (event) => {
      if (event.button !== 0) return;
      isMouse = event.pointerType === "mouse";
      this.focus();
      this.stage.setPointerCapture(event.pointerId);
      editor.press(this.#place(event), partAt(event.target));
    });
    on("pointermove", (event) => editor.move(this.#place(event)));
    on("pointerup", (event) => editor.release(this.#place(event)));
    on("pointercancel", () => editor.cancelPress());
    // Two quick taps are two corners, although they count as a double click.
    this.stage.addEventListener("dblclick", () => isMouse && editor.finishShape());
    // A tap is followed by a mousedown, which would take the focus from the new shape's name.
    this.stage.addEventListener("mousedown", (event) => event.preventDefault());
    new ResizeObserver(() => editor.draw()).observe(this.svg);
  }

  /** Small shapes are drawn over large ones, so that each can be reached. */
  show(shapes, selectedId, unfinished) {
    const { screenPixel } = this;
    const largestFirst = shapes.toSorted((a, b) => coveredArea(b) - coveredArea(a));
    const groups = largestFirst.map((shape) => groupOf(shape, shape.id === selectedId, screenPixel));
    if (unfinished) groups.push(groupOf(unfinished, true, screenPixel));
    this.svg.replaceChildren(...groups);
    this.#keepLabelsInside(LABEL_MARGIN * screenPixel);
  }

  #keepLabelsInside(margin) {
    // Measure all before moving any, so that the browser lays the page out once.
    const measured = [...this.svg.querySelectorAll("text")].map((label) => [label, label.getBBox()]);
    for (const [label, { width, height }] of measured) {
      for (const [name, length, limit] of [["x", width, this.size[0]], ["y", height, this.size[1]]]) {
        const inset = length / 2 + margin;
        label.setAttribute(name, clamp(Number(label.getAttribute(name)), inset, limit - inset));
      }
    }
  }

  /** The point of the picture that is nearest to the pointer. */
  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.svg.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    return shares.map((share, axis) => rounded(clamp(share, 0, 1) * this.size[axis]));
  }
}

function partAt(target) {
  const { corner } = target.dataset;
  return { id: target.closest("g")?.dataset.id, corner: corner === undefined ? undefined : Number(corner) };
}

function svgElement(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function groupOf(shape, isSelected, screenPixel) {
  const handle = ([cx, cy], corner) =>
    svgElement("circle", { cx, cy, r: HANDLE_RADIUS * screenPixel, class: "handle", "data-corner": corner });
  return svgElement(
    "g",
    { class: isSelected ? `${shape.role} selected` : shape.role, "data-id": shape.id ?? "" },
    outlineOf(shape, "hit-area"),
    outlineOf(shape, "body"),
    ...labelsOf(shape, screenPixel),
    ...(isSelected ? cornersOf(shape).map(handle) : []),
  );
}

function outlineOf(shape, className) {
  const { kind, points } = shape;
  if (kind === "point" || kind === "circle") {
    const [cx, cy] = points[0];
    return svgElement("circle", { cx, cy, r: kind === "point" ? 1 : distance(...points), class: className });
  }
  return svgElement(isLine(shape) ? "polyline" : "polygon", { points: cornersOf(shape).join(" "), class: className });
}

function labelsOf(shape, screenPixel) {
  const label = ([x, y], words, className = "") =>
    svgElement("text", { x, y, "font-size": FONT_SIZE * screenPixel, class: className }, words);
  const { role, name = "" } = shape;
  const [x, y] = role === "line" ? shape.points[0] : centreOf(shape);
  const rise = isLine(shape) ? LABEL_RISE * screenPixel : 0;
  const title = label([x, y - rise], ROLES[role].isCounted ? name : `${role} ${name}`);
  if (role === "ground") return [title, label(besideLine(cornersOf(shape), 0), "first side", "side")];
  if (role !== "line") return [title];
  const side = (name, offset) => label(besideLine(shape.points, offset * screenPixel), shape[name] || name, "side");
  return [title, side("left", -SIDE_DISTANCE), side("right", SIDE_DISTANCE)];
}

/** The point `offset` to the right of the middle of a line's first segment. */
function besideLine([[x, y], [u, v]], offset) {
  const share = offset / (distance([x, y], [u, v]) || 1);
  return [(x + u) / 2 - share * (v - y), (y + v) / 2 + share * (u - x)];
}
