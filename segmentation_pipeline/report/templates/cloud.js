// The 3-D view: points within the unit ball, turned and drawn from the farthest to the nearest.
(() => {
  const TURN_SECONDS = 16, RADIANS_PER_PIXEL = 0.008, KEY_PIXELS = 20;
  const data = JSON.parse(document.getElementById("cloud-data").textContent);
  const [canvas, choice, rotate, legend] = ["", "-colouring", "-rotate", "-legend"].map(
    (part) => document.getElementById("cloud" + part));
  const pen = canvas.getContext("2d");
  let angle = 0.6, tilt = data.tilt, held = null, rotating = false, asked = false, drawnAt = 0;

  function draw() {
    const { members, groups } = data.colourings[choice.selectedIndex];
    const density = Math.max(devicePixelRatio, 1.5);
    const width = canvas.width = Math.round(canvas.clientWidth * density);
    const height = canvas.height = Math.round(canvas.clientHeight * density);
    const scale = 0.48 * height / data.steps;
    const radius = height * Math.min(0.012, Math.max(0.004, 0.25 / Math.sqrt(members.length)));
    const [cos, sin, cosTilt, sinTilt] = [Math.cos(angle), Math.sin(angle), Math.cos(tilt), Math.sin(tilt)];
    const seen = data.points.map(([x, y, z], at) => {
      const towards = z * cos - x * sin;
      return [x * cos + z * sin, y * cosTilt - towards * sinTilt, y * sinTilt + towards * cosTilt, at];
    }).sort((one, other) => one[2] - other[2]);
    pen.globalAlpha = 0.85;
    for (const [across, up, near, at] of seen) {
      pen.fillStyle = groups[members[at]].colour;
      pen.beginPath();
      pen.arc(width / 2 + across * scale, height / 2 - up * scale,
        radius * (1 + 0.35 * near / data.steps), 0, 2 * Math.PI);
      pen.fill();
    }
  }

  function redraw() {
    if (asked) return;
    asked = true;
    requestAnimationFrame((now) => {
      asked = false;
      // A tab that was hidden comes back where it was.
      if (rotating && !held) angle += 2 * Math.PI * Math.min(now - drawnAt, 100) / 1000 / TURN_SECONDS;
      drawnAt = now;
      draw();
      if (rotating) redraw();
    });
  }

  function turn(across, down) {
    angle += across * RADIANS_PER_PIXEL;
    tilt = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, tilt + down * RADIANS_PER_PIXEL));
    redraw();
  }

  function recolour() {
    legend.replaceChildren(...data.colourings[choice.selectedIndex].groups.map((group) => {
      const item = document.createElement("li"), swatch = document.createElement("i");
      swatch.style.background = group.colour;
      item.append(swatch, group.name);
      return item;
    }));
    draw();
  }

  canvas.addEventListener("pointerdown", (event) => {
    held = event;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (held?.pointerId !== event.pointerId) return;
    turn(event.clientX - held.clientX, event.clientY - held.clientY);
    held = event;
  });
  for (const end of ["pointerup", "pointercancel"]) canvas.addEventListener(end, () => { held = null; });
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    turn(step[0] * KEY_PIXELS, step[1] * KEY_PIXELS);
  });
  rotate.addEventListener("click", () => {
    rotating = !rotating;
    rotate.setAttribute("aria-pressed", rotating);
    redraw();
  });
  choice.addEventListener("change", recolour);
  addEventListener("resize", redraw);
  recolour();
})();
