// Elements and numbers. Text enters the page only through `element`, so users' text is never read as markup.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const pill = (tone, text) => element("span", `pill ${tone}`, text);
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const NONE = "–";
const number = (value, digits = 0) => value.toLocaleString("en-US", { maximumFractionDigits: digits });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const seconds = (value) => (value === null ? NONE : `${number(value, 1)} s`);
const metres = (value) => (value === null ? NONE : `${number(value, Math.abs(value) < 10 ? 2 : 1)} m`);
const percent = (share) => (share === null ? NONE : `${number(100 * share, 1)}%`);

function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 3);
  return `${number(size / 1000 ** power, 1)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** Show `describe(x, y)`, a list of lines or null, beside the pointer. Returns the function that brings it up to date. */
function tooltipOn(canvas, describe) {
  const tooltip = byId("tooltip");
  let pointer = null;
  function update() {
    if (!pointer) return;
    const lines = describe(pointer.offsetX, pointer.offsetY);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...lines.map((line) => element("div", "", line)));
    const shift = pointer.clientX > innerWidth / 2 ? -14 - tooltip.offsetWidth : 14;
    Object.assign(tooltip.style, { left: `${pointer.clientX + shift}px`, top: `${pointer.clientY + 14}px` });
  }
  canvas.addEventListener("pointermove", ({ offsetX, offsetY, clientX, clientY }) => {
    pointer = { offsetX, offsetY, clientX, clientY };
    update();
  });
  canvas.addEventListener("pointerleave", () => {
    pointer = null;
    tooltip.hidden = true;
  });
  return update;
}
