// Ties each line of source to its instructions, and each remark to both.

/** @param {ParentNode} within @param {string} selector */
const all = (within, selector) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** Scrolls a row to the upper part of its pane, and leaves the page where it is.
 * @param {HTMLElement} row */
function reveal(row) {
  const pane = /** @type {HTMLElement} */ (row.closest(".pane"));
  const offset = row.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTop += offset - pane.clientHeight / 4;
}

/** Marks a row and all others of its line, and shows those in the other panes.
 * @param {HTMLElement} row */
function choose(row) {
  for (const old of all(document, ".chosen")) old.classList.remove("chosen");
  row.classList.add("chosen");
  for (const pane of all(document, ".pane")) {
    const rows = all(pane, `[data-line="${row.dataset.line}"]`);
    for (const same of rows) same.classList.add("chosen");
    if (rows.length > 0 && !pane.contains(row)) reveal(rows[0]);
  }
}

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const row = /** @type {HTMLElement | null} */ (target.closest("[data-line]"));
  const link = target.closest("#remarks a")?.getAttribute("href");
  if (link) {
    event.preventDefault();
    all(document, "#show-after")[0].click();
    const [remarked] = all(document, link);
    choose(remarked);
    reveal(remarked);
    all(document, ".panes")[0].scrollIntoView({ block: "nearest" });
  } else if (row) {
    choose(row);
  }
});

// A real shader starts with hundreds of lines that make no code, so the source opens where the code does.
const [first] = all(document, "#after [data-line]");
all(document, `#source [data-line="${first?.dataset.line}"]`).slice(0, 1).forEach(reveal);

// A hidden pane cannot be scrolled, so it catches up when it is shown.
document.addEventListener("change", () => {
  for (const pane of all(document, "#before, #after")) all(pane, ".chosen").slice(0, 1).forEach(reveal);
});
