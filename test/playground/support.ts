// Drives the built playground as a person would.
import { readFileSync } from "node:fs";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { buildPlayground } from "../../scripts/build/playground.js";
import { scratchFolder } from "../cli/support.js";
import { launchChromium, type Served, serveFolder } from "../support/browser.js";

const PATIENCE = { timeout: 90_000 };

export const SCREENS = [
  ["a desktop", { viewport: { width: 1440, height: 860 }, colorScheme: "light" }],
  ["a phone", { viewport: { width: 360, height: 700 }, colorScheme: "dark", hasTouch: true }],
] as const;

let browser: Browser;
let server: Served;

export function servePlayground() {
  beforeAll(async () => {
    const folder = scratchFolder();
    await buildPlayground(folder);
    [browser, server] = await Promise.all([launchChromium(), serveFolder(folder)]);
  });
  afterAll(async () => {
    await browser?.close();
    server?.close();
  });
}

/** Each test also checks that the page threw nothing, and asked for nothing but its own files. */
export async function open(screen: object = SCREENS[0][1], url = server.url) {
  const page = await browser.newPage(screen);
  const faults = [];
  page.setDefaultTimeout(PATIENCE.timeout);
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.url) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  await page.getByRole("application").waitFor();
  return page;
}

export const press = (page, name, role = "button") => page.getByRole(role, { name, exact: true }).click();
export const until = (read) => expect.poll(read, PATIENCE);
export const eventually = (locator) => until(() => locator.innerText());
export const figure = (page, name) => page.locator(`dt:text-is("${name}") + dd`);
export const list = (page, name) => page.getByRole("list", { name, exact: true });
export const verdict = (page) => eventually(page.locator(".verdict"));
export const mapImage = (page) => page.locator(".map canvas").evaluate((canvas) => canvas.toDataURL());
export const roleOf = (page, file) => until(() => page.getByLabel(`Role of ${file}`).inputValue());

export async function showFile(page, file) {
  await page.locator(".files .name", { hasText: file }).click();
  return page.getByRole("textbox", { name: file });
}

export async function retype(page, file, text) {
  await (await showFile(page, file)).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([fileName, content]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], fileName));
      return transfer;
    },
    [name, text],
  );
  await page.locator(".cm-content").dispatchEvent("drop", { dataTransfer });
}

export const settled = (page) => until(() => page.locator('[aria-busy="true"]').count()).toBe(0);

/** Opens the files together, and waits for their answer. An object is written as JSON. */
export async function choose(page, files) {
  const chosen = Object.entries(files).map(([name, content]) => ({
    name,
    mimeType: "text/plain",
    buffer: Buffer.from(typeof content === "string" ? content : JSON.stringify(content)),
  }));
  const editor = await page.locator(".editor").elementHandle();
  await page.locator("input[type=file]").setInputFiles(chosen);
  await editor.waitForElementState("hidden");
  await settled(page);
}

export async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return readFileSync(await download.path(), "utf8");
}

/** Checks that the page is no wider than the screen, and breaks none of axe's rules. */
export async function expectUsable(page) {
  await settled(page);
  expect(await page.evaluate("document.documentElement.scrollWidth - innerWidth")).toBeLessThanOrEqual(0);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(`axe.run({ resultTypes: ["violations"], preload: false })`);
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
}

export function expectOnScreen(locator) {
  return until(async () => {
    const { y } = await locator.boundingBox();
    return y >= -1 && y + 16 <= locator.page().viewportSize().height;
  }).toBe(true);
}
