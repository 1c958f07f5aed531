import { isKnownTitle } from "../../sdk/formats/table/titles.js";
import { FleetfitError, show } from "../../sdk/model/errors.js";

/** Adds `TITLE=MEANING`, which says what one of a table's columns is, to those given before. */
export function columnMapping(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, title, meaning] = /^(.+)=(.+)$/.exec(text) ?? [];
  if (meaning === undefined) throw new FleetfitError("invalid-value", "Write TITLE=MEANING, as in cpu_num=cpu.");
  if (!isKnownTitle(meaning.trim())) {
    const fix = "After the =, give a title of ours, such as id, cpu, memory_gib, gpus or resources.NAME.";
    throw new FleetfitError("invalid-value", `${show(meaning.trim())} is unknown. ${fix}`);
  }
  return { ...earlier, [title.trim()]: meaning.trim() };
}
