// A double click, a bouncing key or two keys under one finger would answer an unseen row.

import { busy, shownAt } from "./loading.js";

const DOUBLE_CLICK = 500; // Milliseconds: the default of Windows and macOS.
const GLANCE = 150; // Nobody reads a row in less.
const SAME_SPOT = 20; // Pixels.

let lastKey;
let keyIsDown = false;
let lastClick;

const tooSoon = (event) => event.timeStamp - shownAt < GLANCE;

// Tell whether a key that sends a form was meant, and if so remember it.
export function isMeant(event) {
  if (busy || (tooSoon(event) && (keyIsDown || event.code === lastKey))) return false;
  lastKey = event.code;
  keyIsDown = true;
  return true;
}

document.addEventListener("keyup", (event) => {
  if (event.code === lastKey) keyIsDown = false;
});

document.addEventListener("click", (event) => {
  if (!event.detail || event.target.closest("button")?.form?.method !== "post") return;
  const near = lastClick && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < SAME_SPOT;
  if (near && (tooSoon(event) || event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK)) {
    event.preventDefault();
  } else {
    lastClick = event;
  }
});
