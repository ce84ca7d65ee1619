// The box that finds a class or a tag, when there are too many for the digits.

import { $, $$ } from "./dom.js";
import { busy } from "./loading.js";
import { isMeant } from "./repeats.js";
import { bringsRowIntoView } from "./scrolling.js";
import { hasTags, tick } from "./tags.js";

const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();
const options = () => $$("#classes > :is(button, label)");
const matches = () => options().filter((option) => !option.hidden);
const nameOf = (option) => (option.control ?? option).value;

function choose(option) {
  $("#classes .chosen")?.classList.remove("chosen");
  option?.classList.add("chosen");
  option?.scrollIntoView({ block: "nearest" });
}

export function search(text) {
  const words = plain(text).split(" ");
  if ($("#search").value !== text) $("#search").value = text;
  for (const option of options()) {
    option.hidden = !words.every((word) => plain(nameOf(option)).includes(word));
  }
  const found = text.trim() ? matches() : [];
  choose(
    found.find((option) => nameOf(option) === text.trim()) ??
      found.find((option) => plain(nameOf(option)) === plain(text)) ??
      found.find((option) => plain(nameOf(option)).startsWith(plain(text))) ??
      found[0],
  );
  $("#offer").hidden = !text.trim() || found.length > 0;
  $("#offer button").value = $("#offer bdi").textContent = text.trim();
  $("#classes").dispatchEvent(new Event("scroll"));
}

// A ticked tag makes room for the next search.
document.addEventListener("click", ({ target }) => {
  if (!hasTags() || !$("#search") || !target.closest("#classes input, #offer button")) return;
  if (target.closest("#offer")) tick($("#search").value);
  search("");
  $("#search").focus({ preventScroll: true });
});

// Handle a key wherever the focus is, and tell whether it was the search's.
export function searchKey(event) {
  const box = $("#search");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const control = event.target.closest("button, a, input[type=checkbox]");
  if (step) {
    const found = matches();
    const position = found.indexOf($("#classes .chosen"));
    choose(found.at((position < 0 ? Math.min(step, 0) : position + step) % found.length));
    box.focus();
  } else if (event.key === "Enter" && (box.value || $("#classes .chosen"))) {
    if (event.target.closest("button, a") && !event.repeat) return true;
    if (bringsRowIntoView()) return true;
    isMeant(event); // The typing shows that it is. This keeps a second Enter from counting.
    if (!$("#offer").hidden) $("#offer button").focus(); // A typo must not become a class at once.
    else if (!event.repeat && !busy) $("#classes .chosen")?.click();
  } else if (isTyping(event) && (box.value || !(event.key === "?" || (event.key === " " && control)))) {
    box.focus(); // The character then goes there.
    return true;
  } else {
    return false;
  }
  event.preventDefault();
  return true;
}

function isTyping(event) {
  const shortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (shortcut) return event.code === "KeyV";
  return [...event.key].length === 1 || ["Backspace", "Dead", "Process"].includes(event.key);
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "search") search(target.value);
});

document.addEventListener("screen", ({ detail: typed }) => {
  if ($("#search")) search(typed || $("#search").value);
});
