// The package as browsers and bundlers see it. It uses nothing of Node's.

import { asBytes } from "./arguments.js";
import { isLoaded, load } from "./engine.js";
import type { Bytes } from "./types.js";

export * from "./errors.js";
export * from "./optimizer.js";
export { assemble, disassemble, faults, validate, verify, version } from "./tools.js";
export type * from "./types.js";

/**
 * Loads the WebAssembly module. In a browser this must finish before any other call; in Node there
 * is nothing left for it to do.
 *
 * @param source The address or the bytes of `spvopt.wasm`. By default it is beside this script.
 */
export async function init(source?: string | { href: string } | Bytes): Promise<void> {
  if (isLoaded()) {
    return;
  }
  source ??= new URL("./spvopt.wasm", import.meta.url);
  if (typeof source === "string" || "href" in source) {
    source = await download(typeof source === "string" ? source : source.href);
  }
  await load(asBytes(source).slice());
}

async function download(address: string): Promise<ArrayBuffer> {
  const response = await fetch(address);
  if (!response.ok) {
    throw new Error(`cannot load ${address}: ${response.status} ${response.statusText}`);
  }
  return response.arrayBuffer();
}
