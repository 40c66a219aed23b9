// What callers pass, as the engine takes it. Not every caller has a type checker.

import type { Key, Scalar } from "./engine.js";
import type { Bytes, Flags, Value, Values } from "./types.js";

export function asBytes(bytes: Bytes): Uint8Array {
  if (ArrayBuffer.isView(bytes)) {
    return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }
  // `instanceof` would refuse a buffer from another frame.
  if (/ArrayBuffer$/.test(bytes?.[Symbol.toStringTag])) {
    return new Uint8Array(bytes);
  }
  const given = Object(bytes) === bytes ? bytes.constructor?.name : typeof bytes;
  throw new TypeError(`expected the contents of a file, as a buffer or a view, but got ${given}`);
}

export function asFlags(flags: Flags): Flags {
  if (!Array.isArray(flags) || [...flags].some((flag) => typeof flag !== "string")) {
    throw new TypeError('flags are an array of strings, such as ["-O", "--strip-debug"]');
  }
  return Object.freeze([...flags]);
}

export function asSettings(values: Values): [Key, Scalar][] {
  const idOrName = (key: string) => (/^\d+$/.test(key) ? Number(key) : key);
  const entries =
    Symbol.iterator in values
      ? [...values]
      : Object.entries(values).map(([key, value]) => [idOrName(key), value] as const);
  return entries.map(([key, value]) => [asKey(key), asScalar(key, value)]);
}

function asKey(key: string | number): Key {
  if (typeof key === "string") {
    return { name: key };
  }
  if (key !== key >>> 0) {
    throw new TypeError(`${key} is neither a name nor a SpecId`);
  }
  return { id: key };
}

function asScalar(key: string | number, value: Value): Scalar {
  switch (typeof value) {
    case "boolean":
      return { bool: value };
    case "string":
      return { text: value };
    case "bigint":
      return { number: String(value) };
    case "number":
      // Past 2 ** 53 the shortest digits that name a number are not the integer that it is.
      if (Number.isSafeInteger(value)) {
        return { number: Object.is(value, -0) ? "-0.0" : String(value) };
      }
      return { number: value.toExponential() };
    default:
      throw new TypeError(`constant ${key}: ${value} is no boolean, number, bigint or string`);
  }
}
