// This tab's name, by which the server reports and undoes only the tab's own answers.

const KEY = "albl-tab";
const name = sessionStorage.getItem(KEY) ?? crypto.getRandomValues(new Uint32Array(2)).join("-");

// A duplicated tab copies the storage, so the name is there only between two pages.
sessionStorage.removeItem(KEY);
addEventListener("pageshow", () => sessionStorage.removeItem(KEY));
addEventListener("pagehide", () => sessionStorage.setItem(KEY, name));

export const request = (address, options) =>
  fetch(address, { ...options, headers: { "Albl-Tab": name } });
