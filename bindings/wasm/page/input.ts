// Tells assembly text from a binary module.

export function isAssembly(text: string): boolean {
  return !text.includes("\0") && /\bOp[A-Z]/.test(text);
}

/** A file of assembly becomes text, so that it can be edited as it was written. */
export function contentsOf(bytes: Uint8Array): Uint8Array | string {
  // PowerShell writes a program's output as UTF-16.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  return isAssembly(text) ? text : bytes;
}
