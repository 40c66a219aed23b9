// Assembly text, coloured. A module can have a million lines, so each chunk of them is drawn only
// when it comes near the view.

import { element } from "./dom.js";

const CHUNK_LINES = 200;
const TOKEN = /("(?:[^"\\]|\\.)*"?|;.*|%[\w.-]+|\bOp[A-Z]\w*)/;
const CLASSES: Record<string, string> = { '"': "string", ";": "comment", "%": "id", O: "opcode" };

/** Marks the lines that `other` lacks. What survives optimization keeps its id, so that is a diff. */
export function showListing(pane: HTMLElement, text: string, other?: string): void {
  const others = other === undefined ? undefined : new Set(other.split("\n"));
  const lines = text ? text.trimEnd().split("\n") : [];
  const chunks = document.createDocumentFragment();
  for (let start = 0; start < lines.length; start += CHUNK_LINES) {
    const part = lines.slice(start, start + CHUNK_LINES);
    // As plain text it is there for the browser's search.
    const chunk = element("div", "chunk", part.join("\n"));
    chunk.style.height = `${part.length}lh`;
    const draw = () => chunk.replaceChildren(...part.map((line) => drawLine(line, others)));
    const drawIfNear = (event: Event) => {
      if (!(event as ContentVisibilityAutoStateChangeEvent).skipped && !chunk.childElementCount) {
        draw();
      }
    };
    chunk.addEventListener("contentvisibilityautostatechange", drawIfNear);
    if (start === 0) {
      draw();
    }
    chunks.append(chunk);
  }
  pane.replaceChildren(chunks);
}

function drawLine(line: string, others?: Set<string>): HTMLElement {
  const drawn = element("div", others && !others.has(line) ? "only" : "");
  for (const [index, piece] of line.split(TOKEN).entries()) {
    drawn.append(index % 2 ? element("span", CLASSES[piece[0]], piece) : piece);
  }
  return drawn;
}
