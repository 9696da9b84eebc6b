const STATES = {
  connecting: "Connecting",
  learning: "Learning the scene",
  watching: "Watching",
  activity: "Activity",
  reconnecting: "Reconnecting",
  stopped: "Stopped",
};
const STATUS_MS = 250;
const RETRY_MS = 1000;

const element = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);
const panes = ["input", "background", "foreground"].map(element);
const slider = element("sensitivity");
let sliderMovedAt = -Infinity;

function setText(id, text) {
  // Screen readers announce every assignment, changed or not.
  if (element(id).textContent !== String(text)) element(id).textContent = text;
}

async function ask(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response;
}

async function followPictures() {
  let after = 0;
  for (;;) {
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
  for (;;) {
    const status = await ask("status").then((response) => response.json()).catch(() => null);
    if (status) showStatus(status);
    else showStopped();
    await sleep(status ? STATUS_MS : RETRY_MS);
  }
}

function showState(state, notice) {
  document.body.dataset.state = state;
  document.title = `${STATES[state]} · reprocs-video live`;
  setText("state", STATES[state]);
  setText("notice", notice ?? "");
  element("notice").hidden = !notice;
  slider.disabled = state === "stopped";
}

function showRecording(folder) {
  setText("recording", folder ? `Recording to ${folder}` : "Not recording");
  element("recording").classList.toggle("on", Boolean(folder));
}

function showStopped() {
  showState("stopped", "The program has stopped. Each run prints a new address.");
  showRecording(null);
  element("relearn").disabled = true;
  for (const id of ["frame-rate", "delay", "objects"]) setText(id, "–");
}

function showStatus(status) {
  const flowing = status.frames > 0 && !status.outage;
  showState(status.state, status.outage);
  showRecording(status.recording);
  setText("source", status.size ? `${status.source} · ${status.size.join(" × ")}` : status.source);
  setText("frame-rate", flowing ? status.frame_rate.toFixed(1) : "–");
  setText("delay", flowing ? `${Math.round(status.delay * 1000)} ms` : "–");
  setText("objects", flowing ? status.objects : "–");
  setText("dropped", status.dropped.toLocaleString());
  setText("events", status.events.toLocaleString());
  element("relearn").disabled = !status.can_relearn;
  // Follow another tab's slider, but never pull this one from under the pointer.
  if (performance.now() - sliderMovedAt > RETRY_MS) showSensitivity(status.sensitivity);
  element("event-list").replaceChildren(...status.recent_events.map(eventRow));
  drawTrace(status.trace, status.trace_seconds);
}

function showSensitivity(value) {
  slider.value = Math.log10(value);
  slider.setAttribute("aria-valuetext", value);
  setText("sensitivity-value", value.toFixed(2));
}

function eventRow(event) {
  const row = document.createElement("li");
  const open = event.event === "start";
  const start = new Date(event.start_clock);
  const today = start.toDateString() === new Date().toDateString();
  const when = today ? start.toLocaleTimeString() : start.toLocaleString();
  for (const textContent of [when, open ? "now" : `${(event.end - event.start).toFixed(1)} s`]) {
    row.append(Object.assign(document.createElement("span"), { textContent }));
  }
  row.classList.toggle("open", open);
  return row;
}

function drawTrace(trace, seconds) {
  const canvas = element("trace");
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  const points = trace.filter(([ago]) => ago <= seconds);
  const peak = Math.max(0, ...points.map(([, share]) => share));
  const top = [0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((step) => step >= peak) ?? 1;
  const x = (ago) => Math.round(width - ((width - 46) * ago) / seconds);
  const y = (share) => Math.round(8 + (height - 30) * (1 - share / top));
  drawAxes(pen, x, y, seconds, top);

  const [calm, active] = [colour("--calm"), colour("--active")];
  points.forEach(([ago, share, inEvent], index) => {
    // A bar reaches to the next one, unless footage is missing between them.
    const next = points[index + 1]?.[0] ?? 0;
    const until = ago - next < 1.5 ? next : ago - 0.25;
    pen.fillStyle = inEvent ? active : calm;
    pen.fillRect(x(ago), y(share) - 1, x(until) - x(ago), y(0) - y(share) + 2);
  });
}

function drawAxes(pen, x, y, seconds, top) {
  pen.font = "12px system-ui, sans-serif";
  pen.textAlign = "right";
  for (const share of [0, top / 2, top]) {
    pen.fillStyle = colour("--line");
    pen.fillRect(x(seconds), y(share), x(0) - x(seconds), 1);
    pen.fillStyle = colour("--dim");
    pen.fillText(`${Number((share * 100).toFixed(1))}%`, x(seconds) - 8, y(share) + 4);
  }
  for (let ago = 0; ago <= seconds; ago += seconds / 4) {
    pen.textAlign = ago === 0 ? "right" : ago === seconds ? "left" : "center";
    pen.fillText(ago ? `${ago} s ago` : "now", x(ago), y(0) + 18);
  }
}

// One after another, so that the slider's last value is the one that stays.
let commands = Promise.resolve();
function command(path) {
  commands = commands.then(() => ask(path, { method: "POST" })).catch(showStopped);
}

slider.addEventListener("input", () => {
  const value = Number((10 ** slider.value).toPrecision(3));
  sliderMovedAt = performance.now();
  showSensitivity(value);
  command(`sensitivity?value=${value}`);
});
element("relearn").addEventListener("click", () => command("relearn"));
for (const pane of panes) {
  pane.addEventListener("click", () =>
    document.fullscreenElement ? document.exitFullscreen() : pane.requestFullscreen(),
  );
}
followPictures();
followStatus();
