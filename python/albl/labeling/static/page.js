// Keys, the search box, and answering without a page load. The forms work without this script.

const $ = (selector) => document.querySelector(selector);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();

// While an answer is on its way, a second key would land on a row that nobody has seen.
let busy = false;
let lastClick = 0;
let refreshTimer;

async function load(address, options) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  try {
    const response = await fetch(address, options);
    const page = parse(await response.text());
    $("#alert").textContent = (page.querySelector("#alert") ?? page.body).textContent;
    if (response.ok) {
      $("main").replaceWith(page.querySelector("main"));
      history.replaceState(null, "", response.url);
      scrollTo(0, 0);
      prepare();
    }
  } catch {
    $("#alert").textContent =
      "The server does not answer, so this may not be saved. Start `albl label` again, and reload.";
  } finally {
    busy = false;
    document.body.ariaBusy = "false";
  }
}

function prepare() {
  $("[autofocus]")?.focus({ preventScroll: true });
  refreshSoon();
}

// The model lags behind the answers: fetch its part of the page until it has caught up.
function refreshSoon() {
  clearTimeout(refreshTimer);
  const address = $("#model")?.dataset.refresh;
  if (address) refreshTimer = setTimeout(refresh, 500, address);
}

async function refresh(address) {
  const old = $("#model");
  const html = await fetch(address).then((response) => response.text(), () => "");
  const fresh = parse(html).querySelector("#model");
  if (fresh && old.isConnected) {
    old.replaceWith(fresh);
    refreshSoon();
  }
}

const matches = () => [...document.querySelectorAll("#classes button:not([hidden])")];

function choose(button) {
  $("#classes .chosen")?.classList.remove("chosen");
  button?.classList.add("chosen");
  button?.scrollIntoView({ block: "nearest" });
}

function search(text) {
  const words = plain(text).split(" ");
  for (const button of document.querySelectorAll("#classes button")) {
    button.hidden = !words.every((word) => plain(button.value).includes(word));
  }
  const found = text.trim() ? matches() : [];
  choose(
    found.find((button) => button.value === text.trim()) ??
      found.find((button) => plain(button.value) === plain(text)) ??
      found.find((button) => plain(button.value).startsWith(plain(text))) ??
      found[0],
  );
}

function searchKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const found = matches();
    const position = found.indexOf($("#classes .chosen"));
    choose(found.at((position < 0 ? Math.min(step, 0) : position + step) % found.length));
  } else if (event.key === "Enter" && !event.repeat) {
    $("#classes .chosen")?.click();
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("input:not([type=checkbox])");
  if (event.isComposing) return;
  if (field?.id === "search") searchKey(event);
  else if (event.key === "Escape") field?.blur();
  const key = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + (event.key ?? "").toLowerCase();
  const typing = field && (field.id !== "search" || field.value || !["?", "ctrl+z"].includes(key));
  if (typing || event.repeat || event.altKey || event.defaultPrevented) return;
  const target = [...document.querySelectorAll("[data-key]")].find((element) =>
    element.dataset.key.split(" ").includes(key),
  );
  if (!target) return;
  event.preventDefault();
  if (target.matches("input:not([type=checkbox])")) target.focus();
  else target.click();
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "search") search(target.value);
  if (target.id === "show-guess") {
    document.cookie = `albl-guess=${Number(target.checked)}; path=/; samesite=strict`;
    refresh(target.dataset.address);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  load(form.action, { method: "POST", body });
});

// The second click of a double click would answer the next row.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button") && event.timeStamp - lastClick < 250) {
    event.preventDefault();
  }
  lastClick = event.timeStamp;
});

prepare();
