// A model's hold-out report: its calibration curve, and its figures beside the baselines'.

import { bar, count, html, note, percent, smallPercent, svg } from "./dom.js";

/** @import {Model} from "./api.js" */
/** @typedef {{log_loss: number | null, ndcg: number | null}} Scores */
/**
 * @typedef {object} Quality
 * @property {Scores} warm
 * @property {Scores} cold
 * @property {number | null} calibration_error
 * @property {{predicted: number, observed: number}[]} calibration_curve
 */
/**
 * @typedef {object} Report
 * @property {number} held_out
 * @property {Quality} model
 * @property {Quality | null} without_graph
 * @property {Quality} item_average
 * @property {Quality} most_liked
 * @property {string[]} notes
 */

const NO_REPORT = "This method holds no ratings out, so it has no report.";
const PLOT = { left: 44, top: 8, side: 210 };

/** @type {Record<string, (quality: Quality) => number | null>} */
const MEASURES = {
  "Lists: NDCG@10": ({ warm }) => warm.ndcg,
  "Lists for users without ratings": ({ cold }) => cold.ndcg,
  "Log-loss, lower is better": ({ warm }) => warm.log_loss,
};

/** @param {Model} model */
export function renderQuality({ report }) {
  if (!report) return [note(NO_REPORT)];
  const methods = Object.entries({
    "This model": report.model,
    "Without friends": report.without_graph,
    "Most liked": report.most_liked,
    "Item average": report.item_average,
  });
  const groups = Object.entries(MEASURES).flatMap(([title, measure]) => {
    const figures = methods.flatMap(([name, quality]) => {
      const value = quality && measure(quality);
      return value === null ? [] : [{ name, value, kind: quality === report.model ? "" : "muted" }];
    });
    const most = Math.max(Number.MIN_VALUE, ...figures.map(({ value }) => value));
    const rows = figures.map(({ name, value, kind }) =>
      html("li", {}, name, bar(value / most, kind), html("span", {}, value.toFixed(3))),
    );
    return rows.length
      ? [html("h3", {}, title), html("ul", { class: "list compact" }, ...rows)]
      : [];
  });
  return [...groups, note(report.notes.join(" "))];
}

/** @param {Model} model */
export function renderCalibration({ report }) {
  if (!report) return [note(NO_REPORT)];
  const { calibration_curve: curve, calibration_error: error } = report.model;
  if (error === null || !curve.length) return [note("The data cannot tell this yet.")];
  const { left, top, side } = PLOT;
  const x = (/** @type {number} */ share) => left + share * side;
  const y = (/** @type {number} */ share) => top + (1 - share) * side;
  /** @type {(x: number, y: number, anchor: string, text: string) => SVGElement} */
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    svg("path", { class: "rule", d: `M${left} ${y(share)}h${side}M${x(share)} ${top}v${side}` }),
    label(left - 4, y(share) + 3, "end", percent(share)),
    label(x(share), y(0) + 13, "middle", percent(share)),
  ]);
  const dots = curve.map(({ predicted, observed }) => {
    const title = svg("title", {}, `${percent(predicted)} predicted, ${percent(observed)} liked`);
    return svg("circle", { cx: x(predicted), cy: y(observed), r: 3 }, title);
  });
  const plot = svg(
    "svg",
    { class: "plot", viewBox: "0 0 280 250", role: "img", "aria-label": "Calibration curve" },
    ...grid,
    label(x(0.5), y(0) + 28, "middle", "predicted"),
    svg("g", { transform: "rotate(-90)" }, label(-y(0.5), 9, "middle", "liked")),
    svg("path", { class: "ideal", d: `M${x(0)} ${y(0)}L${x(1)} ${y(1)}` }),
    svg("polyline", { points: curve.map((at) => [x(at.predicted), y(at.observed)]).join(" ") }),
    ...dots,
  );
  const held = count(report.held_out);
  return [note(`Off by ${smallPercent(error)} on average, over ${held} held-out ratings.`), plot];
}
