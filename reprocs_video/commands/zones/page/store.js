// The finished shapes. Each change goes into the history, and is saved to the file at once.

import { ask } from "./common.js";
import { History } from "./history.js";

const NO_ANSWER = "The program does not answer; run reprocs-video zones again.";

export class Store {
  /** "ready" until the first change, and then "saving", "saved" or "unsaved". */
  state = "ready";
  /** Why a shape is not saved, by its id. */
  faults = {};
  /** Why nothing could be saved, or null. */
  error = null;
  #revision;
  #accepted; // the shapes that the program last took
  #saving = Promise.resolve();

  /** `file` is what Drawing.load returns. `onState` is called when a save has ended. */
  constructor(file, onState) {
    this.history = new History(file.shapes);
    this.onState = onState;
    [this.#revision, this.#accepted] = [file.revision, file.shapes];
  }

  get shapes() {
    return this.history.value;
  }

  get isSaved() {
    return ["ready", "saved"].includes(this.state);
  }

  find(id) {
    return this.shapes.find((shape) => shape.id === id);
  }

  /** Replace the shape of the same id, or else add it. `step` is as for History.set. */
  put(shape, step) {
    const index = this.shapes.findIndex(({ id }) => id === shape.id);
    this.history.set(index < 0 ? [...this.shapes, shape] : this.shapes.with(index, shape), step);
    this.save();
  }

  remove(id) {
    this.history.set(this.shapes.filter((shape) => shape.id !== id));
    this.save();
  }

  /** Saves run one after another, since each needs the revision that the last one made. */
  save() {
    if (this.shapes !== this.#accepted) this.state = "saving";
    return (this.#saving = this.#saving.then(() => this.#send()));
  }

  async #send() {
    const { shapes } = this;
    this.error = null;
    try {
      if (shapes !== this.#accepted) {
        const request = { method: "POST", body: JSON.stringify(shapes) };
        const reply = await (await ask(`zones?revision=${this.#revision}`, request)).json();
        [this.#revision, this.faults, this.#accepted] = [reply.revision, reply.faults, shapes];
      }
    } catch (error) {
      this.error = error instanceof TypeError ? NO_ANSWER : error.message;
    }
    if (this.state === "ready") return;
    if (shapes !== this.shapes) return; // the next save is queued, and will set the state
    this.state = this.error || Object.keys(this.faults).length ? "unsaved" : "saved";
    this.onState();
  }
}
