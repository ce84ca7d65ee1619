export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];
// The field that has the focus beside a row, if there is one.
export const ANSWER_FIELD = "#search, #number";
export const parse = (html) => new DOMParser().parseFromString(html, "text/html");
