// The list beside the picture, with a row for each shape.

import { element } from "./common.js";
import { ROLES } from "./tools.js";

const asSentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** Ignores the second click of a double click, which may hit a button that has just moved there. */
export function onSingleClick(button, action) {
  button.addEventListener("click", (event) => event.detail > 1 || action());
}

export class Rows {
  /** The name field of a shape that was just drawn, until the user edits it or leaves it. */
  untouchedField = null;
  #rows = new Map(); // by shape id

  constructor(list, editor) {
    Object.assign(this, { list, editor });
  }

  /** Rows are updated in place, since a new one would lose the focus and the caret. */
  show(shapes, selectedId, faults) {
    const ids = new Set(shapes.map((shape) => shape.id));
    for (const [id, row] of this.#rows) {
      if (ids.has(id)) continue;
      if (row.contains(document.activeElement)) this.editor.canvas.focus();
      row.remove();
      this.#rows.delete(id);
    }
    shapes.forEach((shape, index) => {
      const row = this.#rows.get(shape.id) ?? this.#addRow(shape, index);
      const [field, fault] = [row.querySelector("input"), faults[shape.id]];
      for (const input of row.querySelectorAll("input")) {
        const text = shape[input.name] ?? "";
        if (input.value !== text) input.value = text;
      }
      field.ariaInvalid = Boolean(fault);
      row.classList.toggle("selected", shape.id === selectedId);
      row.classList.toggle("unsaved", Boolean(fault));
      row.querySelector(".fault").textContent = fault ? `Not saved. ${asSentence(fault)}` : "";
    });
  }

  /** Let the user type over a new shape's name. */
  offerName(id) {
    const field = this.#rows.get(id).querySelector("input");
    field.focus({ preventScroll: true });
    field.select();
    this.untouchedField = field;
  }

  focusFirstFault() {
    this.list.querySelector(".unsaved input")?.focus();
  }

  #addRow({ id, role }, index) {
    const { editor } = this;
    const row = element("row").content.firstElementChild.cloneNode(true);
    const field = row.querySelector("input");
    row.classList.add(role);
    row.querySelector(".role").textContent = role;
    field.placeholder = field.ariaLabel = ROLES[role].prompt;
    if (role !== "line") row.querySelector(".sides").remove();
    for (const input of row.querySelectorAll("input")) {
      input.addEventListener("focus", () => editor.select(id));
      input.addEventListener("input", () => editor.rename(id, input.name, input.value));
      input.addEventListener("blur", () => editor.store.history.endStep());
    }
    for (const type of ["input", "pointerdown", "blur"]) {
      field.addEventListener(type, () => (this.untouchedField = null));
    }
    row.querySelector(".flip").addEventListener("click", () => editor.flip(id));
    onSingleClick(row.querySelector(".delete"), () => editor.remove(id));
    this.list.insertBefore(row, this.list.children[index] ?? null);
    this.#rows.set(id, row);
    return row;
  }
}
