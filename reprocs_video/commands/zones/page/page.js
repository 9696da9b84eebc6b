import { ask, element, setNotice, setText } from "./common.js";
import { Editor } from "./editor.js";
import { lengthOnScale, roleOf } from "./shapes.js";
import { Store } from "./store.js";

const STATES = { ready: "Ready", saving: "Saving", saved: "Saved", unsaved: "Not saved", done: "Done" };
const OUTLINE = "Drag a rectangle, or click each corner and then the first one again.";
const HINTS = {
  move: "Drag a shape to move it, or click it and drag its corners. Arrow keys nudge it.",
  area: `${OUTLINE} Each stay in it is timed.`,
  circle: "Drag from the centre to the rim. Each stay in it is timed.",
  line: "Drag from one end to the other. A crossing is named for the side that it ends on.",
  ignore: `${OUTLINE} Nothing in it is an object.`,
  scale: "Drag along something whose length you know, then type that length, such as 40 cm.",
};
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const tools = document.querySelectorAll(".tools button");
const store = new Store(showState);
let editor;

function showState(state, notice) {
  const lacksLength = state === "unsaved" && store.shapes.some((shape) => lengthOnScale(shape) === "");
  document.body.dataset.state = state;
  setText("state", STATES[state]);
  setNotice(lacksLength ? "Type the length of the scale, such as 40 cm." : notice);
  element("undo").disabled = !store.canUndo;
}

function show(isNew) {
  for (const tool of tools) tool.ariaPressed = tool.dataset.tool === editor.tool;
  setText("hint", HINTS[editor.tool]);
  editor.draw();
  element("shapes").replaceChildren(...store.shapes.map(rowOf));
  const name = element("shapes").querySelector(".selected input");
  if (isNew && name.value !== "ignore") {
    name.focus({ preventScroll: true });
    name.select();
  }
}

function rowOf(shape, index) {
  const row = element("row").content.firstElementChild.cloneNode(true);
  const [kind, name, flip, remove] = row.children;
  const role = roleOf(shape);
  row.classList.add(role);
  row.classList.toggle("selected", index === editor.selected);
  kind.textContent = role;
  name.value = role === "scale" ? lengthOnScale(shape) : shape.label;
  name.placeholder = name.ariaLabel = role === "scale" ? "its length, such as 40 cm" : "a name";
  name.addEventListener("focus", () => select(index));
  name.addEventListener("input", () => {
    shape.label = role === "scale" ? `scale ${name.value}` : name.value;
    editor.draw();
    store.save();
  });
  name.addEventListener("change", () => store.commit());
  flip.addEventListener("click", () => edit(() => shape.points.reverse(), index));
  remove.addEventListener("click", () => edit(() => store.shapes.splice(index, 1)));
  return row;
}

/** Without building the list again, which would take the focus from a name. */
function select(index) {
  editor.selected = index;
  [...element("shapes").children].forEach((row, n) => row.classList.toggle("selected", n === index));
  editor.draw();
}

function edit(change, selected = null) {
  change();
  store.commit();
  editor.choose("move", selected);
}

function undo() {
  store.undo();
  editor.choose("move");
}

function obeyKey(event) {
  const { key, target } = event;
  const hasSelection = editor.selected !== null;
  if (target.matches("input")) {
    if (key === "Enter") element("canvas").focus({ preventScroll: true });
    return;
  }
  if (key === "Escape") editor.choose("move");
  else if (key === "Enter" && !target.matches("button")) editor.finishPolygon();
  else if (key === "z" && (event.ctrlKey || event.metaKey)) undo();
  else if (key in NUDGES && hasSelection) editor.nudge(NUDGES[key]);
  else if (["Delete", "Backspace"].includes(key) && hasSelection) {
    edit(() => store.shapes.splice(editor.selected, 1));
  } else return;
  event.preventDefault();
}

async function finish() {
  await store.commit();
  if (!store.isSaved) return;
  await ask("done", { method: "POST" }).catch(() => {}); // it may quit before it answers
  removeEventListener("keydown", obeyKey);
  editor.choose("move");
  document.querySelector("main").inert = true;
  showState("done", "You can close this tab. The terminal says how to use the file.");
}

async function begin() {
  const file = await store.load();
  const size = [file.imageWidth, file.imageHeight];
  setText("source", file.file);
  element("stage").style.setProperty("--shape", size[0] / size[1]);
  editor = new Editor(element("canvas"), store, size, show);
  for (const tool of tools) tool.addEventListener("click", () => editor.choose(tool.dataset.tool));
  element("undo").addEventListener("click", undo);
  element("done").addEventListener("click", finish);
  addEventListener("keydown", obeyKey);
  addEventListener("beforeunload", (event) => store.isSaved || event.preventDefault());
  editor.choose(store.shapes.length ? "move" : "area");
  showState("ready");
}

begin().catch((error) => showState("unsaved", error.message));
