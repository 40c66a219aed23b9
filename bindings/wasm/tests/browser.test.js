// The page and the package in Chromium, which is found on the PATH or in $CHROMIUM.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import * as spvopt from "spvopt";
import { INVALID, read } from "./support.js";

/** @import { Page } from "playwright-core" */

const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

const dist = new URL("../dist/", import.meta.url);
const tint = spvopt.assemble(read("examples/tint.spvasm"));

/** @param {string} name @param {(page: Page) => Promise<void>} body */
function pageTest(name, body) {
  test(name, async () => {
    const page = await browser.newPage({ offline: true });
    page.setDefaultTimeout(120_000);
    /** @type {string[]} */
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => complaints.push(message.text()));
    await page.goto(new URL("spvopt.html", dist).href);
    await settled(page);
    await body(page);
    assert.deepEqual(complaints, []);
    await page.close();
  });
}

/** @param {Page} page */
async function settled(page) {
  await page.locator("body:not(.busy) #verdict", { hasNotText: "Running" }).waitFor();
}

/** @param {Page} page @param {"drop" | "paste"} how @param {string | Uint8Array} contents */
async function give(page, how, contents, name = "shader.spv") {
  const given = { how, name, data: typeof contents === "string" ? contents : [...contents] };
  await page.evaluate(({ how, name, data }) => {
    const transfer = new DataTransfer();
    if (typeof data === "string") {
      transfer.setData("text/plain", data);
    } else {
      transfer.items.add(new File([new Uint8Array(data)], name));
    }
    const options = { bubbles: true, dataTransfer: transfer, clipboardData: transfer };
    document.body.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, options));
  }, given);
  const shownName = typeof contents === "string" ? "pasted" : name;
  await page.locator("#name", { hasText: shownName }).waitFor();
  await settled(page);
}

/** @param {Page} page @param {string} button */
async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  return { name: file.suggestedFilename(), bytes: new Uint8Array(readFileSync(await file.path())) };
}

pageTest("the page starts with an example, optimized and verified", async (page) => {
  assert.match(await page.innerText("#before"), /OpFunctionCall/);
  assert.doesNotMatch(await page.innerText("#after"), /OpFunctionCall/);
  assert.match(await page.innerText("#instructions"), /^\d+ → \d+ -\d+%$/);
  assert.equal(await page.innerText("#verdict"), "Runs the same");
});

pageTest("a dropped module is optimized with the chosen flags, and downloaded", async (page) => {
  await give(page, "drop", tint, "sky.frag.spv");
  await page.click("text=Size");
  await page.click("text=All flags");
  await page.fill("#search", "compact-ids");
  await page.click("#all-flags button:visible");
  await page.keyboard.press("Escape");
  assert.equal(await page.inputValue("#flags"), "-Os --compact-ids");
  const bytes = spvopt.optimize(tint, ["-Os", "--compact-ids"]);
  assert.deepEqual(await download(page, "#save"), { name: "sky.frag.opt.spv", bytes });
  const text = new TextDecoder().decode((await download(page, "#save-text")).bytes);
  assert.equal(text, spvopt.disassemble(bytes));
});

pageTest("pasted text is assembled, and a change of meaning is told", async (page) => {
  await give(page, "paste", read("examples/uber.spvasm"));
  await page.fill("#flags", `--set-spec-const-default-value "0:true 1:4" --target-env vulkan1.1`);
  await settled(page);
  assert.match(await page.innerText("#after"), /Version: 1\.3.*OpSpecConstantTrue/s);
  assert.equal(await page.innerText("#verdict"), "Differs");
});

pageTest("a text file may be saved in any way that Windows likes", async (page) => {
  const text = `\ufeff${read("examples/uber.spvasm").replaceAll("\n", "\r\n")}`;
  for (const encoding of /** @type {const} */ (["utf8", "utf16le"])) {
    const name = `${encoding}.spvasm`;
    await page.setInputFiles("#file", { name, mimeType: "", buffer: Buffer.from(text, encoding) });
    await page.locator("#name", { hasText: name }).waitFor();
    await settled(page);
    assert.match(await page.innerText("#after"), /USE_FOG/);
  }
});

pageTest("a failure is explained, and leaves nothing to download", async (page) => {
  await give(page, "drop", Buffer.from("#version 450"), "sky.frag");
  assert.match(await page.innerText(".error"), /^sky\.frag: .*looks like shader source/);
  await give(page, "paste", INVALID);
  assert.match(await page.innerText("#before"), /OpConstant/);
  assert.equal(await page.innerText("#after"), "");
  assert.ok(await page.isDisabled("#save"));

  await page.click("#edit");
  await page.fill("#source", INVALID.replace("OpConstant %1 !7", "OpConstantTrue %1"));
  await settled(page);
  assert.equal(await page.locator(".error").count(), 0);
  assert.ok(await page.isEnabled("#save"));
});

pageTest("a file that does not assemble is opened for editing", async (page) => {
  const text = "; a comment\nOpCapability Shader\nOpNonsense\n";
  await give(page, "drop", Buffer.from(text), "typo.spvasm");
  assert.match(await page.innerText(".error"), /^typo\.spvasm: .*OpNonsense/);
  assert.ok(await page.isVisible("#source"));
  assert.equal(await page.inputValue("#source"), text);
});

pageTest("names in a module and of its file stay text", async (page) => {
  const markup = "</script></div><img src=x onerror=console.log(1)><b>&amp;";
  const text = read("examples/uber.spvasm").replace('"main"', `"${markup}"`);
  await give(page, "drop", spvopt.assemble(text), "<img src=x><b>.spv");
  await page.fill("#flags", "--print-all --set-spec-const-default-value=0:true");
  await settled(page);
  for (const part of ["#before", "#after", ".log"]) {
    assert.ok((await page.innerText(part)).includes(markup), part);
  }
  await page.fill("#flags", `"${markup}"`);
  await settled(page);
  assert.ok((await page.innerText(".error")).includes(markup));
  assert.equal(await page.innerText("#name"), "<img src=x><b>.spv");
  assert.equal(await page.locator("img, b").count(), 0);
});

test("a page imports the package, which finds its .wasm", async () => {
  const page = await browser.newPage({ offline: true });
  await page.route("**/*", (route) => {
    const name = new URL(route.request().url()).pathname.slice(1);
    const file = { path: fileURLToPath(new URL(name, dist)) };
    return route.fulfill(name ? file : { contentType: "text/html", body: "" });
  });
  await page.goto("http://localhost/");
  const optimized = await page.evaluate(async (module) => {
    /** @type {typeof spvopt} */
    const loaded = await import(`${location.origin}/index.js`);
    await loaded.init();
    return [...loaded.optimize(new Uint8Array(module))];
  }, Array.from(tint));
  assert.deepEqual(optimized, [...spvopt.optimize(tint)]);
});
