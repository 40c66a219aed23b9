// The engine runs here, so that the page stays alive and a long job can be given up.

import { call, encoder } from "../js/engine.js";
import { assemble, disassemble, init, Optimizer, verify } from "../js/index.js";
import type { Job, Order, Side, Step } from "./messages.js";

const tell = (step: Step) => postMessage(step);

/** What is neither a module nor assembly stays as it is, since the engine says what it looks like. */
function moduleOf({ input, flags }: Job): Uint8Array {
  const text = typeof input === "string" ? input : textOf(input);
  if (text.includes("\0") || !/\bOp[A-Z]/.test(text)) {
    return typeof input === "string" ? encoder.encode(input) : input;
  }
  const statesVersion = /^\s*;\s*Version:/m.test(text);
  const target = statesVersion ? [] : flags.filter((flag) => flag.startsWith("--target-env="));
  return assemble(text, ["--preserve-numeric-ids", ...target]);
}

/** PowerShell writes a program's output as UTF-16. */
function textOf(bytes: Uint8Array): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16" : "utf-8").decode(bytes);
}

function sideOf(module: Uint8Array): Side {
  return {
    text: disassemble(module, ["--handle-unknown-opcodes"]),
    instructions: call("countInstructions", {}, [module]).value,
    bytes: module.length,
  };
}

function work(job: Job): void {
  const module = moduleOf(job);
  tell({ step: "before", before: sideOf(module) });
  const optimizer = new Optimizer(job.flags);
  const start = performance.now();
  const result = optimizer.run(module);
  const milliseconds = performance.now() - start;
  tell({ step: "after", after: sideOf(result.module), result, milliseconds });
  tell({ step: "verdict", verdict: verify(module, result.module) });
}

let loading: Promise<void> | undefined;

addEventListener("message", async ({ data }: MessageEvent<Order>) => {
  try {
    if ("wasm" in data) {
      loading = init(data.wasm);
      await loading;
      tell({ step: "ready", ...call("about", {}).value });
    } else {
      await loading;
      work(data.job);
    }
  } catch (error) {
    tell({ step: "error", message: error instanceof Error ? error.message : String(error) });
  }
});
