// The field for a number. It keeps the focus, so the shortcuts work from within it.

import { $ } from "./dom.js";
import { isMeant } from "./repeats.js";

const NUMERIC = /^[\d.,+\-\u2212]$/;

// Tell whether the key is the field's, wherever the focus is.
export function numberKey(event) {
  const field = $("#number");
  if (event.key === "Enter") {
    if (!field.value || event.target.closest("button, a, summary")) return false;
    event.preventDefault();
    if (!event.repeat && isMeant(event, { typed: true })) $("#save").click();
    return true;
  }
  if (NUMERIC.test(event.key) && !event.ctrlKey && !event.metaKey) {
    field.focus();
    return true;
  }
  return event.target === field && Boolean(field.value) && !/^(Page|Arrow)(Up|Down)/.test(event.key);
}

document.addEventListener("screen", ({ detail: typed }) => {
  if ($("#number") && typed) $("#number").value = typed;
});
