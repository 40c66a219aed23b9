// What the page and its worker say to each other.

import type { Result, Verdict } from "../js/types.js";

export interface Job {
  /** A file's bytes, or assembly text. */
  input: Uint8Array | string;
  flags: string[];
}

export type Order = { wasm: ArrayBuffer } | { job: Job };

export interface Side {
  text: string;
  instructions: number;
  bytes: number;
}

/** A job's steps are told as they end. The last is `verdict` or `error`. */
export type Step =
  | { step: "ready"; version: string; flags: [name: string, help: string][] }
  | { step: "before"; before: Side }
  | { step: "after"; after: Side; result: Result; milliseconds: number }
  | { step: "verdict"; verdict: Verdict }
  | { step: "error"; message: string };
