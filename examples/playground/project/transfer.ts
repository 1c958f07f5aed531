// Opens files in the page, and downloads files from it.
import { checkLimit, LIMITS } from "../../../sdk/model/limits.js";
import type { EditorFile } from "./project.js";

export async function readOpened(opened: readonly File[]): Promise<EditorFile[]> {
  for (const { name, size } of opened) checkLimit(size, LIMITS.fileBytes, `bytes in ${name}`);
  return Promise.all(opened.map(async (file) => ({ name: file.name, text: await file.text() })));
}

export function download(name: string, contents: BlobPart): void {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
