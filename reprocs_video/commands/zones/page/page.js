// Starts the page, and connects its buttons and the keyboard to the editor.

import { Canvas } from "./canvas.js";
import { ask, element, setNotice, setText } from "./common.js";
import { Editor } from "./editor.js";
import { onSingleClick, Rows } from "./rows.js";
import { Store } from "./store.js";
import { TOOLS } from "./tools.js";

const STATES = { ready: "Ready", saving: "Saving", saved: "Saved", unsaved: "Not saved", done: "Done" };
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const UNFINISHED = "A shape is not finished. Add its other corners, or take it back with Undo.";
const FINISHED = "You can close this tab. The terminal says how to use the file.";

let store, editor, rows;
let isDone = false;
let wasDoneRefused = false; // because of the shape that is still unfinished

function showState(state, notice) {
  document.body.dataset.state = state;
  setText("state", STATES[state]);
  setNotice(notice);
}

function show() {
  wasDoneRefused &&= editor.hasUnfinishedShape;
  if (isDone) showState("done", FINISHED);
  else showState(store.state, wasDoneRefused ? UNFINISHED : store.error);
  for (const button of element("tools").children) button.ariaPressed = button.dataset.tool === editor.tool;
  element("stage").dataset.tool = editor.tool;
  element("undo").disabled = !editor.canUndo;
  element("redo").disabled = !editor.canRedo;
  setText("hint", TOOLS[editor.tool].hint);
  rows.show(store.shapes, editor.selectedId, store.faults);
  editor.draw();
}

function toolButton([tool, { title }]) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: title });
  button.dataset.tool = tool;
  button.addEventListener("click", () => editor.chooseTool(tool));
  return button;
}

/** What a key does, or null if it is left to the browser. */
function actionOf({ key, target, ctrlKey, metaKey, shiftKey, isComposing }) {
  if (isDone || isComposing) return null;
  if (ctrlKey || metaKey) {
    const letter = key.toLowerCase();
    if (letter === "y" || (letter === "z" && shiftKey)) return () => editor.redo();
    return letter === "z" ? () => editor.undo() : null;
  }
  if (target.matches("input")) {
    if (key === "Enter" || key === "Escape") return () => editor.canvas.focus();
    // A new shape's name has the focus unasked, so Delete and the arrows still mean the shape.
    if (target !== rows.untouchedField || key === "Backspace") return null;
  }
  if (key === "Escape") return () => editor.cancel();
  if (key === "Enter" && !target.matches("button")) return () => editor.finishShape();
  const id = editor.selectedId;
  if (id === null) return null;
  if (key === "Delete" || key === "Backspace") return () => editor.remove(id);
  return key in NUDGES ? () => editor.nudge(id, NUDGES[key]) : null;
}

function obeyKey(event) {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
}

/** End the command, unless something is not in the file yet. */
async function finish() {
  editor.finishShape();
  await store.save();
  wasDoneRefused = editor.hasUnfinishedShape;
  if (wasDoneRefused || !store.isSaved) {
    show();
    if (!wasDoneRefused) rows.focusFirstFault();
    return;
  }
  isDone = document.querySelector("main").inert = true;
  await ask("done", { method: "POST" }).catch(() => {}); // the program may quit before it answers
  editor.chooseTool("move");
}

async function begin() {
  const file = await (await ask("zones")).json();
  const canvas = new Canvas(element("stage"), element("canvas"), file.size);
  store = new Store(file, show);
  editor = new Editor(store, canvas, { onChange: show, onDrawn: (id) => rows.offerName(id) });
  rows = new Rows(element("shapes"), editor);
  canvas.reportTo(editor);
  setText("source", file.file);
  element("tools").append(...Object.entries(TOOLS).map(toolButton));
  element("undo").addEventListener("click", () => editor.undo());
  element("redo").addEventListener("click", () => editor.redo());
  onSingleClick(element("done"), finish);
  addEventListener("keydown", obeyKey);
  addEventListener("beforeunload", (event) => {
    if (!store.isSaved || editor.hasUnfinishedShape) event.preventDefault();
  });
  editor.chooseTool(store.shapes.length ? "move" : "area");
}

begin().catch((error) => showState("unsaved", error.message));
