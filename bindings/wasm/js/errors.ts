/**
 * Why a call failed. The message names the place and the cause; the caller knows the file. The
 * properties give the place as data. Each is null where it is not known.
 */
export class SpvoptError extends Error {
  /** Where the instruction at fault starts, in words from the start of the header. */
  readonly wordOffset: number | null = null;
  /** The result id of the instruction at fault. */
  readonly id: number | null = null;
  /** The index of the module at fault among the stages of a pipeline. */
  readonly stage: number | null = null;
  /** Vulkan's name for the rule that is broken. */
  readonly vuid: string | null = null;
  /** The line in the text given to `assemble`, from one. */
  readonly line: number | null = null;
  /** The column in that line, from one. */
  readonly column: number | null = null;
  /** The file that the module's debug information gives the instruction at fault. */
  readonly sourceFile: string | null = null;
  /** The line in that file. */
  readonly sourceLine: number | null = null;
}

/** A flag or value that is unknown or does not fit. */
export class UsageError extends SpvoptError {
  override readonly name = "UsageError";
}

/** The input cannot be read as SPIR-V. */
export class MalformedError extends SpvoptError {
  override readonly name = "MalformedError";
}

/** The input breaks a rule of SPIR-V or of the target environment. */
export class InvalidError extends SpvoptError {
  override readonly name = "InvalidError";
}

/** The module is valid, but what was asked cannot be done to it. */
export class UnsupportedError extends SpvoptError {
  override readonly name = "UnsupportedError";
}

/** The module is past a stated limit. */
export class LimitError extends SpvoptError {
  override readonly name = "LimitError";
}

/** `--verify` found that the output runs differently from the input. */
export class DifferentError extends SpvoptError {
  override readonly name = "DifferentError";
}

/** A fault in spvopt, or no more memory. Later calls work all the same. */
export class InternalError extends SpvoptError {
  override readonly name = "InternalError";
}
