// Sorting the leaderboards, and the table of paired differences.

function sortBy(heading) {
  const bestFirst = heading.querySelector("button").dataset.bestFirst;
  const worstFirst = bestFirst === "ascending" ? "descending" : "ascending";
  const direction = heading.ariaSort === bestFirst ? worstFirst : bestFirst;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction;

  const sign = direction === "ascending" ? 1 : -1;
  const key = (row) => {
    const value = row.cells[heading.cellIndex]?.dataset.value;
    return value === undefined ? Number.MAX_VALUE : sign * value;
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => key(a) - key(b)));
}

function differenceRow({ score, a, b, mean, low, high }) {
  const [ifPositive, ifNegative] = DATA.columns[score].higherIsBetter ? [a, b] : [b, a];
  let better = "neither";
  if (low > 0) better = ifPositive;
  if (high < 0) better = ifNegative;
  const interval = element("small", {}, `${formatted(low, score)} to ${formatted(high, score)}`);
  return element(
    "tr",
    {},
    element("td", {}, DATA.columns[score].heading),
    element("td", {}, formatted(mean, score), interval),
    element("td", { className: "words" }, better),
  );
}

function showDifferences() {
  const reversed = (d) => ({ score: d.score, a: d.b, b: d.a, mean: -d.mean, low: -d.high, high: -d.low });
  const bothWays = DATA.differences.flatMap((d) => [d, reversed(d)]);
  const chosen = bothWays.filter((d) => d.a === $("#first").value && d.b === $("#second").value);
  const none = element("tr", {}, element("td", { colSpan: 3 }, "Choose two different agents."));
  $("#differences tbody").replaceChildren(...(chosen.length ? chosen.map(differenceRow) : [none]));
}

for (const button of document.querySelectorAll(".sortable th button")) {
  button.onclick = () => sortBy(button.parentElement);
}

if (DATA.differences.length) {
  const names = [...new Set(DATA.differences.flatMap((d) => [d.a, d.b]))];
  for (const [place, menu] of [$("#first"), $("#second")].entries()) {
    menu.append(...names.map((name) => new Option(name, name)));
    menu.selectedIndex = place;
    menu.onchange = showDifferences;
  }
  showDifferences();
  addEventListener("pageshow", showDifferences); // after Back, a browser may have put the menus as they were
}
