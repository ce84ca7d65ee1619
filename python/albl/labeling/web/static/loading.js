// Send forms, and renew parts of the page, without a page load.

import { $, $$, ANSWER_FIELD, parse } from "./dom.js";
import { notePlace, takePlace } from "./scrolling.js";
import { request } from "./tab.js";

const PATIENCE = 3000;
const REFRESH = 500;
const SLOW = "The server has not answered yet, so this may not be saved. Still waiting…";
const GONE =
  "The server does not answer, so this may not be saved. Start `albl label` again, and reload.";

// While an answer is on its way, a second key would land on a row that nobody has seen.
export let busy = false;
export let shownAt = performance.now();
let refreshTimer;

// Resolves to whether the next screen is on show.
export async function load(address, options) {
  if (busy) return false;
  document.body.ariaBusy = busy = true;
  const slow = setTimeout(() => $("#alert").replaceChildren(SLOW), PATIENCE);
  try {
    const response = await request(address, options);
    const page = parse(await response.text());
    const alert = page.querySelector("#alert");
    $("#alert").replaceChildren(...(alert?.children ?? [page.body.textContent]));
    if (response.ok) show(page, response.url);
    return response.ok;
  } catch {
    $("#alert").replaceChildren(GONE);
    return false;
  } finally {
    clearTimeout(slow);
    document.body.ariaBusy = busy = false;
  }
}

function show(page, address) {
  const typed = $(ANSWER_FIELD)?.value ?? "";
  notePlace();
  for (const part of ["header", "main"]) $(part).replaceWith(page.querySelector(part));
  history.replaceState(null, "", address);
  takePlace();
  shownAt = performance.now();
  announce(typed);
}

// Other scripts listen for "screen". Its detail is what was typed while the screen was loading.
export function announce(typed = "") {
  $("[autofocus]")?.focus({ preventScroll: true });
  document.dispatchEvent(new CustomEvent("screen", { detail: typed }));
  refreshSoon();
}

export async function renew(selector, address) {
  const olds = $$(selector);
  const html = await request(address).then((response) => response.text(), () => "");
  const page = parse(html);
  const pairs = olds.map((old) => [old, page.getElementById(old.id)]);
  if (!pairs.every(([old, fresh]) => fresh && old.isConnected)) return;
  for (const [old, fresh] of pairs) old.replaceWith(fresh);
  refreshSoon();
}

// The model lags behind the answers: fetch its part of the page until it has caught up.
function refreshSoon() {
  clearTimeout(refreshTimer);
  const address = $("#model")?.dataset.refresh;
  if (address) refreshTimer = setTimeout(renew, REFRESH, "#model, #brief-advice", address);
}
