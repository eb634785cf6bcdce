// The current model, the refit button, and the history of models.

import { request } from "./api.js";
import { ago, byId, counted, html, messageOf, scrolling } from "./dom.js";

/** @import {Model} from "./api.js" */
/**
 * @typedef {object} Refit
 * @property {number} id
 * @property {"queued" | "running" | "succeeded" | "failed"} status
 * @property {string | null} stage
 * @property {number} seconds
 * @property {string | null} error
 */

const PROGRESS_MILLISECONDS = 250;
const COLUMNS = ["Model", "State", "Fitted", "Method", "Clusters", "Levels", "Took"];

/** What the table was built from. It is rebuilt only on a change, which would drop the focus. */
let listed = "";

/**
 * @param {Model[]} models
 * @param {() => Promise<void>} refresh
 */
export function showModels(models, refresh) {
  const current = models.find((model) => model.current);
  byId("model-name").textContent = current ? `Model ${current.id}` : "No model yet";
  byId("model-age").textContent = current
    ? `${counted(current.clusters.length, "cluster")}, fitted ${ago(current.created_at)}`
    : "Answers come from plain counts.";

  const state = JSON.stringify(models.map(({ id, current, pinned }) => [id, current, pinned]));
  if (state === listed) return;
  listed = state;
  const head = html("tr", {}, ...COLUMNS.map((name) => html("th", { scope: "col" }, name)));
  const rows = models.map((model) => historyRow(model, refresh));
  const table = html(
    "table",
    { class: "rows" },
    html("thead", {}, head),
    html("tbody", {}, ...rows),
  );
  byId("history").replaceChildren(scrolling("Models", table));
}

/**
 * @param {Model} model
 * @param {() => Promise<void>} refresh
 */
function historyRow(model, refresh) {
  const cells = [
    new Date(model.created_at).toLocaleString("en", { dateStyle: "medium", timeStyle: "medium" }),
    `${model.method}, ${model.warm ? "warm" : "fresh"}`,
    String(model.clusters.length),
    String(model.levels.length),
    `${model.seconds.toFixed(2)} s`,
  ];
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, String(model.id)),
    html("td", {}, ...controls(model, refresh)),
    ...cells.map((text) => html("td", {}, text)),
  );
}

/**
 * @param {Model} model
 * @param {() => Promise<void>} refresh
 */
function controls({ id, current, pinned }, refresh) {
  /** @type {(text: string, method: "POST" | "DELETE", path: string) => HTMLElement} */
  const action = (text, method, path) => {
    const button = html("button", { class: "quiet", "aria-label": `${text} model ${id}` }, text);
    button.addEventListener("click", async () => {
      const sent = request(method, `admin/models/${path}`);
      byId("history-problem").textContent = await sent.then(() => "", messageOf);
      await refresh();
      byId("history-heading").focus();
    });
    return button;
  };
  if (!current) return [action("Activate", "POST", `${id}/activate`)];
  const badge = html("span", { class: "badge" }, pinned ? "serving, pinned" : "serving");
  return pinned ? [badge, " ", action("Unpin", "DELETE", "pin")] : [badge];
}

/** Requests a refit and follows it to its end. */
export async function refit() {
  const [button, progress, status] = [byId("refit"), byId("refit-progress"), byId("refit-status")];
  if (!progress.hidden) return;
  // Not `disabled`, which would take the focus away.
  button.ariaDisabled = "true";
  progress.hidden = false;
  try {
    /** @type {Refit} */
    let refit = await request("POST", "admin/refits");
    while (refit.status === "queued" || refit.status === "running") {
      status.textContent = refit.status === "queued" ? "Queued" : `Running: ${refit.stage ?? "…"}`;
      await new Promise((resolve) => setTimeout(resolve, PROGRESS_MILLISECONDS));
      refit = await request("GET", `admin/refits/${refit.id}`);
    }
    status.textContent =
      refit.status === "failed"
        ? `Failed: ${refit.error}`
        : `Done in ${refit.seconds.toFixed(2)} s`;
  } catch (error) {
    status.textContent = `Failed: ${messageOf(error)}`;
  }
  button.ariaDisabled = null;
  progress.hidden = true;
}
