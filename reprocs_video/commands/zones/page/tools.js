// The tools, and the shapes that they make. The toolbar is built from TOOLS.
//
// A drawing tool gives its shapes a `role`. One drag makes a shape of the kind `dragged`. Clicks
// make one of the kind `clicked`, which is finished at `maxCorners` if the tool has that limit.

const OUTLINE = { dragged: "rectangle", clicked: "polygon", minCorners: 3 };
const OUTLINE_HINT = "Drag a rectangle, or click each corner and then the first one again.";
const twoPoints = (kind) => ({ dragged: kind, clicked: kind, minCorners: 2, maxCorners: 2 });

export const TOOLS = {
  move: {
    title: "Move",
    hint: "Drag a shape to move it, or click it and drag its corners. Arrow keys nudge it.",
  },
  area: {
    title: "Area",
    role: "area",
    ...OUTLINE,
    hint: `${OUTLINE_HINT} Each stay in it is timed.`,
  },
  circle: {
    title: "Circle",
    role: "area",
    ...twoPoints("circle"),
    hint: "Drag from the centre to the rim. Each stay in it is timed.",
  },
  line: {
    title: "Line",
    role: "line",
    ...twoPoints("line"),
    hint: "Drag from one end to the other. A crossing is named for the side that it ends on. Name the sides in its row, such as out and in.",
  },
  ignore: {
    title: "Ignore",
    role: "ignore",
    ...OUTLINE,
    hint: `${OUTLINE_HINT} Nothing in it is an object.`,
  },
  scale: {
    title: "Scale",
    role: "scale",
    ...twoPoints("line"),
    hint: "Drag along something whose length you know, then type that length, such as 40 cm.",
  },
  ground: {
    title: "Ground",
    role: "ground",
    ...OUTLINE,
    minCorners: 4,
    maxCorners: 4,
    hint: "Click the four corners of a rectangle on the ground, in order. Then type its first and second sides, such as 7 m x 30 m.",
  },
};

// `prompt` says what to type in a shape's row. A new shape that `isCounted` gets a numbered name.
// A picture has only one shape of a role that `isSingle`.
export const ROLES = {
  area: { prompt: "a name", isCounted: true },
  line: { prompt: "a name", isCounted: true },
  ignore: { prompt: "a name, if you like" },
  scale: { prompt: "a length, like 40 cm", isSingle: true },
  ground: { prompt: "two sides, like 7 m x 30 m", isSingle: true },
  point: { prompt: "a name" },
};

/** A shape to put among `others`. If it replaces one of them, it has that one's id. */
export function newShape(role, kind, points, others) {
  const { isCounted, isSingle } = ROLES[role];
  const replaced = isSingle ? others.find((shape) => shape.role === role) : undefined;
  const name = isCounted ? unusedName(role, others) : "";
  return { id: replaced?.id ?? crypto.randomUUID(), role, name, kind, points };
}

function unusedName(role, others) {
  const taken = new Set(others.map((shape) => shape.name));
  let number = 1;
  while (taken.has(`${role} ${number}`)) number++;
  return `${role} ${number}`;
}
