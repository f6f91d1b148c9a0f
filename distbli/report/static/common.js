"use strict";
// Words reach the page through textContent only, so none is ever read as markup.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const embedded = (element) => JSON.parse(element.querySelector("script").textContent);
const made = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });
// Not toLocaleString, whose first call takes longer than the rest of this script.
const counted = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");

// As distbli.core.words has it: one apostrophe stands for all, and Turkish pairs I with ı.
const APOSTROPHES = /[’ʼ‘ʻ`]/g;
const lowerCase = (hasDotlessI) => (text) =>
  text.normalize("NFC").toLocaleLowerCase(hasDotlessI ? "tr" : "en").replaceAll("ς", "σ").replace(APOSTROPHES, "'");

// Letters that Unicode does not take apart, as a keyboard without them gives them.
const TYPED_AS = { œ: "oe", æ: "ae", ß: "ss", þ: "th", ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ς: "σ" };
const UNTYPED = new RegExp(`[${Object.keys(TYPED_AS).join("")}]`, "g");
// Of the marks, only accents go: the vowel signs of Indic scripts are letters to their readers.
const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(APOSTROPHES, "'")
    .replace(/(?=\p{M})\p{Diacritic}/gu, "")
    .replace(UNTYPED, (letter) => TYPED_AS[letter]);

// Calls `show` now and whenever the controls under `root` hold something new. Going back
// refills them without an input event.
function follow(root, controls, show) {
  let shown;
  const update = () => {
    const state = JSON.stringify(controls.map((control) => control.value));
    if (state === shown) return;
    show();
    if (shown) all(".tall", root).forEach((box) => box.scrollTo(0, 0)); // at first it would force a layout
    shown = state;
  };
  controls.forEach((control) => control.addEventListener("input", update));
  addEventListener("pageshow", () => setTimeout(update));
  update();
}

for (const choice of all(".choice")) {
  const select = choice.querySelector("select");
  follow(choice, [select], () =>
    all(":scope > .view", choice).forEach((view, at) => (view.hidden = at !== select.selectedIndex)),
  );
}
