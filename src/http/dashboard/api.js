// Requests to the service, and the parts of its answers that the dashboard reads.

/** @typedef {{users: number, items: number, ratings: number, friendships: number}} Stats */
/**
 * @typedef {object} Model
 * @property {number} id
 * @property {string} method
 * @property {{size: number}[]} clusters
 * @property {number[]} levels
 * @property {number} alpha
 * @property {number} beta
 * @property {number[][]} links
 * @property {import("./quality.js").Report | null} report
 * @property {boolean} warm
 * @property {string} created_at
 * @property {number} seconds
 * @property {boolean} current
 * @property {boolean} pinned
 */

const KEY = "kith-admin-key";

export const key = {
  get: () => sessionStorage.getItem(KEY),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

/** An error that the service answered with. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * @template Answer
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} path Below /v1, which is found relative to the page so that a proxy may move both.
 * @param {object} [body]
 * @returns {Promise<Answer>}
 */
export async function request(method, path, body) {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  if (key.get()) headers.set("Authorization", `Bearer ${key.get()}`);
  const sent = fetch(`v1/${path}`, { method, headers, body: body ? JSON.stringify(body) : null });
  const response = await sent.catch((cause) => {
    throw new Error("The service cannot be reached.", { cause });
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = isJson ? await response.json() : null;
  if (response.ok) return answer;
  throw new Problem(response.status, answer?.detail ?? `The answer was ${response.status}.`);
}
