import { ask, element, setNotice, setText } from "./common.js";
import { drawTrace } from "./trace.js";

const STATES = {
  connecting: "Connecting",
  learning: "Learning the scene",
  watching: "Watching",
  activity: "Activity",
  lost: "Camera lost",
  ended: "Ended",
  stopped: "Stopped",
  failed: "Failed",
  gone: "No answer",
};
const ENDINGS = ["ended", "stopped", "failed"];
const RELEARNING = {
  asked: "Relearning the background…",
  learning: "Relearning the background…",
  done: "The background was learned again.",
};
const GONE = "The program does not answer. It was killed, or the connection to it is lost.";
const RETRY_MS = 1000;

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const panes = ["input", "background", "foreground"].map(element);
const slider = element("sensitivity");
let sliderMovedAt = -Infinity;
let hasEnded = false;
let redrawTrace = () => {};

async function followPictures() {
  let after = 0;
  while (!hasEnded) {
    // A hidden tab gets no animation frames, so it asks for no pictures.
    await new Promise(requestAnimationFrame);
    try {
      const response = await ask(`picture?after=${after}`);
      if (response.status === 204) continue;
      after = response.headers.get("Frame");
      drawPanes(await createImageBitmap(await response.blob()));
    } catch {
      await sleep(RETRY_MS);
    }
  }
}

function drawPanes(stack) {
  const height = stack.height / panes.length;
  panes.forEach((pane, row) => {
    if (pane.width !== stack.width || pane.height !== height) {
      Object.assign(pane, { width: stack.width, height });
    }
    pane.getContext("2d").drawImage(stack, 0, -row * height);
  });
  stack.close();
}

async function followStatus() {
  let last = null;
  while (!hasEnded) {
    try {
      last = await (await ask("next-status")).json();
    } catch {
      if (last) showStatus({ ...last, state: "gone", notice: GONE, recording: null });
      await sleep(RETRY_MS);
      continue;
    }
    hasEnded = ENDINGS.includes(last.state);
    showStatus(last);
  }
}

function showStatus(status) {
  const isOver = hasEnded || status.state === "gone";
  const isStale = isOver || status.state === "lost";
  showState(status, isStale);
  showFigures(status, status.frames > 0 && !isStale);
  showControls(status, isOver);
  showRecording(status, isOver);
  showZones(status);
  const rows = status.recent_events.map((event) => eventRow(event, isOver));
  element("event-list").replaceChildren(...rows);
  redrawTrace = () => drawTrace(element("trace"), status.trace, status.trace_seconds, isOver ? "end" : "now");
  redrawTrace();
}

function showState({ state, notice, next_try: nextTry }, isStale) {
  const words = state === "lost" ? `${notice}. ${outlook(nextTry)}` : notice;
  document.body.dataset.state = state;
  document.body.classList.toggle("stale", isStale);
  document.title = `${STATES[state]} · reprocs-video live`;
  setText("state", STATES[state]);
  setNotice(words);
  // Repeat the state on each pane, since full screen hides the header.
  for (const { children } of document.querySelectorAll(".veil")) {
    [children[0].textContent, children[1].textContent] = [STATES[state], words];
  }
}

function showRecording({ out, recording, frames }, isOver) {
  const idle = !out || (isOver && !frames) ? "Not recording" : isOver ? `Recorded in ${out}` : `Waiting to record in ${out}`;
  setText("recording", recording ? `Recording to ${out}/${recording}` : idle);
  element("recording").classList.toggle("on", Boolean(recording));
}

function showZones({ totals, directions, recent_crossings: crossings, has_region: hasRegion }) {
  const areas = Object.entries(totals.areas).map(([name, { visits, seconds }]) => [
    name,
    `${visits} ${visits === 1 ? "visit" : "visits"} · ${seconds.toFixed(1)} s`,
  ]);
  const lines = Object.entries(totals.lines).map(([name, { left, right }]) => [
    name,
    `${left} ${directions[name].left} · ${right} ${directions[name].right}`,
  ]);
  const figures = [...lines, ...areas].map(([name, text]) => build("div", build("dt", name), build("dd", text)));
  const rows = crossings.map(({ clock, line, direction }) => listRow(clock, `${line}: ${direction}`));
  element("totals").replaceChildren(...figures);
  element("crossing-list").replaceChildren(...rows);
  element("zones").hidden = !figures.length;
  element("crossings").hidden = !lines.length;
  element("region").hidden = !hasRegion;
}

function outlook(nextTry) {
  if (nextTry === null) return "Waiting for it to send again.";
  return nextTry > 0 ? `Next try in ${Math.ceil(nextTry)} s.` : "Trying again now.";
}

function showFigures(status, isFlowing) {
  setText("source", status.size ? `${status.source} · ${status.size.join(" × ")}` : status.source);
  setText("frame-rate", isFlowing ? status.frame_rate.toFixed(1) : "–");
  setText("delay", isFlowing ? `${Math.round(status.delay * 1000)} ms` : "–");
  setText("objects", isFlowing ? status.objects : "–");
  setText("dropped", status.dropped.toLocaleString());
  setText("events", status.events.toLocaleString());
}

function showControls(status, isOver) {
  const waits = status.state === "lost" && ["asked", "learning"].includes(status.relearning);
  const progress = waits ? "It will relearn when the camera is back." : RELEARNING[status.relearning];
  setText("relearning", isOver ? "" : (progress ?? ""));
  element("relearn").disabled = isOver || !status.can_relearn;
  slider.disabled = isOver;
  // Show a value that another tab has set, unless this slider is being moved.
  if (performance.now() - sliderMovedAt > RETRY_MS) showSensitivity(status.sensitivity);
}

function showSensitivity(value) {
  slider.value = Math.log10(value);
  slider.setAttribute("aria-valuetext", value);
  setText("sensitivity-value", value.toFixed(2));
}

/** Make an element. Strings among its children stay text. */
function build(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function listRow(clock, text) {
  const date = new Date(clock);
  const isToday = date.toDateString() === new Date().toDateString();
  return build("li", build("span", isToday ? date.toLocaleTimeString() : date.toLocaleString()), build("span", text));
}

function eventRow(event, isOver) {
  const open = event.event === "start";
  const length = !open ? `${(event.end - event.start).toFixed(1)} s` : isOver ? "end unknown" : "now";
  const row = listRow(event.start_clock, length);
  row.classList.toggle("open", open && !isOver);
  return row;
}

// Send commands in order, so that the slider's last value wins. The status shows any failure.
let commands = Promise.resolve();
function command(path) {
  commands = commands.then(() => ask(path, { method: "POST" })).catch(() => {});
}

slider.addEventListener("input", () => {
  const value = Number((10 ** slider.value).toPrecision(3));
  sliderMovedAt = performance.now();
  showSensitivity(value);
  command(`sensitivity?value=${value}`);
});
element("relearn").addEventListener("click", () => command("relearn"));
for (const { parentElement: figure } of panes) {
  const toggleFullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : figure.requestFullscreen());
  figure.addEventListener("click", toggleFullScreen);
  figure.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggleFullScreen();
  });
}
addEventListener("resize", () => redrawTrace());
followPictures();
followStatus();
