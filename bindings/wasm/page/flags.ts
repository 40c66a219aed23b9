// The flags. The text field holds them; the buttons only edit it.

import { byId, element } from "./dom.js";

const field = byId<HTMLInputElement>("flags");
const takingValues = new Set<string>();

/** The words as typed. As in a shell, quotes keep spaces in a word. */
function words(): string[] {
  return field.value.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
}

/** The engine wants a value after `=`, but the command line also takes it as the next word. */
export function chosenFlags(): string[] {
  const flags: string[] = [];
  for (const word of words()) {
    const bare = word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
    flags.push(takingValues.has(flags.at(-1) ?? "") ? `${flags.pop()}=${bare}` : bare);
  }
  return flags;
}

function buttons(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>("[data-flag]")];
}

function showPressed(): void {
  const chosen = words();
  for (const button of buttons()) {
    button.ariaPressed = String(chosen.includes(button.dataset.flag ?? ""));
  }
}

function toggle(button: HTMLElement): void {
  const flag = button.dataset.flag ?? "";
  const isRecipe = (it: HTMLElement) => "recipe" in it.dataset;
  const rivals = isRecipe(button) ? buttons().filter(isRecipe) : [button];
  const kept = words().filter((word) => !rivals.some((it) => it.dataset.flag === word));
  if (!words().includes(flag)) {
    kept.splice(isRecipe(button) ? 0 : kept.length, 0, flag);
  }
  field.value = kept.join(" ");
  field.dispatchEvent(new Event("input"));
  if (flag.includes("=") && field.value.endsWith(flag)) {
    byId("catalog").hidePopover();
    field.focus();
    field.setSelectionRange(field.value.lastIndexOf("=") + 1, field.value.length);
  }
}

export function watchFlags(onChange: () => void): void {
  field.addEventListener("input", showPressed);
  field.addEventListener("input", onChange);
  byId("options").addEventListener("click", ({ target }) => {
    const button = (target as HTMLElement).closest<HTMLElement>("[data-flag]");
    if (button) {
      toggle(button);
    }
  });
  const search = byId<HTMLInputElement>("search");
  search.addEventListener("input", () => {
    for (const row of byId("all-flags").querySelectorAll("button")) {
      row.hidden = !row.textContent.toLowerCase().includes(search.value.toLowerCase());
    }
  });
  byId("catalog").addEventListener("toggle", () => search.focus());
  showPressed();
}

export function showCatalog(flags: [name: string, help: string][]): void {
  const rows = flags.map(([name, help]) => {
    const row = element("button", "", element("code", "", name), element("small", "", help));
    row.dataset.flag = name;
    if (name.includes("=")) {
      takingValues.add(name.split("=")[0]);
    }
    return row;
  });
  byId("all-flags").replaceChildren(...rows);
  showPressed();
}
