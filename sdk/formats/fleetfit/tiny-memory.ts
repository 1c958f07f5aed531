// `memory: 512` and `memory: 512m` are valid, but stand for 512 bytes and for one.
import { show } from "../../model/errors.js";
import { MEBIBYTE, toUnits } from "../../model/quantity.js";
import type { Resources } from "../../model/types.js";

/** Returns a warning if the entry's memory is so small that its unit was probably left out. */
export function doubtAboutMemory(entry: object): string | undefined {
  const memory = (entry as { resources?: Resources }).resources?.memory;
  if (memory === undefined || (typeof memory === "string" && !/[\dm]$/.test(memory))) return undefined;
  const bytes = toUnits(memory, 1, "up");
  if (bytes === 0 || bytes >= MEBIBYTE) return undefined;
  const figure = String(memory).replace(/m$/, "");
  return `${show(memory)} is read as ${bytes} ${bytes === 1 ? "byte" : "bytes"}; did you mean ${figure}Mi or ${figure}Gi?`;
}
