// The maze browser. All that it shows is read from its controls, so the two cannot disagree.

const MS_A_SACCADE = 400;
const VIEWERS = [...DATA.agents, ...DATA.subjects];

let playing = null; // the pending animation frame

const mazeNumber = () => Number($("#maze").value);
const focused = () => DATA.agents[$("#focus").value];
const scanpathOf = (viewer) => viewer.scanpaths[mazeNumber()][$("#repeat").checked ? 1 : 0];

// A viewer keeps its colour while it is ticked, and no two have the same.
function ticked() {
  for (const viewer of VIEWERS.filter((each) => !each.box.checked)) viewer.colour = null;
  const chosen = VIEWERS.filter((viewer) => viewer.box.checked);
  for (const viewer of chosen) {
    viewer.colour ??= SERIES.find((colour) => chosen.every((other) => other.colour !== colour));
  }
  for (const viewer of VIEWERS) viewer.box.disabled = !viewer.box.checked && chosen.length >= SERIES.length;
  return chosen;
}

function listMazes() {
  const score = $("#order").value;
  const values = focused().scores[score] ?? {};
  const numbers = [...DATA.mazes.keys()];
  if (score) {
    const sign = DATA.columns[score].higherIsBetter ? 1 : -1;
    const key = (number) => (number in values ? sign * values[number] : Number.MAX_VALUE);
    numbers.sort((a, b) => key(a) - key(b));
  }
  const options = numbers.map((number, place) => {
    const value = number in values ? `, ${DATA.columns[score].heading} ${formatted(values[number], score)}` : "";
    return new Option(`${place + 1} of ${numbers.length}: maze ${DATA.mazes[number].name}${value}`, number);
  });
  $("#maze").replaceChildren(...options);
}

function drawScanpaths() {
  const maze = DATA.mazes[mazeNumber()];
  const paths = ticked()
    .filter(scanpathOf)
    .map((viewer) => ({ ...viewer, ...scanpathUntil(scanpathOf(viewer), Number($("#time").value)) }));
  drawMaze($("#scanpaths"), maze, 0.45);
  $("#scanpaths").append(...paths.flatMap((path) => scanpathShapes(path, path.colour, !path.scores)), ...labels(paths, maze));
}

function showKey() {
  const absent = $("#repeat").checked ? " has no second trial on this maze" : " has no trial on this maze";
  const entries = ticked().map((viewer) => {
    const swatch = element("i", { style: `background: ${viewer.colour}` });
    return element("li", {}, swatch, viewer.name, scanpathOf(viewer) ? "" : absent);
  });
  $("#key").replaceChildren(element("ul", { className: "key" }, ...entries));
}

function showScores() {
  const maze = DATA.mazes[mazeNumber()];
  $("#this-maze").textContent = `Scores on maze ${maze.name}: ${maze.path.length} cells, ${maze.turns} turns`;
  const headings = ["Agent", ...DATA.order.map((score) => DATA.columns[score].heading)];
  $("#maze-scores thead tr").replaceChildren(...headings.map((text) => element("th", {}, text)));
  const shown = DATA.agents.filter((agent) => agent.box.checked || agent === focused());
  const rows = shown.map((agent) => {
    const values = DATA.order.map((score) => formatted(agent.scores[score]?.[mazeNumber()], score));
    return element("tr", {}, ...[agent.name, ...values].map((text) => element("td", {}, text)));
  });
  $("#maze-scores tbody").replaceChildren(...rows);
}

function drawPrediction() {
  const trial = DATA.predicted[mazeNumber()];
  const prediction = focused().predictions[trial?.trial];
  drawMaze($("#map"), DATA.mazes[mazeNumber()], 0.2);
  $("#saccade").disabled = !prediction;
  if (!prediction) {
    $("#map-caption").textContent = `No map of ${focused().name}'s was kept for this maze. Only test mazes have them.`;
    return;
  }
  $("#saccade").max = prediction.bits.length;
  const saccade = Number($("#saccade").value);
  const [cx, cy] = trial.scanpath[saccade];
  $("#map").append(
    mapShape(prediction.maps, prediction.bits.length, saccade - 1),
    ...scanpathShapes(scanpathUntil(trial.scanpath, saccade - 1), COLOURS.gaze, true),
    shape("circle", { cx, cy, r: 0.9, fill: "none", stroke: COLOURS.gaze, "stroke-width": 0.35 }),
  );
  const bits = prediction.bits[saccade - 1];
  const outcome = bits === null ? "was outside the field" : `earned ${bits.toFixed(1)} bits`;
  $("#map-caption").textContent =
    `${focused().name}'s map for saccade ${saccade} of ${trial.subject}, whose fixations so far are orange. ` +
    `Whiter is likelier, on a log scale. The ring is where the saccade ended, which ${outcome}.`;
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  $("#play").textContent = "Play";
}

function play() {
  const time = $("#time");
  const from = Number(time.value) < Number(time.max) ? Number(time.value) : 0;
  const start = performance.now();
  $("#play").textContent = "Pause";
  const frame = () => {
    time.value = from + (performance.now() - start) / MS_A_SACCADE;
    drawScanpaths();
    playing = requestAnimationFrame(frame);
    if (Number(time.value) >= Number(time.max)) pause();
  };
  frame();
}

function showMaze() {
  pause();
  const lengths = ticked().map((viewer) => scanpathOf(viewer)?.length ?? 0);
  $("#time").max = Math.max(2, ...lengths) - 1;
  $("#time").value = $("#time").max;
  drawScanpaths();
  showKey();
  showScores();
  drawPrediction();
}

function turnBy(step) {
  const count = DATA.mazes.length;
  $("#maze").selectedIndex = ($("#maze").selectedIndex + step + count) % count;
  showMaze();
}

function reorder() {
  listMazes();
  showMaze();
}

function setUpBrowser() {
  for (const [group, viewers] of [[$("#agents"), DATA.agents], [$("#subjects"), DATA.subjects]]) {
    for (const viewer of viewers) {
      viewer.box = element("input", { type: "checkbox", checked: viewer === viewers[0], onchange: showMaze });
      group.append(element("label", {}, viewer.box, " ", viewer.name));
    }
  }
  const worstFirst = DATA.order.map((score) => new Option(`worst ${DATA.columns[score].heading} first`, score));
  $("#order").append(new Option("as given", ""), ...worstFirst);
  $("#focus").append(...DATA.agents.map((agent, place) => new Option(agent.name, place)));
  $("#saccade").value = 2;

  $("#order").onchange = reorder;
  $("#focus").onchange = () => ($("#order").value ? reorder() : showMaze());
  $("#maze").onchange = showMaze;
  $("#repeat").onchange = showMaze;
  $("#previous").onclick = () => turnBy(-1);
  $("#next").onclick = () => turnBy(1);
  $("#play").onclick = () => (playing === null ? play() : pause());
  $("#saccade").oninput = drawPrediction;
  $("#time").oninput = () => {
    pause();
    drawScanpaths();
  };
  reorder();
  addEventListener("pageshow", showMaze);
}

if (DATA.agents.length) setUpBrowser();
