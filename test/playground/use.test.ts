// The page keeps a user's work, says when an answer is old, and lets things be found.
import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { cores } from "../cli/support.js";
import { CHROMIUM } from "../support/browser.js";
import {
  choose,
  downloaded,
  drop,
  eventually,
  expectOnScreen,
  expectUsable,
  figure,
  list,
  mapImage,
  open,
  press,
  retype,
  roleOf,
  SCREENS,
  servePlayground,
  showFile,
  until,
  verdict,
} from "./support.js";

const EDIT = "workloads: [{ id: mine, replicas: 5 }]";
const FIVE = /^Placed 5 replicas/;

describe.skipIf(!CHROMIUM)("using the playground", () => {
  servePlayground();

  describe.each(SCREENS)("on %s", (_, screen) => {
    test("an edit outlasts a reload, another preset and a file of the same name, and can be downloaded", async () => {
      const page = await open(screen);
      await retype(page, "workloads.yaml", EDIT);
      await page.reload();
      await verdict(page).toMatch(FIVE);

      await page.getByLabel("Preset").selectOption("Training gangs");
      await eventually(figure(page, "Nodes")).toBe("7");
      await page.reload();
      await press(page, "Undo");
      await verdict(page).toMatch(FIVE);
      await press(page, "Redo");
      await eventually(figure(page, "Nodes")).toBe("7");
      await press(page, "Undo");

      await choose(page, { "workloads.yaml": "workloads: [{ id: other }]" });
      await verdict(page).toMatch(/^Placed 1 replica/);
      await press(page, "Undo");
      expect(await downloaded(page, "Download workloads.yaml")).toBe(EDIT);
      await expectUsable(page);
    });

    test("a broken file stays when another is opened, and once mended is not joined to the preset's fleet", async () => {
      const page = await open(screen);
      await drop(page, "mine.yaml", "nodes: [{ id: n");
      await eventually(list(page, "Problems")).toContain("mine.yaml, line 1");
      await choose(page, { "jobs.yaml": EDIT });
      expect(await (await showFile(page, "mine.yaml")).innerText()).toBe("nodes: [{ id: n");
      expect(await page.getByRole("alert").innerText()).toContain("This plan is out of date. mine.yaml");
      expect(await page.locator(".stale").count()).toBe(1);
      await expectUsable(page);

      await retype(page, "mine.yaml", "nodes: [{ id: n }]");
      await eventually(figure(page, "Nodes")).toBe("1");
      await roleOf(page, "fleet.yaml").toBe("unused");
      await until(() => page.locator(".stale").count()).toBe(0);
    });

    test("a link carries the files, the settings and the outages", async () => {
      const page = await open(screen);
      await retype(page, "workloads.yaml", EDIT);
      await page.getByLabel("Policy").selectOption("spread");
      await press(page, "What if", "tab");
      await press(page, "Fail zone east");
      await press(page, "Share link");
      const href = await page.getByLabel("This link holds").inputValue();
      await expectUsable(page);

      const other = await open(screen, href);
      await verdict(other).toMatch(/^After 1 outage/);
      expect(await other.getByLabel("Policy").inputValue()).toBe("spread");
      expect(await downloaded(other, "Download workloads.yaml")).toBe(EDIT);

      await other.goto(href.slice(0, -20));
      await eventually(other.getByRole("alert")).toContain("damaged");
      await choose(other, { "long.yaml": `workloads: []\n# ${randomBytes(9000).toString("base64")}` });
      await press(other, "Share link");
      await eventually(other.getByRole("alert")).toContain("too large for a link");
    });

    test("an old answer is dimmed at once, a race waits to be asked for, and a long job can be ended", async () => {
      const page = await open(screen);
      const threads = () => until(() => page.workers().length);
      // From here on, a new thread has a script that never answers.
      await page.route("**/worker.js", (route) =>
        route.fulfill({ contentType: "text/javascript", body: "onmessage = () => {};" }),
      );
      await press(page, "Wasm vs JS", "tab");
      await press(page, "Race");
      await threads().toBe(2);
      await expectUsable(page);
      await press(page, "Cancel");
      await threads().toBe(1);

      await press(page, "Race");
      await threads().toBe(2);
      const wasDimmed = await page.evaluateHandle(() => {
        const answers = document.querySelector(".answers");
        const seen = { verdict: "" };
        new MutationObserver(() => {
          if (answers.matches(".stale")) seen.verdict ||= answers.querySelector(".verdict").textContent;
        }).observe(answers, { attributes: true });
        return seen;
      });
      await retype(page, "workloads.yaml", EDIT);
      await verdict(page).toMatch(FIVE);
      expect((await wasDimmed.jsonValue()).verdict).toMatch(/^Placed 57/);
      await threads().toBe(1);
    });

    test("nodes and workloads can be found, and all the nodes of a workload shown", async () => {
      const page = await open(screen);
      await page.getByRole("searchbox").fill("L4-E-2");
      await press(page, "l4-e-2");
      await expectOnScreen(page.getByRole("heading", { name: "l4-e-2" }));
      await expectUsable(page);

      await page.getByRole("searchbox").fill("postg");
      await eventually(list(page, "Workloads")).toMatch(/^postgres\s+3 replicas$/);
      await press(page, "postgres 3 replicas");
      await eventually(list(page, "Legend")).toContain("chosen");
      const one = await mapImage(page);
      await press(page, "All 3 nodes");
      await eventually(list(page, "Where it runs")).toMatch(/^(postgres #\d\s+cpu-[cf]-\d\s*){3}$/);
      expect(await mapImage(page)).not.toBe(one);
      await expectUsable(page);
    });

    test("what a click on the map does is on the screen", async () => {
      const page = await open(screen);
      await choose(page, { "all.json": { nodes: [cores("n", 8, { count: 2 })], workloads: [cores("web", 4)] } });
      const click = () => page.getByRole("application").click({ position: { x: 40, y: 50 } });
      await click();
      await expectOnScreen(page.getByRole("heading", { name: "n-0" }));
      await press(page, "What if", "tab");
      await click();
      await expectOnScreen(page.getByRole("heading", { name: "node n-0 failed" }));
      await expectUsable(page);
    });

    test("the keyboard reaches a rack and a zone on the map", async () => {
      const page = await open(screen);
      await press(page, "What if", "tab");
      for (const [key, group] of [
        ["r", "rack a in zone east"],
        ["z", "zone east"],
      ]) {
        await page.getByRole("application").press(key);
        await eventually(page.getByRole("status")).toContain(group);
        await page.keyboard.press("Enter");
        await page.getByRole("region", { name: `${group} failed`, exact: true }).waitFor();
      }
      await expectUsable(page);
    });
  });

  test("the keyboard keeps its place after the last undo, and goes on from what a list has opened", async () => {
    const page = await open();
    const focused = () => until(() => page.evaluate("document.activeElement.textContent"));
    await choose(page, { "jobs.yaml": EDIT });
    await page.getByRole("button", { name: "Undo" }).press("Enter");
    await verdict(page).toMatch(/^Placed 57/);
    await focused().toBe("Undo");
    await press(page, "What if", "tab");
    await page.getByRole("button", { name: "Show 2 more" }).press("Enter");
    await focused().toBe("Fail rack e in zone west");
  });

  test("prints in the light theme, with nothing cut off by the paper or by a scroller", async () => {
    const page = await open({ viewport: { width: 1440, height: 600 }, colorScheme: "dark" });
    await press(page, /^evaluation/);
    await eventually(list(page, "Legend")).toContain("GPUs in use");
    const dark = await mapImage(page);
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    await until(async () => (await mapImage(page)) === dark).toBe(false);
    expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(255, 255, 255)");
    await page.emulateMedia({ media: "print" });
    await page.setViewportSize({ width: 780, height: 600 });
    const hidden = (element) => element.scrollHeight - element.clientHeight + element.scrollWidth - element.clientWidth;
    for (const part of ["body", ".results", "aside"]) await until(() => page.locator(part).evaluate(hidden)).toBe(0);
    expect(await page.getByRole("button", { name: "Share link" }).isVisible()).toBe(false);
  });

  test("says so when the files are too large to keep, and names a file that is not text", async () => {
    const page = await open();
    await choose(page, { "long.yaml": `workloads: []\n${`#${"x".repeat(99)}\n`.repeat(60_000)}` });
    await eventually(page.getByRole("alert")).toContain("a reload would lose your edits");
    await press(page, "Undo");
    await drop(page, "photo.png", "\0\x01");
    await eventually(list(page, "Problems")).toContain("binary");
    await press(page, "Close photo.png");
    await until(() => page.getByRole("alert").count()).toBe(0);
  });
});
