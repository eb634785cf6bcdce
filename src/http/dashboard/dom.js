// Building and formatting. Strings only ever become text nodes or attribute values.

/** @typedef {Node | string} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The page's policy forbids style attributes, so CSS variables are set one by one.
    if (name.startsWith("--") && element instanceof HTMLElement) {
      element.style.setProperty(name, String(value));
    } else {
      element.setAttribute(name, String(value));
    }
  }
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id The id of a form with one input. */
export const inputOf = (id) => /** @type {HTMLInputElement} */ (byId(id).querySelector("input"));

/** @param {Child[]} children */
export const note = (...children) => html("p", { class: "note" }, ...children);

/** @type {(share: number, kind?: string) => HTMLElement} */
export const bar = (share, kind = "") => html("span", { class: `bar ${kind}`, "--share": share });

/**
 * Lets a wide table scroll sideways, by keyboard too.
 * @type {(label: string, table: HTMLElement) => HTMLElement}
 */
export const scrolling = (label, table) =>
  html("div", { class: "scrolling", role: "region", "aria-label": label, tabindex: 0 }, table);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {Map<string, symbol>} */
const latestRequests = new Map();

/**
 * Shows what `render` gives, or why it failed, unless a later call for that element overtook it.
 * @param {string} id
 * @param {() => Child[] | Promise<Child[]>} render
 */
export async function show(id, render) {
  const request = Symbol(id);
  latestRequests.set(id, request);
  const children = await Promise.resolve()
    .then(render)
    .catch((error) => [html("p", { class: "problem" }, messageOf(error))]);
  if (latestRequests.get(id) === request) byId(id).replaceChildren(...children);
}

export const count = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const percent = new Intl.NumberFormat("en", { style: "percent" }).format;
export const smallPercent = new Intl.NumberFormat("en", {
  style: "percent",
  maximumSignificantDigits: 2,
}).format;

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} time In RFC 3339. */
export function ago(time) {
  const seconds = Math.max(0, Date.now() - Date.parse(time)) / 1000;
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [unit, length] = units.find(([, length]) => seconds >= length) ?? ["second", 1];
  return `${counted(Math.floor(seconds / length), unit)} ago`;
}
