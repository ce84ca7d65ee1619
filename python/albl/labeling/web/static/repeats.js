// A double click, a bouncing key or two keys under one finger would answer an unseen row.

import { busy, shownAt } from "./loading.js";
import { bringsRowIntoView } from "./scrolling.js";
import { carried, carry } from "./tab.js";

const DOUBLE_CLICK = 500; // Milliseconds: the default of Windows and macOS.
const GLANCE = 150; // Nobody reads a row in less.
const SAME_SPOT = 20; // Pixels.

// The first of the two may have opened this page.
let { lastKey, lastClick } = carried;
let keyIsDown = false;
let lastKeyAt = -Infinity;
carry(() => ({ lastKey, lastClick }));

const tooSoon = (event) => event.timeStamp - shownAt < GLANCE;
export const isUndo = (button) => Boolean(button?.closest("#last"));

// Tell whether a key that answers was meant, and if so remember it.
// What was `typed` shows that it is. A key that `needsNoOther` may be half of a double press.
export function isMeant(event, { typed = false, needsNoOther = false } = {}) {
  const repeats = event.code === lastKey;
  if (busy || (!typed && tooSoon(event) && (keyIsDown || repeats))) return false;
  if (needsNoOther && (tooSoon(event) || (repeats && event.timeStamp - lastKeyAt < DOUBLE_CLICK))) {
    return false;
  }
  if (bringsRowIntoView()) return false;
  lastKey = event.code;
  lastKeyAt = event.timeStamp;
  keyIsDown = true;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.closest("a, #filter, #seek")) lastKey = event.code;
});

document.addEventListener("keyup", (event) => {
  if (event.code === lastKey) keyIsDown = false;
});

document.addEventListener("click", (event) => {
  if (!event.detail) return;
  const click = { x: event.x, y: event.y, time: performance.timeOrigin + event.timeStamp };
  const button = event.target.closest("button");
  click.undoes = isUndo(button);
  const near = lastClick && Math.hypot(click.x - lastClick.x, click.y - lastClick.y) < SAME_SPOT;
  const repeats = near && (tooSoon(event) || click.time - lastClick.time < DOUBLE_CLICK);
  if (repeats && button?.form?.method === "post" && !(click.undoes && lastClick.undoes)) {
    event.preventDefault();
  } else {
    lastClick = click;
  }
});
