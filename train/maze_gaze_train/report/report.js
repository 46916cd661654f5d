// The report's three controls. Names reach the page only as text nodes.
const $ = (selector) => document.querySelector(selector);

function sortableLeaderboard() {
  for (const button of document.querySelectorAll("#leaderboard th button")) {
    const heading = button.parentElement;
    button.onclick = () => {
      const best = Number(button.dataset.sign);
      const sign = heading.ariaSort === (best > 0 ? "ascending" : "descending") ? -best : best;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const key = (row) => sign * (row.cells[heading.cellIndex]?.dataset.value ?? sign * Number.MAX_VALUE);
      const body = $("#leaderboard tbody");
      body.append(...[...body.rows].sort((a, b) => key(a) - key(b)));
    };
  }
}

function pairedDifferences() {
  const names = [...new Set(DIFFERENCES.flatMap((d) => [d.a, d.b]))];
  const [first, second] = [$("#first"), $("#second")];
  const show = () => {
    const body = $("#differences tbody");
    body.replaceChildren();
    for (const d of DIFFERENCES) {
      const sign = d.a === first.value && d.b === second.value ? 1 : d.b === first.value && d.a === second.value ? -1 : 0;
      if (!sign) continue;
      const [heading, , digits] = COLUMNS[d.score];
      const shown = (v) => v.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
      const [low, high] = [sign * d.low, sign * d.high].sort((a, b) => a - b).map(shown);
      const row = body.insertRow();
      for (const text of [heading, shown(sign * d.mean), `${low} to ${high}`]) row.insertCell().append(text);
    }
  };
  for (const [i, select] of [first, second].entries()) {
    select.append(...names.map((name) => new Option(name, name)));
    select.selectedIndex = i;
    select.onchange = show;
  }
  show();
}

function mazeBrowser() {
  const canvas = $("canvas"), pen = canvas.getContext("2d"), time = $("#time"), number = $("#maze");
  const viewers = BROWSER.viewers;
  const current = () => Math.min(Math.max(Math.round(number.value) || 1, 1), BROWSER.mazes.length) - 1;
  const scanpath = (viewer) => viewer.runs[current()][Number($("#repeat").checked)] ?? [];

  function line(points, colour, width, dashes = []) {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    pen.setLineDash(dashes);
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
  }

  function dot(point, colour, radius) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(...point, radius, 0, 2 * Math.PI);
    pen.fill();
  }

  function draw() {
    const { rows, path } = BROWSER.mazes[current()];
    const scale = Math.max(1, Math.floor(canvas.width / (1.25 * rows.length) / 4) * 4);
    const margin = (canvas.width - scale * (rows.length - 1)) / 2;
    pen.resetTransform();
    pen.fillStyle = COLOURS.background;
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.setTransform(scale, 0, 0, scale, margin, margin);
    rows.forEach((row, y) => [...row].forEach((pixel, x) => {
      pen.fillStyle = pixel === "." ? `${COLOURS.open}70` : COLOURS.wall;
      pen.fillRect(x - 0.5, y - 0.5, 1, 1);
    }));
    line(path, COLOURS.path, 0.6);
    dot(path[0], COLOURS.entrance, 0.9);
    dot(path.at(-1), COLOURS.exit, 0.9);
    const whole = Math.floor(time.value), part = time.value - whole;
    for (const viewer of viewers.filter((viewer) => viewer.box.checked)) {
      const all = scanpath(viewer), shown = all.slice(0, whole + 1), next = all[whole + 1];
      const flight = next ? [shown.at(-1).map((v, k) => v + part * (next[k] - v))] : [];
      line([...shown, ...flight], viewer.colour, 0.25, viewer.person ? [0.7, 0.4] : []);
      for (const point of shown) dot(point, viewer.colour, 0.45);
    }
  }

  function showWhole() {
    const shown = viewers.filter((viewer) => viewer.box.checked);
    time.max = Math.max(1, ...shown.map((viewer) => scanpath(viewer).length - 1));
    time.value = time.max;
    draw();
  }

  for (const [i, viewer] of viewers.entries()) {
    const group = $(viewer.person ? "#subjects" : "#agents");
    const label = document.createElement("label"), swatch = document.createElement("i");
    viewer.colour = swatch.style.background = `hsl(${(35 + i * 137.5) % 360} 95% 62%)`;
    viewer.box = Object.assign(document.createElement("input"), { type: "checkbox", onchange: showWhole });
    viewer.box.checked = group.children.length <= 1;
    label.append(viewer.box, swatch, viewer.name);
    group.append(label);
  }
  const turn = (by) => () => {
    number.value = ((current() + by + BROWSER.mazes.length) % BROWSER.mazes.length) + 1;
    showWhole();
  };
  $("#previous").onclick = turn(-1);
  $("#next").onclick = turn(1);
  number.oninput = $("#repeat").onchange = showWhole;
  time.oninput = draw;
  $("#replay").onclick = () => {
    const start = performance.now();
    (function frame() {
      time.value = (performance.now() - start) / 400;
      draw();
      if (Number(time.value) < Number(time.max)) requestAnimationFrame(frame);
    })();
  };
  showWhole();
}

sortableLeaderboard();
if (DIFFERENCES.length) pairedDifferences();
if ($("canvas")) mazeBrowser();
