// The engine runs here, so that the page stays alive and a long job can be given up.

import { call, encoder } from "../js/engine.js";
import { assemble, disassemble, init, Optimizer, verify } from "../js/index.js";
import { isAssembly } from "./input.js";
import type { Job, Order, Side, Step } from "./messages.js";

const tell = (step: Step) => postMessage(step);

/** What is neither a module nor assembly stays as it is, since the engine says what it looks like. */
function moduleOf({ input, flags }: Job): Uint8Array {
  if (typeof input !== "string") {
    return input;
  }
  if (!isAssembly(input)) {
    return encoder.encode(input);
  }
  const statesVersion = /^\s*;\s*Version:/m.test(input);
  const target = statesVersion ? [] : flags.filter((flag) => flag.startsWith("--target-env="));
  return assemble(input, ["--preserve-numeric-ids", ...target]);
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
