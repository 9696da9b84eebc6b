// Turns the pointer's gestures on the scene into shapes, and into changes of them.

import { distance, drawnWith, roleOf, rounded, shifted } from "./shapes.js";
import { drawShape } from "./view.js";

const CLICK_PIXELS = 6; // of the screen; a shorter drag is a click
const CLOSING_PIXELS = 12;

export class Editor {
  tool = "move";
  selected = null;
  #corners = []; // of the shape that is being drawn
  #pointer = null;
  #grip = null;

  /** `changed(isNew)` is called when the tool, the selection or the shapes have changed. */
  constructor(canvas, store, size, changed) {
    Object.assign(this, { canvas, store, size, changed });
    canvas.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => this.#letGo());
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  get #unit() {
    return this.size[0] / this.canvas.clientWidth;
  }

  get #drawsPolygons() {
    return ["area", "ignore"].includes(this.tool);
  }

  choose(tool, selected = null, isNew = false) {
    Object.assign(this, { tool, selected });
    this.#corners = [];
    this.changed(isNew);
  }

  finishPolygon() {
    if (this.#corners.length > 2) this.#add(this.#corners);
  }

  nudge(shift) {
    const shape = this.store.shapes[this.selected];
    shape.points = shifted(shape.points, shift, this.size);
    this.store.commit();
    this.changed();
  }

  draw() {
    const { shapes } = this.store;
    const order = [...shapes.keys()].sort((a, b) => this.#layer(a) - this.#layer(b));
    const drawn = order.map((n) => drawShape(shapes[n], n, n === this.selected, this.#unit));
    if (this.#corners.length) {
      const draft = drawnWith(this.tool, [...this.#corners, this.#pointer], shapes);
      const isOutline = this.#drawsPolygons && !this.#grip?.isFirst;
      drawn.push(drawShape(isOutline ? { ...draft, shape_type: "polygon" } : draft, -1, true, this.#unit));
    }
    this.canvas.dataset.tool = this.tool;
    this.canvas.replaceChildren(...drawn);
  }

  /** Small shapes lie over large ones, so that each can be reached. */
  #layer(index) {
    const { points, shape_type: kind } = this.store.shapes[index];
    const sides = [0, 1].map((axis) => points.map((point) => point[axis]));
    const [width, height] = sides.map((places) => Math.max(...places) - Math.min(...places));
    if (kind.startsWith("line")) return 0;
    return kind === "circle" ? -Math.PI * (width ** 2 + height ** 2) : -width * height;
  }

  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    return shares.map((share, axis) => rounded(Math.min(Math.max(share, 0), 1) * this.size[axis]));
  }

  #press(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    this.canvas.focus({ preventScroll: true }); // which commits a name that is being typed
    this.canvas.setPointerCapture(event.pointerId);
    const from = (this.#pointer = this.#place(event));
    if (this.tool !== "move") {
      this.#grip = { from, isFirst: !this.#corners.length };
      if (this.#grip.isFirst) this.#corners = [from];
      return;
    }
    const index = event.target.closest("g")?.dataset.index;
    this.choose("move", index === undefined ? null : Number(index));
    const shape = this.store.shapes[this.selected];
    if (shape) this.#grip = { from, points: shape.points, corner: event.target.dataset.corner };
  }

  #move(event) {
    this.#pointer = this.#place(event);
    const grip = this.#grip;
    if (grip) grip.isDrag ||= distance(grip.from, this.#pointer) > CLICK_PIXELS * this.#unit;
    if (grip?.points && grip.isDrag) this.#drag(this.store.shapes[this.selected], grip);
    if (grip || this.#corners.length) this.draw();
  }

  #drag(shape, { from, points, corner }) {
    const isCentre = shape.shape_type === "circle" && corner === "0";
    const shift = from.map((place, axis) => this.#pointer[axis] - place);
    const movesWhole = corner === undefined || isCentre;
    shape.points = movesWhole ? shifted(points, shift, this.size) : points.with(corner, this.#pointer);
  }

  #release(event) {
    const grip = this.#grip;
    if (!grip) return;
    this.#move(event);
    this.#letGo();
    if (grip.points || (grip.isFirst && !grip.isDrag)) return;
    const isAt = (corner) => distance(corner, this.#pointer) < CLOSING_PIXELS * this.#unit;
    if (grip.isFirst) this.#add([grip.from, this.#pointer]);
    else if (isAt(this.#corners[0]) || isAt(this.#corners.at(-1))) this.finishPolygon();
    else if (this.#drawsPolygons) this.#corners.push(this.#pointer);
    else this.#add([this.#corners[0], this.#pointer]);
  }

  #letGo() {
    const hasMovedShape = this.#grip?.points;
    this.#grip = null;
    if (hasMovedShape) {
      this.store.commit();
      this.changed();
    }
  }

  /** A picture has one scale, so a new one takes the old one's place. */
  #add(points) {
    const { store, tool } = this;
    if (tool === "scale") store.shapes = store.shapes.filter((shape) => roleOf(shape) !== "scale");
    store.shapes.push(drawnWith(tool, points, store.shapes));
    store.commit();
    this.choose("move", store.shapes.length - 1, true);
  }
}
