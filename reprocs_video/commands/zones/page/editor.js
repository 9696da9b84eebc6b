// The tool, the selection and the unfinished shape, and every edit that a user can make.
//
// A drag changes nothing until it is released, so cancelling one only has to forget it.

import { distance, shifted, withCorner } from "./geometry.js";
import { History } from "./history.js";
import { newShape, TOOLS } from "./tools.js";

// Distances on the screen, in pixels.
const MIN_DRAG = 6; // a shorter drag is a click
const MIN_SIDE = 3; // a click nearer than this to the last corner adds none
const CLOSING_REACH = 12; // a click this near to the first corner closes a polygon

export class Editor {
  tool = "move";
  selectedId = null;
  #corners = new History([]); // clicked so far, for the unfinished shape
  #press = null; // { from, isDrag, shape, corner } while the pointer is down
  #pointer = null;

  /** `onChange()` is called when there is something new to show, and `onDrawn(id)` after it. */
  constructor(store, canvas, { onChange, onDrawn }) {
    Object.assign(this, { store, canvas, onChange, onDrawn });
  }

  get hasUnfinishedShape() {
    return this.#corners.value.length > 0;
  }

  get canUndo() {
    return this.#historyToUndo.canUndo;
  }

  get canRedo() {
    return this.#historyToRedo.canRedo;
  }

  get #historyToUndo() {
    return this.hasUnfinishedShape ? this.#corners : this.store.history;
  }

  get #historyToRedo() {
    return this.hasUnfinishedShape || this.#corners.canRedo ? this.#corners : this.store.history;
  }

  /** An unfinished shape is kept if it has enough corners. */
  chooseTool(tool) {
    this.finishShape();
    this.#reset(tool, null);
  }

  select(id) {
    this.selectedId = id;
    this.onChange();
  }

  /** Drop the drag or the unfinished shape. With neither, go back to the Move tool. */
  cancel() {
    if (this.#press || this.hasUnfinishedShape) this.#reset(this.tool, this.selectedId);
    else this.#reset("move", null);
  }

  finishShape() {
    const { clicked, minCorners } = TOOLS[this.tool];
    if (this.#corners.value.length >= minCorners) this.#add(clicked, this.#corners.value);
  }

  /** During a drag, this only cancels the drag. */
  undo() {
    this.#edit(() => {
      if (this.#press) return;
      if (!this.hasUnfinishedShape) this.#corners = new History([]);
      this.#historyToUndo.undo();
      this.store.save();
    });
  }

  redo() {
    this.#edit(() => {
      this.#historyToRedo.redo();
      this.store.save();
    });
  }

  /** `field` is "name", or the side of a line that is being named. */
  rename(id, field, text) {
    this.#edit(() => this.store.put({ ...this.store.find(id), [field]: text }, `${field} of ${id}`));
  }

  flip(id) {
    const shape = this.store.find(id);
    this.selectedId = id;
    this.#edit(() => this.store.put({ ...shape, points: shape.points.toReversed() }));
  }

  nudge(id, shift) {
    this.#edit(() => this.store.put(shifted(this.store.find(id), shift, this.canvas.size)));
  }

  remove(id) {
    this.#edit(() => this.store.remove(id));
  }

  /** The pointer went down at `place`, perhaps on a shape and on one of its corners. */
  press(place, { id, corner }) {
    const shape = this.tool === "move" ? this.store.find(id) : undefined;
    this.#pointer = place;
    this.#press = { from: place, isDrag: false, shape, corner };
    this.select(shape?.id ?? null);
  }

  move(place) {
    this.#pointer = place;
    if (this.#press) this.#press.isDrag ||= !this.#isNear(this.#press.from, MIN_DRAG);
    if (this.#press || this.hasUnfinishedShape) this.draw();
  }

  release(place) {
    if (!this.#press) return;
    this.move(place);
    const [moved, dragged] = [this.#movedShape(), this.#draggedPoints()];
    this.#press = null;
    if (moved) this.store.put(moved);
    else if (dragged) this.#add(TOOLS[this.tool].dragged, dragged);
    else if (this.tool !== "move") this.#addCorner();
    this.onChange();
  }

  cancelPress() {
    this.#press = null;
    this.draw();
  }

  draw() {
    const moved = this.#movedShape();
    const shapes = this.store.shapes.map((shape) => (shape.id === moved?.id ? moved : shape));
    this.canvas.show(shapes, this.selectedId, this.#unfinishedShape());
  }

  /** Any edit ends a drag, which may hold a shape that the edit has changed. */
  #edit(change) {
    change();
    this.#press = null;
    if (!this.store.find(this.selectedId)) this.selectedId = null;
    this.onChange();
  }

  #reset(tool, selectedId) {
    [this.tool, this.#corners, this.#press] = [tool, new History([]), null];
    this.select(selectedId);
  }

  #isNear(point, screenPixels) {
    return distance(point, this.#pointer) < screenPixels * this.canvas.screenPixel;
  }

  /** The shape that is being dragged, as it would be if released now. */
  #movedShape() {
    const { shape, corner, from, isDrag } = this.#press ?? {};
    if (!shape || !isDrag) return null;
    const isCentre = shape.kind === "circle" && corner === 0;
    if (corner !== undefined && !isCentre) return withCorner(shape, corner, this.#pointer);
    return shifted(shape, from.map((start, axis) => this.#pointer[axis] - start), this.canvas.size);
  }

  /** The two points of a new shape that is being drawn in one drag. */
  #draggedPoints() {
    const isDrawing = this.tool !== "move" && this.#press?.isDrag && !this.hasUnfinishedShape;
    return isDrawing ? [this.#press.from, this.#pointer] : null;
  }

  #unfinishedShape() {
    const { role, dragged, clicked } = TOOLS[this.tool];
    const points = this.#draggedPoints();
    if (points) return { role, kind: dragged, points };
    if (!this.hasUnfinishedShape) return null;
    const corners = this.#corners.value;
    return { role, kind: clicked, points: [...corners, this.#pointer ?? corners.at(-1)] };
  }

  #addCorner() {
    const corners = this.#corners.value;
    const { minCorners, maxCorners } = TOOLS[this.tool];
    if (corners.length >= minCorners && this.#isNear(corners[0], CLOSING_REACH)) return this.finishShape();
    if (corners.length && this.#isNear(corners.at(-1), MIN_SIDE)) return;
    this.#corners.set([...corners, this.#pointer]);
    this.#pointer = null; // a finger does not hover, so its last place would outlive an undo
    if (this.#corners.value.length === maxCorners) this.finishShape();
  }

  #add(kind, points) {
    const shape = newShape(TOOLS[this.tool].role, kind, points, this.store.shapes);
    this.store.put(shape);
    this.#reset("move", shape.id);
    this.onDrawn(shape.id);
  }
}
