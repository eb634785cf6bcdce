// The dashboard in Chromium, against real services. Screenshots go to target/dashboard.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { chromium } from "playwright-core";
import { serve, target } from "./service.js";

const KEYS = { KITH_API_KEY: "api-key-for-this-test", KITH_ADMIN_KEY: "admin-key-for-this-test" };
const WIDE = { width: 1280, height: 900 };
const NARROW = { width: 360, height: 740 };

const executablePath = process.env.PATH.split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find(existsSync);
assert.ok(executablePath, "chromium is not on PATH");
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/** Runs `story` on a new page, and fails on a script error, a refusal by the policy, or a request elsewhere. */
async function visit(url, story, options = {}) {
  const page = await browser.newPage({ viewport: WIDE, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    const isFault = message.type() === "error" && !message.text().startsWith("Failed to load");
    if (isFault) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  try {
    await page.goto(url);
    await story(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const listed = (page, id) => page.locator(`#${id} li .id:not(.note *)`).allTextContents();
const capture = (page, name) =>
  page.screenshot({ path: join(target, "dashboard", `${name}.png`), fullPage: true });
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

async function drawn(page) {
  for (const part of ["#map .level", "#links .ties", "#calibration circle", "#quality .bar"]) {
    await sees(page, part);
  }
  await sees(page, "#sufficiency", "of users are settled in a cluster");
  await sees(page, "#user li");
  await sees(page, "#item li");
}

/** Presses Tab until the control with this name has the focus. */
async function tabTo(page, role, name) {
  const control = page.getByRole(role, { name, exact: true });
  await control.waitFor();
  for (let presses = 0; presses < 200; presses++) {
    await page.keyboard.press("Tab");
    if (await control.evaluate((element) => element === document.activeElement)) return;
  }
  assert.fail(`the keyboard does not reach ${name}`);
}

async function enter(page, name, text) {
  await page.getByLabel(name).fill(text);
  await page.keyboard.press("Enter");
}

describe("the demo", () => {
  let service;
  before(async () => {
    service = await serve(["--demo", "--refit-every", "off"]);
  });
  after(() => service.stop());

  test("shows every picture, and what friends do for a newcomer", () =>
    visit(`${service.url}/#item=trail-maps`, async (page) => {
      await drawn(page);
      await sees(page, "#user", "from their friends alone");
      await sees(page, "#user li", /friends? liked it/);
      const strangers = await page.locator("#user > .note .id").allTextContents();
      const own = (await listed(page, "user")).filter((item) => !strangers.includes(item));
      assert.ok(own.length >= 3, `only ${own} differ from a stranger's list`);
      assert.equal(await page.locator(".problem:not(:empty)").count(), 0);
      await capture(page, "wide");
    }));

  test("fits a narrow screen", () =>
    visit(
      service.url,
      async (page) => {
        await drawn(page);
        await capture(page, "narrow");
        assert.equal(await overflows(page), false);
      },
      { viewport: NARROW, colorScheme: "dark" },
    ));

  test("looks up, refits, activates and unpins by keyboard alone", () =>
    visit(service.url, async (page) => {
      await drawn(page);
      await tabTo(page, "button", "Refit now");
      await page.keyboard.press("Enter");
      await sees(page, "#refit-status", "Done in");
      await sees(page, "#model-name", "Model 2");
      await tabTo(page, "textbox", "User id");
      await page.keyboard.type("nobody\n");
      await sees(page, "#user", "No such user");
      await tabTo(page, "button", "Activate model 1");
      await page.keyboard.press("Enter");
      await sees(page, "#model-name", "Model 1");
      await tabTo(page, "button", "Unpin model 1");
      await page.keyboard.press("Enter");
      await sees(page, "#history .badge", /^serving$/);
    }));
});

describe("a new service with keys", () => {
  let folder;
  let service;
  before(async () => {
    folder = await mkdtemp(join(tmpdir(), "kith-dashboard-"));
    // Under root, Postgres runs as another user, who must reach the folder.
    await chmod(folder, 0o755);
    service = await serve(["--data-dir", join(folder, "data"), "--refit-every", "off"], KEYS);
  });
  after(async () => {
    await service.stop();
    await rm(folder, { recursive: true });
  });

  test("takes only the admin key, and then says how to send data", () =>
    visit(service.url, async (page) => {
      for (const wrong of ["a-key-that-is-wrong", KEYS.KITH_API_KEY]) {
        const refused = page.waitForResponse(/admin\/models/);
        await enter(page, "Admin key", wrong);
        await refused;
        await sees(page, "#refusal", /key/);
        assert.equal(await page.locator("#service").isVisible(), false);
      }
      await enter(page, "Admin key", KEYS.KITH_ADMIN_KEY);
      await sees(page, "#welcome", `curl ${service.url}/v1/ratings`);
      assert.ok(!(await page.content()).includes(KEYS.KITH_ADMIN_KEY));
      await capture(page, "empty");
      await page.getByRole("button", { name: "Forget the key" }).click();
      await page.reload();
      await sees(page, "#unlock");
    }));

  test("keeps odd ids as text, under either method", async () => {
    const user = "<script>throw 1</script>";
    const items = ['<img src=x onerror="throw 2">', "a/b?c#d%20 &+é", "w".repeat(256)];
    await service.post(
      "ratings",
      items.map((item) => ({ user: "other", item, liked: true })),
    );
    await service.post("friendships", { user, friend: "other" });
    await visit(
      service.url,
      async (page) => {
        await enter(page, "Admin key", KEYS.KITH_ADMIN_KEY);
        for (const [position, method] of ["paper", "auto"].entries()) {
          await service.post("admin/refits?wait=true", { method });
          await sees(page, "#model-name", `Model ${position + 1}`);
          await enter(page, "User id", user);
          await sees(page, "#user", "0 ratings and 1 friend.");
          assert.deepEqual((await listed(page, "user")).sort(), items);
          await page.locator("#user li").getByRole("button", { name: items[1] }).click();
          await page.locator("#item li", { hasText: items[1] }).waitFor({ state: "detached" });
          await sees(page, "#item li", items[0]);
          await sees(page, "#map th", items[0]);
          await sees(page, "#sufficiency", "settled");
          assert.equal(
            await page.locator("main :is(script, img, .problem:not(:empty))").count(),
            0,
          );
          assert.doesNotMatch(await page.locator("main").innerText(), /NaN|undefined|null/);
          assert.equal(await overflows(page), false);
        }
      },
      { viewport: NARROW },
    );
  });

  test("says so when the service has gone", () =>
    visit(service.url, async (page) => {
      await enter(page, "Admin key", KEYS.KITH_ADMIN_KEY);
      await sees(page, "#counts");
      await service.stop();
      await sees(page, "#outage", "cannot be reached");
    }));
});
