// Calls into the WebAssembly module. `src/lib.rs` is the other side, and describes the messages.

import * as errors from "./errors.js";
import type { Constant, Flags, Result, Verdict, Warning } from "./types.js";

export type Key = { id: number } | { name: string };
export type Scalar = { bool: boolean } | { number: string } | { text: string };
export type Remarks = Omit<Result, "module">;
type Fault = { kind: string; message: string };
type Nothing = Record<string, never>;

/** The request and the reply of each call. */
interface Calls {
  about: [Nothing, { version: string; flags: [name: string, help: string][] }];
  passes: [{ flags: Flags }, string[]];
  run: [{ flags: Flags }, Remarks[]];
  runPipeline: [{ flags: Flags }, Remarks[]];
  prepare: [{ flags: Flags; handle: number }, Constant[]];
  specialize: [{ handle: number; values: [Key, Scalar][]; freeze: boolean }, Remarks[]];
  free: [{ handle: number }, null];
  validate: [{ flags: Flags; all: boolean }, { faults: Fault[]; warnings: Warning[] }];
  verify: [Nothing, Verdict];
  assemble: [{ flags: Flags }, null];
  disassemble: [{ flags: Flags }, null];
  countInstructions: [Nothing, number];
}

export interface Reply<Value> {
  value: Value;
  outputs: Uint8Array<ArrayBuffer>[];
}

interface Exports {
  memory: WebAssembly.Memory;
  start(): void;
  add_part(length: number): number;
  answer(): void;
}

export const encoder = new TextEncoder();
export const decoder = new TextDecoder();

let compiled: WebAssembly.Module | undefined;
let running: Exports | undefined;
/** What the engine has said during the current call. */
let heard: { parts: Uint8Array<ArrayBuffer>[]; panic?: string } = { parts: [] };

/** A view lasts only until the memory grows. Addresses above 2 GiB arrive as negative numbers. */
function view(start: number, length: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array(instance().memory.buffer, start >>> 0, length >>> 0);
}

const host = {
  reply(start: number, length: number) {
    heard.parts.push(view(start, length).slice());
  },
  panicked(start: number, length: number) {
    heard.panic = decoder.decode(view(start, length));
  },
  milliseconds: () => performance.now(),
};

function start(made: WebAssembly.Instance): Exports {
  running = made.exports as unknown as Exports;
  running.start();
  return running;
}

export function isLoaded(): boolean {
  return compiled !== undefined;
}

export async function load(code: Uint8Array<ArrayBuffer>): Promise<void> {
  const made = await WebAssembly.instantiate(code, { host });
  compiled = made.module;
  start(made.instance);
}

/** A browser's main thread may refuse this. */
export function loadNow(code: Uint8Array<ArrayBuffer>): void {
  compiled = new WebAssembly.Module(code);
}

/** The instance that answers calls. After a trap it is another, with no specializers. */
export function instance(): Exports {
  if (!compiled) {
    throw new errors.UsageError("spvopt is not loaded yet: `await init()` first");
  }
  return running ?? start(new WebAssembly.Instance(compiled, { host }));
}

function exchange(parts: Uint8Array[]): Uint8Array<ArrayBuffer>[] {
  const engine = instance();
  heard = { parts: [] };
  try {
    for (const part of parts) {
      view(engine.add_part(part.length), part.length).set(part);
    }
    engine.answer();
    return heard.parts.splice(0);
  } catch (cause) {
    // A trap leaves the stack and the heap as they happened to be.
    running = undefined;
    const why = heard.panic ?? `out of memory, or of stack (${cause})`;
    throw new errors.InternalError(`internal error: ${why}`, { cause });
  }
}

export function call<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name][0],
  inputs: Uint8Array[] = [],
): Reply<Calls[Name][1]> {
  // Rust's strings cannot hold half of a surrogate pair.
  const wellFormed = (_: string, it: unknown) => (typeof it === "string" ? it.toWellFormed() : it);
  const json = encoder.encode(JSON.stringify({ [name]: request }, wellFormed));
  const [head, ...outputs] = exchange([json, ...inputs]);
  const { value, error } = JSON.parse(decoder.decode(head));
  if (error) {
    throw errorOf(error);
  }
  return { value, outputs };
}

const CLASSES: Record<string, typeof errors.SpvoptError> = { ...errors };

export function errorOf({ kind, message, ...place }: Fault): errors.SpvoptError {
  return Object.assign(new CLASSES[`${kind}Error`](message), place);
}
