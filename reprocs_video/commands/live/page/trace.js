const LABEL_ROOM = 90; // pixels
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** Plot the last `seconds` of foreground shares. `last` is the label at the right edge. */
export function drawTrace(canvas, trace, seconds, last) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  const points = trace.filter(([ago]) => ago <= seconds);
  const peak = Math.max(0, ...points.map(([, share]) => share));
  const top = [0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((step) => step >= peak) ?? 1;
  const x = (ago) => Math.round(width - ((width - 46) * ago) / seconds);
  const y = (share) => Math.round(8 + (height - 30) * (1 - share / top));
  drawAxes(pen, x, y, seconds, top, last);

  const [calm, active] = [colour("--calm"), colour("--active")];
  points.forEach(([ago, share, inEvent], index) => {
    // A bar reaches to the next one, unless footage is missing between them.
    const next = points[index + 1]?.[0] ?? 0;
    const until = ago - next < 1.5 ? next : ago - 0.25;
    pen.fillStyle = inEvent ? active : calm;
    pen.fillRect(x(ago), y(share) - 1, x(until) - x(ago), y(0) - y(share) + 2);
  });
}

function drawAxes(pen, x, y, seconds, top, last) {
  pen.font = "12px system-ui, sans-serif";
  pen.textAlign = "right";
  for (const share of [0, top / 2, top]) {
    pen.fillStyle = colour("--line");
    pen.fillRect(x(seconds), y(share), x(0) - x(seconds), 1);
    pen.fillStyle = colour("--dim");
    pen.fillText(`${Number((share * 100).toFixed(1))}%`, x(seconds) - 8, y(share) + 4);
  }
  const steps = [4, 2].find((count) => (x(0) - x(seconds)) / count >= LABEL_ROOM) ?? 1;
  for (let ago = 0; ago <= seconds; ago += seconds / steps) {
    pen.textAlign = ago === 0 ? "right" : ago === seconds ? "left" : "center";
    pen.fillText(ago ? `−${ago} s` : last, x(ago), y(0) + 18);
  }
}
