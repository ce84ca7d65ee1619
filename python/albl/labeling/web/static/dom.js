export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];
export const parse = (html) => new DOMParser().parseFromString(html, "text/html");
