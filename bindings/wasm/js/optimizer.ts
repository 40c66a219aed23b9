import { asBytes, asFlags, asSettings } from "./arguments.js";
import { call, instance, type Remarks, type Reply } from "./engine.js";
import { warn } from "./tools.js";
import type { Bytes, Constant, Flags, Result, SpecializeOptions, Values } from "./types.js";

function results({ value, outputs }: Reply<Remarks[]>): Result[] {
  return value.map((remarks, index) => ({ module: outputs[index], ...remarks }));
}

function report({ module, warnings, log }: Result): Uint8Array<ArrayBuffer> {
  if (log) {
    console.warn("%s", log.trimEnd());
  }
  warn(warnings);
  return module;
}

/**
 * A list of passes and options. It never changes, and needs no freeing.
 *
 * The `optimize` methods write warnings and the log to the console. The `run` methods return both
 * with the module.
 */
export class Optimizer {
  readonly flags: Flags;
  /** The names of the passes that will run, with recipes spelled out. */
  readonly passes: readonly string[];

  constructor(flags: Flags = ["-O"]) {
    this.flags = asFlags(flags);
    this.passes = call("passes", { flags: this.flags }).value;
  }

  /** Optimizes a module of either byte order. */
  optimize(module: Bytes): Uint8Array<ArrayBuffer> {
    return report(this.run(module));
  }

  /** As `optimize`, with the warnings and the log as data. */
  run(module: Bytes): Result {
    return results(call("run", { flags: this.flags }, [asBytes(module)]))[0];
  }

  /**
   * Optimizes the stages of one graphics pipeline together. The results are in the order given, and
   * work only with each other.
   */
  optimizePipeline(stages: Iterable<Bytes>): Uint8Array<ArrayBuffer>[] {
    return this.runPipeline(stages).map(report);
  }

  /** As `optimizePipeline`, with the warnings and the log as data. */
  runPipeline(stages: Iterable<Bytes>): Result[] {
    return results(call("runPipeline", { flags: this.flags }, [...stages].map(asBytes)));
  }

  /** Optimizes a module once, and keeps it ready for making variants. */
  prepare(module: Bytes): Specializer {
    return new Specializer(this, module);
  }
}

let handles = 0;
const finalizer = new FinalizationRegistry((handle: number) => call("free", { handle }));

/** An optimized module with its specialization constants open. */
export class Specializer {
  /** The constants of the original module, by ascending id. */
  readonly constants: readonly Constant[];
  readonly #handle = handles++;
  readonly #flags: Flags;
  readonly #module: Uint8Array;
  /** The instance that holds the prepared module, if any does. */
  #holder: WeakRef<object> | undefined;

  constructor(optimizer: Optimizer, module: Bytes) {
    this.#flags = optimizer.flags;
    this.#module = asBytes(module).slice();
    this.constants = this.#prepare();
    finalizer.register(this, this.#handle);
  }

  #prepare(): Constant[] {
    const { value } = call("prepare", { flags: this.#flags, handle: this.#handle }, [this.#module]);
    this.#holder = new WeakRef(instance());
    return value;
  }

  /** Makes the variant with these values. */
  specialize(values: Values, options?: SpecializeOptions): Uint8Array<ArrayBuffer> {
    return report(this.run(values, options));
  }

  /** As `specialize`, with the warnings and the log as data. */
  run(values: Values, options?: SpecializeOptions): Result {
    if (this.#holder?.deref() !== instance()) {
      this.#prepare();
    }
    const request = { values: asSettings(values), freeze: Boolean(options?.freeze) };
    return results(call("specialize", { handle: this.#handle, ...request }))[0];
  }

  /** Frees its memory without waiting for the garbage collector. A later use prepares it anew. */
  free(): void {
    this.#holder = undefined;
    call("free", { handle: this.#handle });
  }
}

/** Optimizes a module, as `spvopt FLAGS` does. The flags are `["-O"]` by default. */
export function optimize(module: Bytes, flags?: Flags): Uint8Array<ArrayBuffer> {
  return new Optimizer(flags).optimize(module);
}

/** Optimizes the stages of one graphics pipeline together, as `spvopt pipeline` does. */
export function optimizePipeline(
  stages: Iterable<Bytes>,
  flags?: Flags,
): Uint8Array<ArrayBuffer>[] {
  return new Optimizer(flags).optimizePipeline(stages);
}

/** Makes one variant of a module. For many, `Optimizer.prepare` is faster. */
export function specialize(
  module: Bytes,
  values: Values,
  flags?: Flags,
  options?: SpecializeOptions,
): Uint8Array<ArrayBuffer> {
  const specializer = new Optimizer(flags).prepare(module);
  try {
    return specializer.specialize(values, options);
  } finally {
    specializer.free();
  }
}
