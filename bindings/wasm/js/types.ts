/** The contents of a file. A view, such as a `Uint32Array`, stands for the bytes that it covers. */
export type Bytes = ArrayBufferLike | ArrayBufferView;

/** As on the command line, with a value after `=`: `["-O", "--target-env=vulkan1.3"]`. */
export type Flags = readonly string[];

/** Something that a call left undone, though it succeeded. */
export interface Warning {
  kind: "Unknown" | "GrowthLimit" | "Unverified" | "Internal" | "Removed";
  message: string;
}

/** A module, with what there is to say about it. */
export interface Result {
  module: Uint8Array<ArrayBuffer>;
  /** Whether it differs from the input. */
  changed: boolean;
  warnings: Warning[];
  /** The text that `--stats`, `--time-report` and `--print-all` ask for. */
  log: string;
}

/** A specialization constant. */
export interface Constant {
  id: number;
  name: string | null;
  kind: "bool" | "int" | "uint" | "float";
  /** In bits. */
  width: number;
  /** As text, which `specialize` takes back. */
  default: string;
}

/** A string is a value as `spvopt specialize --set` takes it, such as `!0x3f800000`. */
export type Value = boolean | number | bigint | string;

/** By name or by `SpecId`. In an object, a key of digits is an id. */
export type Values = Readonly<Record<string, Value>> | ReadonlyMap<string | number, Value>;

export interface SpecializeOptions {
  /** Fixes the constants without a value at their defaults. Otherwise they stay open. */
  freeze?: boolean;
}

/** What `verify` found. */
export interface Verdict {
  outcome: "same" | "different" | "inconclusive";
  /** Where the modules differ, or why they could not be compared. */
  reason: string;
}
