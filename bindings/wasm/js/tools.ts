// What the package does with a module besides optimizing it.

import { asBytes, asFlags } from "./arguments.js";
import { call, decoder, encoder, errorOf } from "./engine.js";
import type { SpvoptError } from "./errors.js";
import type { Bytes, Flags, Verdict, Warning } from "./types.js";

export function warn(warnings: Warning[]): void {
  for (const { message } of warnings) {
    console.warn("spvopt: %s", message);
  }
}

function findFaults(module: Bytes, flags: Flags, all: boolean): SpvoptError[] {
  const { value } = call("validate", { flags: asFlags(flags), all }, [asBytes(module)]);
  warn(value.warnings);
  return value.faults.map(errorOf);
}

/** Throws the module's first fault. The flags are those of `spvopt validate`, such as `--full`. */
export function validate(module: Bytes, flags: Flags = []): void {
  const [fault] = findFaults(module, flags, false);
  if (fault) {
    throw fault;
  }
}

/** As `validate`, but returns up to 100 faults. A valid module has none. */
export function faults(module: Bytes, flags: Flags = []): SpvoptError[] {
  return findFaults(module, flags, true);
}

/** Runs two modules on the same seeded inputs, and compares what they do. */
export function verify(before: Bytes, after: Bytes): Verdict {
  return call("verify", {}, [asBytes(before), asBytes(after)]).value;
}

/** Assembles text in the syntax of spirv-as, as `spvopt asm` does. It is not validated. */
export function assemble(text: string | Bytes, flags: Flags = []): Uint8Array<ArrayBuffer> {
  const source = typeof text === "string" ? encoder.encode(text) : asBytes(text);
  return call("assemble", { flags: asFlags(flags) }, [source]).outputs[0];
}

/** The text of a module, as `spvopt dis` prints it. It need not be valid. */
export function disassemble(module: Bytes, flags: Flags = []): string {
  const [text] = call("disassemble", { flags: asFlags(flags) }, [asBytes(module)]).outputs;
  return decoder.decode(text);
}

/** The engine's version, such as `1.2.3`. */
export function version(): string {
  return call("about", {}).value.version;
}
