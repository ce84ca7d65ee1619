// Ticking tags. Nothing is sent until they are saved.

import { $, $$ } from "./dom.js";

const boxes = () => $$("#classes input");
const same = (text) => text.toLowerCase().replace(/\s+/g, "");

export const hasTags = () => Boolean($("#ticked"));
export const savesNoTag = (button) =>
  button.id === "save" && hasTags() && !boxes().some((box) => box.checked);

// Tick the tags in a text, and add a box for each that is new.
export function tick(text) {
  for (const name of text.split(";").map((part) => part.trim()).filter(Boolean)) {
    const box = boxes().find((one) => same(one.value) === same(name)) ?? added(name);
    box.checked = true;
  }
  showTicked();
}

function added(name) {
  const label = $("#added-tag").content.firstElementChild.cloneNode(true);
  label.querySelector("input").value = label.querySelector("bdi").textContent = name;
  $("#classes p")?.remove();
  $("#classes").append(label);
  return label.control;
}

// Among many tags, the ticked ones may be out of sight.
function showTicked() {
  if (!hasTags()) return;
  const names = boxes().filter((box) => box.checked).map((box) => box.value);
  const typed = $("#new-tag").value.trim();
  $("#ticked").textContent = [...names, ...(typed ? [typed] : [])].join(", ") || "no tag";
}

// Enter in the field for a new tag only ticks it, since more tags may follow.
export function newTagKey(event) {
  const field = event.target;
  if (field.id !== "new-tag" || event.key !== "Enter") return;
  event.preventDefault();
  const text = field.value;
  field.value = "";
  tick(text);
  field.blur();
}

for (const name of ["screen", "input"]) document.addEventListener(name, showTicked);
