// Shortcuts. An element names its own in data-key.

import { $, $$, ANSWER_FIELD } from "./dom.js";
import { numberKey } from "./number.js";
import { isMeant } from "./repeats.js";
import { scrollKey } from "./scrolling.js";
import { searchKey } from "./search.js";
import { newTagKey, savesNoTag } from "./tags.js";
import { undo } from "./undo.js";

const FIELDS = "input:not([type=checkbox]), select, textarea";

// Where a layout has no Latin letters, or digits only with Shift, a key's place stands in.
function nameOf(event) {
  let key = event.key.toLowerCase();
  if (/^Key/.test(event.code) && /^[^\0-\x7f]+$/.test(key)) key = event.code[3].toLowerCase();
  if (/^Digit/.test(event.code) && !event.shiftKey) key = event.code[5];
  if (!event.ctrlKey && !event.metaKey) return key;
  return `ctrl+${event.shiftKey ? "shift+" : ""}${key}`;
}

function shortcut(event) {
  const key = nameOf(event);
  if (key === "ctrl+z" && $("#search")?.value) return; // It is about that text.
  if (key === "ctrl+z" || key === "u") {
    event.preventDefault();
    return undo();
  }
  if (key === "enter" && event.target.closest("button, a, summary")) return;
  if (key === "arrowright" && $("#search")?.value) return;
  const target = $$("[data-key]").find((element) => element.dataset.key.split(" ").includes(key));
  if (!target) return;
  event.preventDefault();
  if (target.matches(FIELDS)) return target.focus();
  const answers = target.matches("button, #classes input");
  if (!answers || isMeant(event, { needsNoOther: savesNoTag(target) })) target.click();
}

const isTyping = (event) => ($("#search") ? searchKey(event) : $("#number") && numberKey(event));

document.addEventListener("keydown", (event) => {
  if (event.isComposing || !event.key) return;
  const field = event.target.closest(FIELDS);
  if (event.key === "Escape") $("#alert").replaceChildren();
  if (field && !field.matches(ANSWER_FIELD)) {
    if (event.key === "Escape") field.blur();
    newTagKey(event);
  } else if (!isTyping(event) && !scrollKey(event)) {
    if (!event.repeat && !event.altKey) shortcut(event);
    // A browser would send the form on Enter in a tag's box.
    else if (event.key === "Enter" && event.target.matches("#classes input")) event.preventDefault();
  }
});
