// Two pictures of the clusters: what each likes, and who is friends with whom.

import { request } from "./api.js";
import { count, counted, html, note, percent, scrolling, smallPercent } from "./dom.js";
import { link, suggest } from "./lookup.js";

/** @import {Model} from "./api.js" */
/** @typedef {{item: string, preferences: number[]}} Column */

const MAPPED_ITEMS = 56;

/**
 * The clusters that have users, largest first.
 * @param {Model} model
 */
const occupied = (model) =>
  model.clusters
    .map(({ size }, number) => ({ size, number }))
    .filter(({ size }) => size > 0)
    .sort((a, b) => b.size - a.size);

/** @type {(kind: string, share: number, label: string) => HTMLElement} */
const cell = (kind, share, label) =>
  html("td", { class: kind, "--share": share, title: label, "aria-label": label });

/** @param {Model} model */
export async function renderMap(model) {
  /** @type {{items: Column[]}} */
  const { items } = await request("GET", `admin/models/current/map?limit=${MAPPED_ITEMS}`);
  const clusters = occupied(model);
  const columns = groupedByFans(items, clusters);
  suggest("item", columns[0]?.item);
  const heads = columns.map(({ item }) => {
    // The lookup takes any id by keyboard, without a stop at each of these.
    const name = Object.assign(link("item", item), { tabIndex: -1 });
    return html("th", { scope: "col" }, name);
  });
  const rows = clusters.map(({ number, size }) =>
    html(
      "tr",
      {},
      html(
        "th",
        { scope: "row" },
        `Cluster ${number} · `,
        html("small", {}, counted(size, "user")),
      ),
      ...columns.map(({ item, preferences }) =>
        cell("level", preferences[number], `${item}: ${percent(preferences[number])}`),
      ),
    ),
  );
  const table = html("table", { class: "heat map" }, ...rows, html("tr", {}, html("td"), ...heads));
  const scale = html("span", { class: "scale" }, "0%", html("span"), "100%");
  return [
    note("Each cluster's probability of a like, for the most rated items.", scale),
    scrolling("Levels by cluster and item", table),
  ];
}

/**
 * Puts each item beside the others that the same cluster likes best, so that tastes show as blocks.
 * Items on which the clusters agree come last.
 * @param {Column[]} items
 * @param {{number: number}[]} clusters
 */
function groupedByFans(items, clusters) {
  const AGREEMENT = 0.25;
  const placed = items.map((column) => {
    const levels = clusters.map(({ number }) => column.preferences[number]);
    const highest = Math.max(...levels);
    const isAgreed = highest - Math.min(...levels) < AGREEMENT;
    return { column, highest, fans: isAgreed ? levels.length : levels.indexOf(highest) };
  });
  return placed
    .sort((a, b) => a.fans - b.fans || b.highest - a.highest)
    .map(({ column }) => column);
}

/** @param {Model} model */
export function renderLinks(model) {
  if (!model.links.flat().some(Boolean)) return [note("This model has seen no friendships.")];
  const clusters = occupied(model);
  const grid = clusters.map((a) =>
    clusters.map((b) => {
      const links = model.links[a.number][b.number];
      const pairs = a === b ? (a.size * (a.size - 1)) / 2 : a.size * b.size;
      const label = `${a.number} and ${b.number}: ${counted(links, "friendship")}`;
      return { density: links / Math.max(pairs, 1), label };
    }),
  );
  const densest = Math.max(...grid.flat().map(({ density }) => density));
  /** @type {(scope: string, number: number) => HTMLElement} */
  const head = (scope, number) => html("th", { scope }, count(number));
  const rows = grid.map((row, position) =>
    html(
      "tr",
      {},
      head("row", clusters[position].number),
      // The square root keeps the thin ties between clusters visible.
      ...row.map(({ density, label }) => cell("ties", Math.sqrt(density / densest), label)),
    ),
  );
  const heads = html("tr", {}, html("td"), ...clusters.map(({ number }) => head("col", number)));
  const table = html("table", { class: "heat square", "--rows": rows.length }, ...rows, heads);
  return [
    note(
      `${smallPercent(model.alpha)} of the pairs within a cluster are friends, and `,
      `${smallPercent(model.beta)} of the others.`,
    ),
    scrolling("Friendships by pair of clusters", table),
  ];
}
