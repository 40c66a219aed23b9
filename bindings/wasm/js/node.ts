// The package as Node sees it, which is ready once it is imported.

import { readFileSync } from "node:fs";
import { loadNow } from "./engine.js";

export * from "./index.js";

loadNow(readFileSync(new URL("./spvopt.wasm", import.meta.url)));
