// What this tab carries from one page to the next. That includes its name, by which the server
// reports and undoes only the tab's own answers.

const KEY = "albl-carried";
export const carried = JSON.parse(sessionStorage.getItem(KEY)) ?? {};
const name = carried.name ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
const parts = [() => ({ name })];

// `part` returns an object whose fields the next page finds in `carried`.
export const carry = (part) => parts.push(part);

// A duplicated tab copies the storage, so it is filled only between two pages.
sessionStorage.removeItem(KEY);
addEventListener("pageshow", () => sessionStorage.removeItem(KEY));
addEventListener("pagehide", () => {
  sessionStorage.setItem(KEY, JSON.stringify(Object.assign({}, ...parts.map((part) => part()))));
});

export const request = (address, options) =>
  fetch(address, { ...options, headers: { "Albl-Tab": name } });
