import { byId, element } from "./dom.js";
import { chosenFlags, showCatalog, watchFlags } from "./flags.js";
import { contentsOf } from "./input.js";
import { showListing } from "./listing.js";
import type { Job, Side, Step } from "./messages.js";
import { Runner, unpackEngine } from "./runner.js";

/** `bundle.js` puts it in. */
declare const EXAMPLE: string;

const VERDICTS = { same: "Runs the same", different: "Differs", inconclusive: "Inconclusive" };
const TYPING_PAUSE_MS = 200;

const source = byId<HTMLTextAreaElement>("source");
const runner = unpackEngine().then((wasm) => new Runner(wasm, show));
let input: { name: string; contents: Job["input"] };
/** What the current job has given so far. */
let shown: { before?: Side; after?: Side; module?: Uint8Array<ArrayBuffer> } = {};
let timer: number | undefined;

function open(name: string, contents: Job["input"]): void {
  input = { name, contents };
  byId("name").textContent = name;
  setEditing(false);
  for (const pane of ["before", "after"]) {
    byId(pane).replaceChildren();
  }
  runAfter(0);
}

async function openFile(file: File): Promise<void> {
  try {
    open(file.name, contentsOf(new Uint8Array(await file.arrayBuffer())));
  } catch {
    say("error", `${file.name}: it cannot be read. Is it a folder?`);
  }
}

/** The last result is stale from now on, so it can no longer be downloaded. */
function runAfter(milliseconds: number): void {
  document.body.classList.add("busy");
  allowDownloads(false);
  clearTimeout(timer);
  timer = window.setTimeout(async () => {
    const ready = await runner;
    [timer, shown] = [undefined, {}];
    byId("messages").replaceChildren();
    ready.run({ input: input.contents, flags: chosenFlags() });
  }, milliseconds);
}

function show(step: Step): void {
  if (step.step === "ready") {
    byId("version").textContent = step.version;
    showCatalog(step.flags);
  } else if (timer !== undefined) {
    // This is from a job that a newer one is about to replace.
  } else if (step.step === "before") {
    shown.before = step.before;
  } else if (step.step === "after") {
    Object.assign(shown, { after: step.after, module: step.result.module });
    showSides();
    byId("time").textContent = `${step.milliseconds.toFixed(1)} ms`;
    setVerdict("", "Running…");
    for (const { message } of step.result.warnings) {
      say("warning", message);
    }
    say("log", step.result.log);
  } else if (step.step === "verdict") {
    setVerdict(step.verdict.outcome, VERDICTS[step.verdict.outcome]);
    say(step.verdict.outcome, step.verdict.reason && `verify: ${step.verdict.reason}`);
  } else {
    showSides();
    byId("time").replaceChildren();
    setVerdict("", "");
    say("error", shown.before ? step.message : `${input.name}: ${step.message}`);
    // Text that does not assemble is shown as it was given, to be put right.
    if (!shown.before && typeof input.contents === "string") {
      setEditing(true);
    }
  }
}

function showSides(): void {
  const { before, after } = shown;
  showListing(byId("before"), before?.text ?? "", after?.text);
  showListing(byId("after"), after?.text ?? "", before?.text);
  for (const figure of ["instructions", "bytes"] as const) {
    byId(figure).replaceChildren(...(before ? change(before[figure], after?.[figure]) : []));
  }
  allowDownloads(after !== undefined);
  document.body.classList.remove("busy");
}

function change(before: number, after?: number): (Node | string)[] {
  if (after === undefined) {
    return [before.toLocaleString("en")];
  }
  const format = { style: "percent", signDisplay: "exceptZero" } as const;
  const share = before ? (after / before - 1).toLocaleString("en", format) : "";
  const both = `${before.toLocaleString("en")} → ${after.toLocaleString("en")} `;
  return [both, element("small", after < before ? "same" : "", share)];
}

function setVerdict(className: string, textContent: string): void {
  Object.assign(byId("verdict"), { className, textContent });
}

function say(className: string, text: string): void {
  if (text) {
    byId("messages").append(element("pre", className, text));
  }
}

function setEditing(isOn: boolean): void {
  if (isOn && source.hidden) {
    source.value = typeof input.contents === "string" ? input.contents : (shown.before?.text ?? "");
  }
  source.hidden = !isOn;
  byId("before").hidden = isOn;
  byId("edit").ariaPressed = String(isOn);
}

function allowDownloads(isOn: boolean): void {
  for (const id of ["save", "save-text"]) {
    byId<HTMLButtonElement>(id).disabled = !isOn;
  }
}

function download(extension: string, contents: BlobPart = ""): void {
  const link = element("a", "");
  link.download = `${input.name.replace(/\.(spv|spvasm|txt)$/i, "")}.opt.${extension}`;
  link.href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  link.click();
  URL.revokeObjectURL(link.href);
}

function take(event: Event, transfer: DataTransfer | null): void {
  const [file, text] = [transfer?.files[0], transfer?.getData("text/plain")];
  const isTyping = (event.target as HTMLElement).matches("input, textarea");
  if (file) {
    event.preventDefault();
    openFile(file);
  } else if (text && !isTyping) {
    event.preventDefault();
    open("pasted", text);
  }
}

function listen(): void {
  const picker = byId<HTMLInputElement>("file");
  picker.onchange = async () => {
    await Promise.all([...(picker.files ?? [])].map(openFile));
    // Otherwise choosing the same file again, after a rebuild, would be no change.
    picker.value = "";
  };
  byId("open").onclick = () => picker.click();
  byId("example").onclick = () => open("tint.spvasm", EXAMPLE);
  byId("save").onclick = () => download("spv", shown.module);
  byId("save-text").onclick = () => download("spvasm", shown.after?.text);
  byId("edit").onclick = () => setEditing(Boolean(source.hidden));
  source.oninput = () => {
    input.contents = source.value;
    runAfter(TYPING_PAUSE_MS);
  };
  watchFlags(() => runAfter(TYPING_PAUSE_MS));

  document.onpaste = (event) => take(event, event.clipboardData);
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    document.body.classList.remove("dragging");
    take(event, event.dataTransfer);
  };
}

runner.catch((error) => say("error", `This browser cannot run spvopt: ${error}`));
listen();
open("tint.spvasm", EXAMPLE);
