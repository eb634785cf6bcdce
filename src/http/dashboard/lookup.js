// A user's list and an item's neighbours. The address holds both ids, so a view can be linked to.

import { Problem, request } from "./api.js";
import { bar, byId, counted, html, inputOf, note, percent, show } from "./dom.js";

/** @import {Child} from "./dom.js" */
/** @typedef {"user" | "item"} Kind */
/** @typedef {{because_you_liked: string[], friends_liked: number, cluster_probability?: number | null}} Reasons */
/** @typedef {{basis: keyof typeof BASES, items: {item: string, probability: number, reasons: Reasons}[]}} List */
/** @typedef {{cluster: number | null, membership: number[], ratings: number, friends: number}} Profile */

const LIMIT = 6;
/** Who shows best what friends add, in the data of `serve --demo`. */
const DEMO_USER = "newcomer";
const BASES = {
  ratings: "from their ratings",
  friends: "from their friends alone",
  population: "from everybody's ratings",
};
const RENDERERS = { user: renderUser, item: renderItem };
const KINDS = /** @type {Kind[]} */ (Object.keys(RENDERERS));

/** @type {Partial<Record<Kind, string>>} */
const examples = {};
const chosen = () => new URLSearchParams(location.hash.slice(1));

/** @param {Kind} kind */
function showLookup(kind) {
  const id = chosen().get(kind) ?? examples[kind];
  if (document.activeElement !== inputOf(`${kind}-form`)) inputOf(`${kind}-form`).value = id ?? "";
  show(kind, () => (id ? RENDERERS[kind](id) : [note(`Type the id of any ${kind}.`)]));
}

export const showLookups = () => KINDS.forEach(showLookup);

export const suggestDemoUser = () =>
  request("GET", `users/${DEMO_USER}`).then(
    () => suggest("user", DEMO_USER),
    () => {},
  );

/**
 * Offers an id to show until the operator chooses one.
 * @type {(kind: Kind, id: string | undefined) => void}
 */
export function suggest(kind, id) {
  if (!id || examples[kind] || chosen().has(kind)) return;
  examples[kind] = id;
  showLookup(kind);
}

/** @type {(kind: Kind, id: string) => void} */
function choose(kind, id) {
  const choice = chosen();
  choice.set(kind, id);
  history.pushState(null, "", `#${choice}`);
  showLookup(kind);
}

/**
 * An id that looks itself up when pressed.
 * @type {(kind: Kind, id: string) => HTMLElement}
 */
export function link(kind, id) {
  const button = html("button", { class: "id", title: id }, html("bdi", {}, id));
  button.addEventListener("click", () => {
    choose(kind, id);
    inputOf(`${kind}-form`).focus();
  });
  return button;
}

/** @param {string[]} items */
const links = (items) => items.map((item) => html("span", { class: "listed" }, link("item", item)));

/** @param {string} user */
async function renderUser(user) {
  /** @type {[Profile | null, List, List]} */
  const [profile, list, strangers] = await Promise.all([
    request("GET", `users/${encodeURIComponent(user)}`).catch(unlessMissing),
    request("POST", "recommendations", { user, limit: LIMIT, explain: true }),
    request("POST", "recommendations", { ratings: [], friends: [], limit: LIMIT }),
  ]);
  const rows = list.items.map(({ item, probability, reasons }) =>
    html(
      "li",
      {},
      html("div", {}, link("item", item), note(...explain(reasons))),
      bar(probability),
      html("span", { title: "The probability of a like" }, percent(probability)),
    ),
  );
  const others = strangers.items.map(({ item }) => item);
  return [
    note(describe(profile), " ", html("span", { class: "badge" }, BASES[list.basis])),
    rows.length ? html("ol", { class: "list" }, ...rows) : note("Nothing is left to recommend."),
    ...(others.length ? [note("A stranger would get ", ...links(others))] : []),
  ];
}

/** @param {unknown} error */
function unlessMissing(error) {
  if (error instanceof Problem && error.status === 404) return null;
  throw error;
}

/** @param {Profile | null} profile */
function describe(profile) {
  if (!profile) return "No such user is stored.";
  const { cluster, membership, ratings, friends } = profile;
  const rows = `${counted(ratings, "rating")} and ${counted(friends, "friend")}.`;
  if (cluster === null) return rows;
  return `${rows} In cluster ${cluster} with a probability of ${percent(membership[cluster])}.`;
}

/** @param {Reasons} reasons */
function explain({ because_you_liked: liked, friends_liked, cluster_probability }) {
  /** @type {Child[][]} */
  const parts = [];
  if (liked.length) parts.push(["liked ", ...links(liked)]);
  if (friends_liked) parts.push([`${counted(friends_liked, "friend")} liked it`]);
  if (cluster_probability) parts.push([`${percent(cluster_probability)} in their cluster like it`]);
  return parts.flatMap((part) => [" · ", ...part]).slice(1);
}

/** @param {string} id */
async function renderItem(id) {
  /** @type {{items: {item: string, score: number}[]}} */
  const { items } = await request("GET", `items/${encodeURIComponent(id)}/similar?limit=10`);
  if (!items.length) return [note("There is no other item to show.")];
  const best = Math.max(Number.MIN_VALUE, ...items.map(({ score }) => score));
  const rows = items.map(({ item, score }) =>
    html(
      "li",
      {},
      link("item", item),
      bar(score / best),
      html("span", {}, score > 0 ? percent(score / best) : "–"),
    ),
  );
  const scale = "Likeness, against the nearest item. A dash: alike to the clusters only.";
  return [html("ol", { class: "list" }, ...rows), note(scale)];
}

for (const kind of KINDS) {
  byId(`${kind}-form`).addEventListener("submit", (event) => {
    event.preventDefault();
    choose(kind, inputOf(`${kind}-form`).value);
  });
}
addEventListener("popstate", showLookups);
