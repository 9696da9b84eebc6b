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
  const rows = status.recent_events.map((event) => eventRow(event, isOver));
  element("event-list").replaceChildren(...rows);
  redrawTrace = () => drawTrace(element("trace"), status.trace, status.trace_seconds, isOver ? "end" : "now");
  redrawTrace();
}

function showState({ state, notice, next_try: nextTry, recording }, isStale) {
  const words = state === "lost" ? `${notice}. ${outlook(nextTry)}` : notice;
  document.body.dataset.state = state;
  document.body.classList.toggle("stale", isStale);
  document.title = `${STATES[state]} · reprocs-video live`;
  setText("state", STATES[state]);
  setNotice(words);
  // Full screen shows one pane and nothing else.
  for (const { children } of document.querySelectorAll(".veil")) {
    [children[0].textContent, children[1].textContent] = [STATES[state], words];
  }
  setText("recording", recording ? `Recording to ${recording}` : "Not recording");
  element("recording").classList.toggle("on", Boolean(recording));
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
  // Follow another tab's slider, but never pull this one from under the pointer.
  if (performance.now() - sliderMovedAt > RETRY_MS) showSensitivity(status.sensitivity);
}

function showSensitivity(value) {
  slider.value = Math.log10(value);
  slider.setAttribute("aria-valuetext", value);
  setText("sensitivity-value", value.toFixed(2));
}

function eventRow(event, isOver) {
  const row = document.createElement("li");
  const open = event.event === "start";
  const start = new Date(event.start_clock);
  const today = start.toDateString() === new Date().toDateString();
  const when = today ? start.toLocaleTimeString() : start.toLocaleString();
  const length = !open ? `${(event.end - event.start).toFixed(1)} s` : isOver ? "end unknown" : "now";
  for (const textContent of [when, length]) {
    row.append(Object.assign(document.createElement("span"), { textContent }));
  }
  row.classList.toggle("open", open && !isOver);
  return row;
}

// One after another, so that the slider's last value is the one that stays.
let commands = Promise.resolve();
function command(path) {
  commands = commands.then(() => ask(path, { method: "POST" })).catch(() => {}); // the status will tell;
}

slider.addEventListener("input", () => {
  const value = Number((10 ** slider.value).toPrecision(3));
  sliderMovedAt = performance.now();
  showSensitivity(value);
  command(`sensitivity?value=${value}`);
});
element("relearn").addEventListener("click", () => command("relearn"));
for (const pane of panes) {
  pane.parentElement.addEventListener("click", () =>
    document.fullscreenElement ? document.exitFullscreen() : pane.parentElement.requestFullscreen(),
  );
}
addEventListener("resize", () => redrawTrace());
followPictures();
followStatus();
