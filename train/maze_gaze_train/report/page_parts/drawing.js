// Mazes, scanpaths and maps as SVG, in maze pixels.

const MARGIN = 0.12; // of the maze's width
const LABEL_HEIGHT = 0.045; // likewise
const LONGEST_LABEL = 16; // characters

function line(points, colour, width, more = {}) {
  const style = { fill: "none", stroke: colour, "stroke-width": width, "stroke-linejoin": "round" };
  return shape("polyline", { points: points.join(" "), ...style, ...more });
}

function dot([cx, cy], colour, r) {
  return shape("circle", { cx, cy, r, fill: colour });
}

function drawMaze(picture, maze, opacity) {
  const side = maze.rows.length;
  const margin = MARGIN * side;
  picture.setAttribute("viewBox", [-margin - 0.5, -margin - 0.5, side + 2 * margin, side + 2 * margin].join(" "));
  const squares = maze.rows.flatMap((row, y) =>
    [...row].map((pixel, x) => (pixel === "." ? `M${x - 0.5} ${y - 0.5}h1v1h-1z` : "")),
  );
  picture.replaceChildren(
    shape("rect", { x: -0.5, y: -0.5, width: side, height: side, fill: COLOURS.wall }),
    shape("path", { d: squares.join(""), fill: COLOURS.open, opacity }),
    line(maze.path, COLOURS.path, 0.6),
    dot(maze.path[0], COLOURS.entrance, 0.9),
    dot(maze.path.at(-1), COLOURS.exit, 0.9),
  );
}

// The fixations so far, and the gaze in flight after so many saccades.
function scanpathUntil(scanpath, saccades) {
  const whole = Math.floor(saccades);
  const fixations = scanpath.slice(0, whole + 1);
  const last = fixations.at(-1);
  const next = scanpath[whole + 1] ?? last;
  const gaze = last.map((start, axis) => start + (saccades - whole) * (next[axis] - start));
  return { fixations, gaze };
}

function scanpathShapes({ fixations, gaze }, colour, isDashed) {
  const dashes = isDashed ? { "stroke-dasharray": "0.7 0.4" } : {};
  return [line([...fixations, gaze], colour, 0.28, dashes), ...fixations.map((point) => dot(point, colour, 0.45))];
}

// Each label stands by its own path, at a fixation where it hides no earlier label.
function labels(paths, maze) {
  const side = maze.rows.length;
  const height = LABEL_HEIGHT * side;
  const taken = [];
  return paths.map(({ name, colour, fixations }) => {
    const isFree = ([x, y]) => taken.every((other) => Math.abs(other[1] - y) > height || Math.abs(other[0] - x) > side / 2);
    const [x, y] = fixations.findLast(isFree) ?? fixations.at(-1);
    taken.push([x, y]);
    const text = name.length > LONGEST_LABEL ? `…${name.slice(-LONGEST_LABEL)}` : name;
    const isOnTheRight = x > side / 2;
    const place = { x: x + (isOnTheRight ? -1 : 1), y: y - 0.8, "text-anchor": isOnTheRight ? "end" : "start" };
    const outline = { stroke: COLOURS.wall, "stroke-width": height / 4, "paint-order": "stroke" };
    return shape("text", { ...place, ...outline, fill: colour, "font-size": height, "font-weight": 600 }, text);
  });
}

// One of the maps that lie under each other in `strip`.
function mapShape(strip, count, index) {
  const [first, last] = DATA.grid;
  const width = last - first + 1;
  const window = { x: first - 0.5, y: first - 0.5, width, height: width, viewBox: `0 ${index * width} ${width} ${width}` };
  const image = shape("image", { href: strip, width, height: count * width, style: "image-rendering: pixelated" });
  return shape("svg", { ...window, opacity: 0.85 }, image);
}
