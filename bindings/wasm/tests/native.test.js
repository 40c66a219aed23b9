// WebAssembly has a `usize` of 32 bits, and must give the native program's bytes all the same.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { assemble, faults, Optimizer } from "spvopt";

const native = process.env.SPVOPT_NATIVE;
const skip = !native && "SPVOPT_NATIVE does not name the program";
const cases = fileURLToPath(new URL("../../../tests/cases", import.meta.url));

function validCases() {
  const modules = readdirSync(cases)
    .filter((name) => name.endsWith(".spvasm"))
    .map((name) => {
      const text = readFileSync(join(cases, name), "utf8");
      const env = text.match(/^; env: (\S+)/m)?.[1] ?? "vulkan1.1";
      return { name: name.replace(/asm$/, ""), module: assemble(text, [`--target-env=${env}`]) };
    });
  return modules.filter(({ module }) => faults(module).length === 0);
}

for (const flags of [["-O"], ["-Os", "--canonicalize-ids"]]) {
  test(`${flags.join(" ")} gives the native program's bytes`, { skip }, (t) => {
    const folder = mkdtempSync(join(tmpdir(), "spvopt-"));
    t.after(() => rmSync(folder, { recursive: true }));
    const modules = validCases();
    assert.ok(modules.length > 50);
    for (const { name, module } of modules) {
      writeFileSync(join(folder, name), module);
    }
    execFileSync(native ?? "", ["batch", "--quiet", "--in-place", ...flags, folder]);
    for (const { name, module } of modules) {
      const expected = readFileSync(join(folder, name));
      assert.ok(expected.equals(new Optimizer(flags).run(module).module), name);
    }
  });
}
