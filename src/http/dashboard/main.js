// Polls the service, and decides which parts of the page show and when they are redrawn.

import { key, Problem, request } from "./api.js";
import { renderLinks, renderMap } from "./clusters.js";
import { byId, count, html, inputOf, messageOf, show } from "./dom.js";
import { showLookups, suggestDemoUser } from "./lookup.js";
import { refit, showModels } from "./models.js";
import { renderCalibration, renderQuality } from "./quality.js";
import { renderSufficiency } from "./sufficiency.js";

/** @import {Model, Stats} from "./api.js" */

const POLL_MILLISECONDS = 2000;

/** The id of the model that the pictures show; null for none, undefined when they are stale. */
let drawn = /** @type {number | null | undefined} */ (undefined);

async function refresh() {
  try {
    /** @type {[Stats, {models: Model[]}]} */
    const [stats, { models }] = await Promise.all([
      request("GET", "stats"),
      request("GET", "admin/models"),
    ]);
    const current = models.find((model) => model.current);
    showService(stats, current !== undefined);
    showModels(models, refresh);
    await draw(current?.id ?? null);
    byId("outage").textContent = "";
  } catch (error) {
    drawn = undefined;
    const isLocked = error instanceof Problem && [401, 403].includes(error.status);
    if (isLocked) askForKey(key.get() ? error.message : "");
    byId("outage").textContent = isLocked ? "" : messageOf(error);
  }
}

/** @param {string} refusal */
function askForKey(refusal) {
  key.forget();
  byId("service").hidden = byId("forget-key").hidden = true;
  byId("unlock").hidden = false;
  byId("refusal").textContent = refusal;
  inputOf("unlock").focus();
}

/**
 * @param {Stats} stats
 * @param {boolean} hasModel
 */
function showService(stats, hasModel) {
  byId("unlock").hidden = true;
  byId("service").hidden = false;
  byId("forget-key").hidden = !key.get();
  byId("welcome").hidden = stats.ratings > 0;
  byId("lookups").hidden = stats.items === 0;
  byId("pictures").hidden = !hasModel;
  showCounts(stats);
}

/** @param {number | null} id */
async function draw(id) {
  if (drawn === id) return;
  drawn = id;
  // This route answers once the replica serves the model, so all that follows is of one model.
  /** @type {Model | null} */
  const current = id === null ? null : await request("GET", "admin/models/current");
  showFirstRequests();
  showLookups();
  suggestDemoUser();
  if (!current) return;
  show("map", () => renderMap(current));
  show("links", () => renderLinks(current));
  show("calibration", () => renderCalibration(current));
  show("quality", () => renderQuality(current));
  show("sufficiency", renderSufficiency);
}

/** @param {Stats} stats */
function showCounts({ users, items, ratings, friendships }) {
  const tiles = Object.entries({ users, items, ratings, friendships }).map(([name, number]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, count(number))),
  );
  byId("counts").replaceChildren(...tiles);
}

function showFirstRequests() {
  const base = new URL(".", location.href).href;
  const authorization = key.get() ? ' -H "Authorization: Bearer $KITH_API_KEY"' : "";
  /** @type {(route: string, row: object) => string} */
  const curl = (route, row) =>
    `curl ${base}v1/${route}${authorization} \\\n  --json '${JSON.stringify(row)}'\n`;
  byId("first-requests").textContent = [
    curl("ratings", { user: "u1", item: "trail-maps", liked: true }),
    curl("friendships", { user: "u1", friend: "u2" }),
    `kith import ratings ratings.csv --url ${base}`,
  ].join("\n");
}

async function poll() {
  if (!document.hidden && byId("unlock").hidden) await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  key.set(inputOf("unlock").value);
  inputOf("unlock").value = "";
  refresh();
});
byId("forget-key").addEventListener("click", () => askForKey(""));
byId("refit").addEventListener("click", () => refit().then(refresh));
poll();
