// Uses the page of an explanation as a person would, and writes down what it showed.

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
/** @param {string} selector */
const texts = (selector) => all(selector).filter((it) => it.checkVisibility()).map((it) => it.textContent);

/** @param {HTMLElement | undefined} element */
function click(element) {
  element?.click();
  return { source: texts("#source .chosen code"), lines: [...new Set(texts(":is(#before, #after) .chosen i"))] };
}

const seen = {
  opensAtCode: all("#source")[0].scrollTop > 0,
  place: texts("#remarks a")[0],
  variable: texts("#remarks code")[0],
  functions: texts(":is(#before, #after) h3"),
  byRemark: click(all("#remarks a")[0]),
  bySource: click(all("#source div").find((row) => row.textContent?.includes("if (DITHER)"))),
  before: click(all("#show-before")[0]),
  images: document.images.length,
  scripts: document.scripts.length,
};
document.body.appendChild(document.createElement("output")).append(JSON.stringify(seen));
