// Opens files in the page, and downloads files from it.
import { checkLimit, LIMITS } from "../../sdk/model/limits.js";
import { solver } from "./solver/client.js";
import type { EditorFile } from "./solver/load.js";

/**
 * Adds the opened files to those held. A new fleet replaces the old fleet, and new workloads replace the old workloads.
 */
export async function withOpened(held: readonly EditorFile[], opened: readonly File[]): Promise<EditorFile[]> {
  for (const { name, size } of opened) checkLimit(size, LIMITS.fileBytes, `bytes in ${name}`);
  const read = await Promise.all(opened.map(async (file) => ({ name: file.name, text: await file.text() })));
  const files = new Map(read.map((file) => [file.name, file]));
  const replaced = new Set((await Promise.all(read.map((file) => solver.kindsOf(file)))).flat());
  const kept: EditorFile[] = [];
  for (const file of held) {
    if (!files.has(file.name) && (await solver.kindsOf(file)).some((kind) => !replaced.has(kind))) kept.push(file);
  }
  return [...files.values(), ...kept];
}

export async function downloadPlan(): Promise<void> {
  const href = URL.createObjectURL(await solver.planFile());
  Object.assign(document.createElement("a"), { href, download: "plan.json" }).click();
  URL.revokeObjectURL(href);
}
