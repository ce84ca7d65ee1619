// Keep the row in view and a list in its place, and show where a box hides some of its content.

import { $, $$ } from "./dom.js";
import { carried, carry } from "./tab.js";

const LIST = "#answers, #matches";
const here = () => location.pathname + location.search;

let { listPlace } = carried;
carry(() => ({ listPlace: notePlace() }));

// Remember how far the list on show is scrolled.
export function notePlace() {
  if ($(LIST)) listPlace = { address: here(), y: scrollY };
  return listPlace;
}

// Scroll a new screen to its row, or back to where its list was left.
export function takePlace() {
  if ($(LIST)) scrollTo(0, listPlace?.address === here() ? listPlace.y : 0);
  else if ($("#row") ? $("#row").getBoundingClientRect().top < 0 : !$("#class-list")) scrollTo(0, 0);
}

// Tell whether the row's start was off the screen. If so, it is now on it.
export function bringsRowIntoView() {
  const start = $("#row .pictures, #row dl")?.getBoundingClientRect();
  if (!start || start.top + Math.min(start.height / 2, 60) > 0) return false;
  scrollTo(0, 0);
  return true;
}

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
