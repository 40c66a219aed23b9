// Draws the report that the page carries as JSON. Names and messages only ever become text nodes.
// The table holds one page of rows, so its cost does not grow with the report.

/**
 * @typedef {object} Sizes
 * @property {number} bytes_before
 * @property {number} bytes_after
 * @property {number} instructions_before
 * @property {number} instructions_after
 *
 * @typedef {Sizes & {name: string, status: string, source: string, microseconds: number,
 *   warnings: string[], error: string | null}} Module
 * @typedef {Sizes & Record<"modules" | "optimized" | "unchanged" | "failed" | "cached"
 *   | "duplicates" | "skipped", number>} Totals
 * @typedef {{spvopt: string, flags: string[], seconds: number, interrupted: boolean}} Run
 * @typedef {{title: string, key: (module: Module) => number | string,
 *   show?: (value: number) => string}} Column
 */

const PAGE_ROWS = 100;
const TOP_ROWS = 10;
const CHART_HEIGHT = 140;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {{runs: Run[], totals: Totals, warnings: string[], modules: Module[]}} */
const { runs, totals, warnings, modules } = JSON.parse(byId("data").textContent ?? "");

/** @param {string} tag @param {(Node | string)[]} children */
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const count = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 }).format;

/** Writes a number in the largest of units that are 1,000 apart. @param {string[]} units */
const scaled = (units) => (/** @type {number} */ value) => {
  const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);
  return `${(value / 1000 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
};
const bytes = scaled(["B", "kB", "MB", "GB"]);
const time = scaled(["µs", "ms", "s"]);

/** @param {number} before @param {number} after */
const share = (before, after) => (before ? (before - after) / before : 0);
/** @param {Sizes} sizes */
const saved = (sizes) => share(sizes.bytes_before, sizes.bytes_after);
/** @param {Module} module */
const messages = (module) => (module.error ? [module.error, ...module.warnings] : module.warnings);

/** @type {Column} */
const SIZE = { title: "Size before", key: (module) => module.bytes_before, show: bytes };
/** @type {Column} */
const TIME = { title: "Time", key: (module) => module.microseconds, show: time };
/** @type {Column} */
const NAME = { title: "Module", key: (module) => module.name };
/** The columns after the name. @type {Column[]} */
const DETAILS = [
  { title: "Status", key: (module) => module.status },
  { title: "Source", key: (module) => module.source },
  SIZE,
  { title: "Size after", key: (module) => module.bytes_after, show: bytes },
  { title: "Saved", key: saved, show: percent },
  { title: "Instr. before", key: (module) => module.instructions_before, show: count },
  { title: "Instr. after", key: (module) => module.instructions_after, show: count },
  TIME,
];

/** @param {Column} column @param {boolean} descending */
function sortedBy({ key }, descending) {
  const sign = descending ? -1 : 1;
  return modules
    .map((module) => ({ module, value: key(module) }))
    .sort((a, b) => sign * (Number(a.value > b.value) - Number(a.value < b.value)))
    .map(({ module }) => module);
}

/** @param {string} id @param {Module[]} shown @param {Column[]} columns */
function drawRows(id, shown, columns) {
  const rows = shown.map((module) => {
    const notes = messages(module).map((message) => element("small", message));
    const cells = columns.map(({ key, show }) =>
      element("td", show ? show(Number(key(module))) : String(key(module))),
    );
    const row = element("tr", element("td", module.name, ...notes), ...cells);
    row.className = module.status;
    return row;
  });
  byId(id).replaceChildren(...rows);
}

function drawTotals() {
  const commands = new Set(runs.map((run) => `spvopt ${run.spvopt} ${run.flags.join(" ")}`));
  byId("runs").textContent = [...commands].join("; ");
  const stopped = runs.some((run) => run.interrupted) ? ["A run was interrupted."] : [];
  byId("warnings").append(...[...stopped, ...warnings].map((text) => element("li", text)));

  const { instructions_before: before, instructions_after: after } = totals;
  const longest = Math.max(0, ...runs.map((run) => run.seconds));
  const tally = (/** @type {(keyof Totals)[]} */ ...keys) =>
    keys.map((key) => `${count(totals[key])} ${key}`).join(", ");
  const cards = [
    ["Modules", count(totals.modules), tally("optimized", "unchanged", "failed", "skipped")],
    [
      "Bytes saved",
      percent(saved(totals)),
      `${bytes(totals.bytes_before)} to ${bytes(totals.bytes_after)}`,
    ],
    ["Instructions removed", percent(share(before, after)), `${count(before)} to ${count(after)}`],
    [
      runs.length > 1 ? `Longest of ${runs.length} runs` : "Time",
      time(longest * 1e6),
      tally("cached", "duplicates"),
    ],
  ];
  for (const [title, value, detail] of cards) {
    const figure = element("dd", value, element("small", detail));
    byId("totals").append(element("div", element("dt", title), figure));
  }
}

function drawChart() {
  const tenths = Array.from({ length: 10 }, (_, tenth) => `${10 * tenth}–${10 * tenth + 10}%`);
  const bins = ["grew", "none", ...tenths].map((label) => ({ label, size: 0 }));
  for (const module of modules.filter(({ status }) => status !== "failed")) {
    bins[saved(module) < 0 ? 0 : 1 + Math.ceil(10 * saved(module))].size += 1;
  }
  const tallest = Math.max(1, ...bins.map(({ size }) => size));
  for (const { label, size } of bins) {
    const bar = element("div");
    bar.className = "bar";
    bar.style.height = `${(CHART_HEIGHT * size) / tallest}px`;
    byId("chart").append(element("div", count(size), bar, element("small", label)));
  }
}

function drawFailures() {
  const failed = modules.filter(({ status }) => status === "failed");
  byId("failed").hidden = failed.length === 0;
  drawRows("failures", failed.slice(0, TOP_ROWS), []);
  if (failed.length > TOP_ROWS) {
    const more = `${count(failed.length - TOP_ROWS)} more are in the table, under "failed".`;
    byId("failed").append(element("p", more));
  }
}

function setUpTable() {
  let [sorted, matching, first] = [modules, modules, 0];

  /** @param {number} row */
  function turnTo(row) {
    first = row;
    const end = Math.min(first + PAGE_ROWS, matching.length);
    drawRows("rows", matching.slice(first, end), DETAILS);
    const range = `${count(first + 1)}–${count(end)} of ${count(matching.length)}`;
    byId("range").textContent = matching.length ? range : "No module matches";
    control("previous").disabled = first === 0;
    control("next").disabled = end === matching.length;
  }

  function filter() {
    const [text, status] = [control("filter").value.toLowerCase(), control("status").value];
    const holdsText = (/** @type {string} */ field) => field.toLowerCase().includes(text);
    matching = sorted.filter(
      (module) =>
        (status === "warned" ? module.warnings.length > 0 : module.status.startsWith(status)) &&
        (holdsText(module.name) || messages(module).some(holdsText)),
    );
    turnTo(0);
  }

  for (const column of [NAME, ...DETAILS]) {
    const header = element("th", element("button", column.title));
    header.onclick = () => {
      const descending = header.ariaSort ? header.ariaSort === "ascending" : "show" in column;
      for (const other of byId("columns").children) other.ariaSort = null;
      header.ariaSort = descending ? "descending" : "ascending";
      sorted = sortedBy(column, descending);
      filter();
    };
    byId("columns").append(header);
  }
  byId("filter").oninput = filter;
  byId("status").onchange = filter;
  byId("previous").onclick = () => turnTo(first - PAGE_ROWS);
  byId("next").onclick = () => turnTo(first + PAGE_ROWS);
  turnTo(0);
}

drawTotals();
drawFailures();
drawChart();
drawRows("slowest", sortedBy(TIME, true).slice(0, TOP_ROWS), [TIME]);
drawRows("largest", sortedBy(SIZE, true).slice(0, TOP_ROWS), [SIZE]);
setUpTable();
