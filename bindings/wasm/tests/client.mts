// A user's TypeScript, which `.ci/run wasm` compiles against the installed package.

import { assemble, type Bytes, optimize } from "spvopt";

export function optimizeText(text: Bytes): Uint8Array {
  return optimize(assemble(text, ["--preserve-numeric-ids"]), ["-O"]);
}
