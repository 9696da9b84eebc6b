// The shapes, their history, and their file. Each change is saved at once.

import { ask } from "./common.js";

const GONE = "The program does not answer; run reprocs-video zones again.";

export class Store {
  shapes = [];
  #history = [];
  #revision;
  #saved;
  #saving = Promise.resolve();

  /** `tell(state, cause)` learns how the saving goes. */
  constructor(tell) {
    this.tell = tell;
  }

  async load() {
    const file = await (await ask("zones")).json();
    this.shapes = file.shapes;
    this.#revision = file.revision;
    this.#saved = JSON.stringify(this.shapes);
    this.#history = [this.#saved];
    return file;
  }

  get isSaved() {
    return this.#saved === undefined || this.#saved === JSON.stringify(this.shapes);
  }

  get canUndo() {
    return this.#history.length > 1;
  }

  /** Make the shapes as they are now one step of the history. */
  commit() {
    const now = JSON.stringify(this.shapes);
    if (now !== this.#history.at(-1)) this.#history.push(now);
    return this.save();
  }

  undo() {
    if (this.canUndo) this.#history.pop();
    this.shapes = JSON.parse(this.#history.at(-1));
    this.save();
  }

  /** One after another, since each needs the revision that the last one made. */
  save() {
    if (!this.isSaved) this.tell("saving");
    return (this.#saving = this.#saving.then(() => this.#send()));
  }

  async #send() {
    const body = JSON.stringify(this.shapes);
    try {
      if (body !== this.#saved) {
        const response = await ask(`zones?revision=${this.#revision}`, { method: "POST", body });
        [this.#revision, this.#saved] = [await response.json(), body];
      }
      if (this.isSaved) this.tell("saved");
    } catch (error) {
      this.tell("unsaved", error instanceof TypeError ? GONE : error.message);
    }
  }
}
