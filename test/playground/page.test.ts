// The built playground, used as a person would.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { POLICY_NAMES } from "../../sdk/model/types.js";
import { fleetfit } from "../cli/support.js";
import { CHROMIUM } from "../support/browser.js";
import { drop, eventually, figure, list, mapImage, open, press, retype, servePlayground } from "./support.js";

describe.skipIf(!CHROMIUM)("the playground", () => {
  servePlayground();

  test("plans on Wasm, and downloads the plan that the command gives", async () => {
    const page = await open();
    await eventually(figure(page, "Planned on Wasm")).toMatch(/ms$/);
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download plan")]);
    const files = ["fleet", "workloads"].map((kind) => `--${kind} examples/playground/presets/${kind}.yaml`).join(" ");
    const downloaded = JSON.parse(readFileSync(await download.path(), "utf8"));
    expect(downloaded).toEqual(fleetfit(`place ${files} --json`).json());
  });

  test("loads each small preset", async () => {
    const page = await open();
    for (const [preset, nodes] of [
      ["Training gangs", /^7$/],
      ["Kubernetes dump", /^3$/],
      ["Live video on spot", /new/],
    ]) {
      await page.getByLabel("Preset").selectOption(preset);
      await eventually(figure(page, "Nodes")).toMatch(nodes);
    }
  });

  test("says why a replica landed, and why another did not, with the fixes", async () => {
    const page = await open();
    const plain = await mapImage(page);
    await press(page, /^evaluation/);
    await eventually(list(page, "Refused")).toMatch(/taint not tolerated\s+4 nodes/);
    await eventually(list(page, "What would make all of it fit")).toContain("lower gpu.count to");
    await eventually(list(page, "Legend")).toContain("GPUs in use");
    expect(await mapImage(page)).not.toBe(plain);

    await press(page, /^pretrain/);
    await eventually(page.locator(".why")).toContain("On h100-a-0");
    await page.getByRole("slider").press("ArrowRight");
    await eventually(page.locator(".why")).toContain("On h100-a-1");
  });

  test("shows errors at their line, keeps the last plan, and follows a repair", async () => {
    const page = await open();
    await retype(page, "workloads.yaml", "workloads:\n  - id: a\n    replica: 2\n");
    await eventually(list(page, "Problems")).toMatch(/workloads.yaml, line 3\s+.*replicas/);
    await eventually(page.locator(".cm-lintRange-error")).toBe("replica: 2");
    expect(await figure(page, "Placed").innerText()).toBe("57");
    expect(await page.getByRole("button", { name: "Download plan" }).isDisabled()).toBe(true);

    await retype(page, "workloads.yaml", "workloads:\n  - id: a\n    replicas: 2\n");
    await eventually(figure(page, "Placed")).toBe("2");
    // Only the solver finds this one.
    await retype(page, "fleet.yaml", "nodes: [{ id: n }]\nrunning:\n  - id: b\n    at: [{ node: m }]\n");
    await eventually(list(page, "Problems")).toContain("fleet.yaml, line 4");
  });

  test("keeps names as text", async () => {
    const page = await open();
    const name = "<img src=x onerror=alert(1)>";
    const nodes = [{ id: name, labels: { zone: name, rack: "__proto__" } }];
    await drop(page, `${name}.json`, JSON.stringify({ nodes, workloads: [{ id: name }] }));
    await eventually(figure(page, "Nodes")).toBe("1");
    await press(page, `${name} 1 replica`);
    await eventually(page.locator(".why")).toContain(`On ${name}`);
    await press(page, "What if", "tab");
    await press(page, `Fail zone ${name}`);
    await eventually(list(page, "Stranded")).toContain(name);
    expect(await page.locator("img[src]").count()).toBe(0);
  });

  test("fails a node with a click, drains a zone, and undoes both", async () => {
    const page = await open();
    await press(page, "What if", "tab");
    const whole = await mapImage(page);
    await page.getByRole("application").click({ position: { x: 60, y: 70 } });
    const failed = page.getByRole("region", { name: "node h100-a-0 failed" });
    await eventually(failed).toMatch(/3 stranded[\s\S]*pretrain\s+pinned/);

    await page.getByRole("button", { name: "Drain", exact: true }).click();
    await press(page, "Drain zone west");
    await eventually(page.getByRole("region", { name: "zone west partly drained" })).toMatch(
      /finetune #\d\s+h100-d-\d → h100-a-\d/,
    );
    await eventually(list(page, "Cannot move")).toMatch(/chat[\s\S]*Refused: .*cordoned \(\d+/);
    await press(page, "Restore zone west");
    await failed.getByRole("button", { name: "Restore" }).click();
    await expect.poll(async () => (await mapImage(page)) === whole, { timeout: 30_000 }).toBe(true);
  });

  test("compares every policy, and races the engines", async () => {
    const page = await open();
    await press(page, "Policies", "tab");
    await page.getByRole("img", { name: /each policy/ }).waitFor();
    expect((await page.getByRole("rowheader").allInnerTexts()).sort()).toEqual([...POLICY_NAMES].sort());
    await press(page, "Wasm vs JS", "tab");
    await press(page, "Race");
    for (const name of ["100,000 busy nodes", "your files"])
      await eventually(page.getByRole("region", { name })).toMatch(
        /Wasm\s+\S+ ms\s+JS\s+\S+ ms\s+✓ The plans are identical/,
      );
  });

  test("works by keyboard", async () => {
    const page = await open();
    const type = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.getByRole("tab", { name: "Where and why" }).focus();
    await type("Tab", "ArrowRight", "ArrowRight", "ArrowDown");
    await eventually(page.getByRole("status")).toContain("l4-b-1");
    await type("Enter");
    await eventually(page.getByRole("region", { name: "Node" })).toContain("4 × L4");
    await type("Shift+Tab", "ArrowRight");
    await page.getByRole("heading", { name: "Take something away" }).waitFor();
    await type("Tab", "ArrowRight", "Enter");
    await page.getByRole("region", { name: "node h100-a-0 failed" }).waitFor();
  });

  test("follows the system's theme, and fits a narrow window", async () => {
    const page = await open({ colorScheme: "dark", viewport: { width: 360, height: 740 } });
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    expect(await background()).toBe("rgb(18, 22, 28)");
    const dark = await mapImage(page);
    await press(page, "Dark theme");
    expect(await background()).toBe("rgb(255, 255, 255)");
    expect(await mapImage(page)).not.toBe(dark);
    for (const view of ["What if", "Waves", "Savings", "Policies", "Where and why"]) {
      await press(page, view, "tab");
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    }
  });

  test("draws and explains 100,000 nodes with no element for any of them", async () => {
    const page = await open();
    await page.getByLabel("Preset").selectOption("100,000 nodes");
    await eventually(figure(page, "Nodes")).toBe("100,000");
    await press(page, /^warehouse/);
    await eventually(list(page, "Refused")).toMatch(/labels do not match\s+25,000 nodes/);
    await page.getByRole("application").hover({ position: { x: 10.5, y: 26.5 } });
    await eventually(page.getByRole("status")).toContain("r0-0");
    expect(await page.locator("*").count()).toBeLessThan(5000);
  });
});
