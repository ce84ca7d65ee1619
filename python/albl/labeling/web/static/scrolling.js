// Show where a box hides some of its content, and scroll the row by key.

import { $, $$ } from "./dom.js";

function showCues() {
  for (const box of $$(".scrolls")) {
    box.nextElementSibling.hidden = box.scrollHeight - box.scrollTop - box.clientHeight < 4;
  }
}

// Tell whether the key scrolled the row.
export function scrollKey(event) {
  const box = $("#row dl");
  const pages = { PageDown: 0.8, PageUp: -0.8, ArrowDown: 0.3, ArrowUp: -0.3 }[event.key];
  if (!pages || !box || box.scrollHeight <= box.clientHeight) return false;
  box.scrollBy(0, pages * box.clientHeight);
  event.preventDefault();
  return true;
}

for (const name of ["screen", "scroll", "load"]) document.addEventListener(name, showCues, true);
addEventListener("resize", showCues);
