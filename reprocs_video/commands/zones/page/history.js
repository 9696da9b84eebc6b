// A value, with the earlier and later values that undo and redo go to.

export class History {
  #past = [];
  #future = [];
  #openStep = null;

  constructor(value) {
    this.value = value;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Changes in a row that name the same `step` are undone together, as a name's letters are. */
  set(value, step = null) {
    if (JSON.stringify(value) === JSON.stringify(this.value)) return;
    if (step === null || step !== this.#openStep) this.#past.push(this.value);
    [this.value, this.#future, this.#openStep] = [value, [], step];
  }

  endStep() {
    this.#openStep = null;
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.value);
    this.value = from.pop();
    this.endStep();
  }
}
