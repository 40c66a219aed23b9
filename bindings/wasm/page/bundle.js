// Makes dist/spvopt.html: the page with its style, its scripts and dist/spvopt.wasm inside.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

/** @param {string} name */
const path = (name) => fileURLToPath(new URL(name, import.meta.url));

/** @param {string} entry @param {Record<string, string>} constants */
function script(entry, constants) {
  const quoted = Object.entries(constants).map(([name, text]) => [name, JSON.stringify(text)]);
  const options = { entryPoints: [path(entry)], define: Object.fromEntries(quoted), bundle: true };
  return buildSync({ ...options, write: false }).outputFiles[0].text;
}

const main = script("main.ts", {
  // The worker is given the engine's bytes, and so needs no address of its own.
  WORKER_SOURCE: script("worker.ts", { "import.meta.url": "about:blank" }),
  EXAMPLE: readFileSync(path("../../../examples/tint.spvasm"), "utf8"),
});
const engine = gzipSync(readFileSync(path("../dist/spvopt.wasm"))).toString("base64");

// The browser then runs no other script, and lets the page reach no network.
const policy = [
  "default-src 'none'",
  `script-src 'sha256-${createHash("sha256").update(main).digest("base64")}' 'wasm-unsafe-eval'`,
  "worker-src blob:",
  "style-src 'unsafe-inline'",
].join("; ");

const head = `<meta http-equiv="Content-Security-Policy" content="${policy}">
<style>${readFileSync(path("page.css"), "utf8")}</style>`;
const scripts = `<script type="application/gzip" id="engine">${engine}</script>
<script>${main}</script>`;
const page = readFileSync(path("index.html"), "utf8")
  .replace("<!--HEAD-->", () => head)
  .replace("<!--SCRIPTS-->", () => scripts);
writeFileSync(path("../dist/spvopt.html"), page);
