// Answering without a page load. The forms work without these scripts.

import { $, ANSWER_FIELD } from "./dom.js";
import "./keys.js";
import { announce, busy, load, renew } from "./loading.js";
import { isUndo } from "./repeats.js";
import { takePlace } from "./scrolling.js";
import { search } from "./search.js";
import { goOnUndoing, undo } from "./undo.js";

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (busy) return isUndo(event.submitter) && undo();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const box = $(ANSWER_FIELD);
  const typed = box?.value;
  const fill = box?.id === "search" ? search : (text) => (box.value = text);
  if (box) {
    fill(""); // What is typed from now on is for the next row.
    box.focus({ preventScroll: true });
  }
  const shown = await load(form.action, { method: "POST", body });
  if (!shown && typed && !box.value) fill(typed);
  if (!shown && form.id === "answer") $("#alert:has(form)")?.focus(); // Tab leads to its buttons.
  goOnUndoing(shown);
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "show-guess") {
    document.cookie = `${target.dataset.cookie}=${Number(target.checked)}; path=/; samesite=lax`;
    renew("#model", target.dataset.address);
  }
  if (target.matches("#filter select")) target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("a[data-key]")) {
    event.preventDefault(); // A page load would lose the next key.
    load(target.href).then(goOnUndoing);
  }
  if (target.closest("#alert") && !target.closest("form")) $("#alert").replaceChildren();
});

if ($("#last")) renew("#last", $("#last").dataset.address);
if (new URLSearchParams(document.referrer.split("?")[1]).has("back")) takePlace();
announce();
document.body.classList.add("ready");
