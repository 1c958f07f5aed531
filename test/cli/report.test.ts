import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CHROMIUM, launchChromium } from "../support/browser.js";
import { cores, fleetfit } from "./support.js";

const DESKTOP = { viewport: { width: 1100, height: 900 }, colorScheme: "light" };
const PHONE = { viewport: { width: 360, height: 700 }, colorScheme: "dark" };
/** This is the width of A4 between its margins. */
const PAPER = { width: 700, height: 1000 };

const longName = (index) => `a-proposal-for-next-years-fleet-with-a-very-long-name-${index}.json`;
const sizes = [1, 2, 3, 4, 5];
const REPORTS = {
  fill: {
    flags: `-f ${longName(1)} --variant ${sizes.slice(1).map(longName).join(" ")} -w w.json --policy binpack,spread,fgd,best-fit`,
    files: {
      ...Object.fromEntries(
        sizes.map((count) => [longName(count), { nodes: [cores("n", 8, { count, costPerHour: 2 })] }]),
      ),
      "w.json": { workloads: [cores("w", 3)] },
    },
  },
  replay: {
    flags: "-f s.json -w s.json",
    files: {
      "s.json": {
        nodes: [cores("n", 2, { costPerHour: 1 })],
        workloads: ["01", "15", "29"].map((day) =>
          cores(`day-${day}`, 1, { replicas: 9, start: `2030-03-${day}T09:00:00Z`, duration: "1m" }),
        ),
      },
    },
  },
  failures: {
    flags: "-f s.json -w s.json --by rack",
    files: {
      "s.json": {
        nodes: [
          { id: "big", resources: { cpu: 99, memory: "9Gi" }, gpus: [{}], labels: { rack: "r1", disk: "ssd" } },
          { id: "small", resources: { cpu: 2, memory: "1Gi" }, gpus: [{}], labels: { rack: "r2" } },
          cores("bare", 1),
        ],
        workloads: [
          ...Array.from({ length: 20 }, (_, index) => cores(`batch-${index}`, 3)),
          { id: "cache", resources: { cpu: 1, memory: "2Gi" } },
          cores("db", 1, { require: { disk: "ssd" } }),
          cores("infer", 2, { replicas: 2, gpu: {} }),
          { id: "slip", resources: { memroy: 1 } },
        ],
      },
    },
  },
};

const written = new Map();

function addressOf(kind) {
  const { flags, files } = REPORTS[kind];
  if (!written.has(kind))
    written.set(kind, fleetfit(`simulate ${kind} ${flags} --threads 1 --report r.html`, { files }).cwd);
  return pathToFileURL(join(written.get(kind), "r.html")).href;
}

// These two run in the page.
const isDrawn = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
const overflow = () => document.documentElement.scrollWidth - innerWidth;

describe.skipIf(!CHROMIUM)("the report, in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  /** The test fails if the page has an error, or asks for anything. */
  async function open(kind, screen) {
    const page = await browser.newPage(screen);
    const heard = [];
    page.on("request", (request) => heard.push(request.url()));
    page.on("console", (message) => message.type() === "error" && heard.push(message.text()));
    page.on("pageerror", (error) => heard.push(error.message));
    await page.goto(addressOf(kind));
    onTestFinished(async () => {
      await page.close();
      expect(heard).toEqual([addressOf(kind)]);
    });
    return page;
  }

  async function openFigures(page) {
    await page.locator(".figures summary").first().click();
    await page.locator(".figures table").waitFor();
    return page.locator(".figures table").innerText();
  }

  describe.each([
    ["a desktop", DESKTOP],
    ["a phone, in the dark theme", PHONE],
  ])("on %s", (_, screen) => {
    async function expectUsable(page) {
      await expect.poll(() => page.locator("canvas").first().evaluate(isDrawn), { timeout: 30_000 }).toBe(true);
      expect(await page.evaluate(overflow)).toBeLessThanOrEqual(0);
      const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      expect(background === "rgb(255, 255, 255)").toBe(screen === DESKTOP);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(`axe.run({ resultTypes: ["violations"], preload: false })`);
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    }

    test("failures gives each workload its own reason, and what is cut opens", async () => {
      const page = await open("failures", screen);
      expect(await page.locator(".unchecked").innerText()).toContain('"bare"');
      expect(await page.locator(".warnings.other").innerText()).toContain('did you mean "memory"?');
      await page.getByText("4 more rows").click();
      expect(await page.locator(".rest").innerText()).toMatch(
        /cache[\s\S]*not enough memory[\s\S]*db[\s\S]*labels do not match/,
      );
      expect(await page.locator("main").innerText()).toMatch(/infer\s+1\s+.*GPUs in use/);
      expect(await openFigures(page)).toMatch(/r1\s+23/);
      await expectUsable(page);
    });

    test("replay draws peaks against dates, with the cost of a fixed fleet", async () => {
      const page = await open("replay", screen);
      const figures = await openFigures(page);
      expect(figures).toMatch(/2030-03-01 09:00\s+7\n/);
      // The last interval is cut short, and must not stand out for that.
      expect(new Set(figures.match(/\t[1-9].*/g))).toEqual(new Set(["\t7"]));
      expect(figures.match(/\t7/g).length).toBeGreaterThanOrEqual(3);
      expect(await page.getByRole("img", { name: "cost an hour" }).count()).toBe(1);
      await expectUsable(page);
    });

    test("fill keeps twenty long names in its legend, gives size, price and cost of work, and names its inputs", async () => {
      const page = await open("fill", screen);
      const legend = page.locator(".lines .legend label");
      expect(await legend.count()).toBe(20);
      expect(await legend.last().innerText()).toContain(`best-fit on ${longName(5)}`);
      await legend.last().click();
      const titles = ["placed", "nodes", "cores", "cost/h", "per core in use"];
      const cells = titles.map((title) => page.locator(`td[data-title="${title}"]`).first().textContent());
      expect(await Promise.all(cells)).toEqual(["2", "1", "8", "2.00", "0.3333"]);
      expect(await page.locator("dl").innerText()).toMatch(/workloads\s+w\.json[\s\S]*seeds\s+42\s+load\s+1\.3/);
      await expectUsable(page);
    });
  });

  test.each(Object.keys(REPORTS))("every chart of %s has its figures as a table", async (kind) => {
    const page = await open(kind, DESKTOP);
    for (const summary of await page.locator(".figures summary").all()) await summary.dispatchEvent("click");
    const charts = await page.locator("canvas").count();
    await expect.poll(() => page.locator(".figures table:has(td)").count(), { timeout: 30_000 }).toBe(charts);
    expect(charts).toBeGreaterThan(0);
  });

  test.each(Object.keys(REPORTS))("%s prints every chart, row and column", async (kind) => {
    const page = await open(kind, { ...DESKTOP, colorScheme: "dark" });
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    for (const canvas of await page.locator("canvas").all()) expect(await canvas.evaluate(isDrawn)).toBe(true);
    await page.emulateMedia({ media: "print" });
    await page.setViewportSize(PAPER);
    expect(await page.evaluate(overflow)).toBeLessThanOrEqual(0);
    expect(await page.locator(".rest:not([open])").count()).toBe(0);
  });
});
