// Runs one job at a time in a worker. A page from `file:` may load nothing, so the worker's script
// and the engine are in the page itself.

import { byId } from "./dom.js";
import type { Job, Order, Step } from "./messages.js";

/** `bundle.js` puts it in. */
declare const WORKER_SOURCE: string;

export async function unpackEngine(): Promise<ArrayBuffer> {
  const packed = Uint8Array.from(atob(byId("engine").textContent), (it) => it.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

export class Runner {
  readonly #script = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  #worker: Worker | undefined;
  #isBusy = false;

  constructor(
    private readonly wasm: ArrayBuffer,
    private readonly onStep: (step: Step) => void,
  ) {}

  /** Gives up the job before, if that still runs. */
  run(job: Job): void {
    if (this.#isBusy || !this.#worker) {
      this.#worker?.terminate();
      this.#worker = this.#start();
    }
    this.#isBusy = true;
    this.#worker.postMessage({ job } satisfies Order);
  }

  #start(): Worker {
    const worker = new Worker(this.#script);
    const hear = (step: Step) => {
      if (worker === this.#worker) {
        this.#isBusy &&= step.step !== "verdict" && step.step !== "error";
        this.onStep(step);
      }
    };
    worker.onmessage = ({ data }) => hear(data);
    worker.onerror = ({ message }) =>
      hear({ step: "error", message: message ?? "no worker starts" });
    worker.postMessage({ wasm: this.wasm } satisfies Order);
    return worker;
  }
}
