import assert from "node:assert/strict";
import { test } from "node:test";
import * as spvopt from "spvopt";
import { call } from "../dist/engine.js";
import { INVALID, read } from "./support.js";

const tint = spvopt.assemble(read("examples/tint.spvasm"));
const uber = spvopt.assemble(read("examples/uber.spvasm"));

test("the package has the version of the engine", () => {
  assert.equal(JSON.parse(read("bindings/wasm/package.json")).version, spvopt.version());
});

test("optimizing inlines and keeps the meaning", async () => {
  await spvopt.init();
  const optimized = spvopt.optimize(tint, ["-O"]);
  assert.match(spvopt.disassemble(tint), /OpFunctionCall/);
  assert.doesNotMatch(spvopt.disassemble(optimized), /OpFunctionCall/);
  assert.deepEqual(new spvopt.Optimizer().optimize(tint), optimized);
  assert.deepEqual(spvopt.verify(tint, optimized), { outcome: "same", reason: "" });
  assert.deepEqual(new spvopt.Optimizer(["--ccp", "--strip-debug"]).passes, ["ccp", "strip-debug"]);
  const unchanged = { module: tint, changed: false, warnings: [], log: "" };
  assert.deepEqual(new spvopt.Optimizer([]).run(tint), unchanged);
});

test("any buffer or view is a module", () => {
  const shifted = new Uint8Array([0, ...tint, 0]);
  const shared = new SharedArrayBuffer(tint.length);
  new Uint8Array(shared).set(tint);
  const views = [new Uint32Array(tint.buffer), new DataView(shifted.buffer, 1, tint.length)];
  for (const module of [tint.buffer, Buffer.from(tint), shared, ...views]) {
    assert.deepEqual(spvopt.optimize(module), spvopt.optimize(tint));
  }
});

test("common mistakes are named", () => {
  // @ts-expect-error A name is no module.
  assert.throws(() => spvopt.optimize("shader.spv"), /TypeError: .*contents of a file.*string/);
  // @ts-expect-error Nor is a promise of one.
  assert.throws(() => spvopt.optimize(Promise.resolve(tint)), /but got Promise/);
  // @ts-expect-error Flags are an array.
  assert.throws(() => spvopt.optimize(tint, "-O"), /TypeError: flags are an array/);
  assert.throws(() => new spvopt.Optimizer(["--fast"]), /UsageError: --fast: .* no such flag/);
  assert.throws(() => new spvopt.Optimizer(["\ud800"]), spvopt.UsageError);
  assert.throws(() => spvopt.optimize(Buffer.from("#version 450")), /Malformed.*shader source/);
  assert.throws(() => spvopt.verify(tint, tint.subarray(0, -1)), /MalformedError: after: /);
});

test("an error has its place", () => {
  const module = spvopt.assemble(INVALID);
  const place = { name: "InvalidError", wordOffset: 14, id: 2, line: null };
  assert.throws(() => spvopt.validate(module), place);
  assert.ok(spvopt.faults(module)[0] instanceof spvopt.InvalidError);
  assert.deepEqual(spvopt.faults(uber, ["--full"]), []);
  assert.throws(() => spvopt.validate(uber, ["--target-env=vulkan1.0"]), spvopt.InvalidError);
  assert.throws(() => spvopt.assemble("OpCapability Shader\n  OpNonsense"), { line: 2, column: 3 });
});

test("text goes there and back", () => {
  const text = spvopt.disassemble(tint, ["--raw-id"]);
  assert.deepEqual(spvopt.assemble(Buffer.from(text), ["--preserve-numeric-ids"]), tint);
});

test("a warning is printed or returned", (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const unknownOpcode = [0xf0, 0xff, 1, 0];
  const newer = new Uint8Array([...tint.subarray(0, -4), ...unknownOpcode, ...tint.subarray(-4)]);
  assert.equal(new spvopt.Optimizer().run(newer).warnings[0].kind, "Unknown");
  assert.equal(warn.mock.callCount(), 0);
  assert.deepEqual(spvopt.optimize(newer), newer);
  assert.match(warn.mock.calls[0].arguments.join(), /left unchanged/);
});

test("statistics are timed by the host's clock", (t) => {
  let now = 0;
  t.mock.method(performance, "now", () => (now += 250));
  assert.match(new spvopt.Optimizer(["-O", "--stats"]).run(tint).log, /\(read\) .* 250\.000\n/);
});

test("specializing", () => {
  const specializer = new spvopt.Optimizer().prepare(uber);
  assert.deepEqual(specializer.constants, [
    { id: 0, name: "USE_FOG", kind: "bool", width: 32, default: "false" },
    { id: 1, name: "DENSITY", kind: "float", width: 32, default: "0.25" },
  ]);
  const foggy = specializer.specialize({ USE_FOG: true, DENSITY: 3 });
  assert.match(spvopt.disassemble(foggy), /OpConstant %float 3\n/);
  assert.deepEqual(spvopt.specialize(uber, { 0: "true", 1: 3n }), foggy);
  assert.equal(spvopt.verify(uber, foggy).outcome, "different");
  assert.match(spvopt.disassemble(specializer.specialize(new Map([[0, true]]))), /OpSpecConstant/);
  assert.doesNotMatch(spvopt.disassemble(specializer.specialize({}, { freeze: true })), /OpSpecC/);
  assert.throws(() => specializer.specialize({ FOG: true }), /UsageError: .* named `FOG`/);
  assert.throws(() => specializer.specialize(new Map([[-1, true]])), /-1 is neither/);
  specializer.free();
  assert.deepEqual(specializer.specialize({ USE_FOG: true, DENSITY: 3 }), foggy);
});

test("a number arrives with all its bits", () => {
  const specializer = new spvopt.Optimizer(["-O", "--strict-float"]).prepare(uber);
  const bits = { "!0x80000000": -0, "!0xff800000": -Infinity, "!0x3dcccccd": 0.1 };
  for (const [text, DENSITY] of Object.entries({ ...bits, "!0x5d800000": 2 ** 60 })) {
    const expected = specializer.specialize({ USE_FOG: true, DENSITY: text });
    assert.deepEqual(specializer.specialize({ USE_FOG: true, DENSITY }), expected);
  }
});

test("a pipeline loses what the next stage does not read", () => {
  const stages = ["vertex", "fragment"].map((name) => read(`tests/clients/${name}.spvasm`));
  const [vertex, fragment] = stages.map((text) => spvopt.assemble(text));
  const linked = spvopt.optimizePipeline([vertex, fragment]);
  assert.ok(linked[0].length < spvopt.optimize(vertex).length);
  assert.deepEqual(spvopt.optimizePipeline([fragment, vertex]), linked.toReversed());
  assert.throws(() => spvopt.optimizePipeline([vertex, new ArrayBuffer(0)]), { stage: 1 });
});

test("a panic costs only its own call", () => {
  const specializer = new spvopt.Optimizer().prepare(uber);
  const variant = specializer.specialize({ USE_FOG: true });
  // The engine panics at a request without its modules.
  assert.throws(() => call("verify", {}), /InternalError: .*out of bounds/s);
  assert.deepEqual(specializer.specialize({ USE_FOG: true }), variant);
});
