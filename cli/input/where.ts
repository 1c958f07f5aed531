import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { SelectorTerm } from "../../sdk/model/types.js";

/** Reads `zone=a`, `b`, `rack!=r1` as a selector: the zone is a or b, and the rack is not r1. */
export function selectorOf(items: readonly string[]): SelectorTerm {
  const conditions = new Map<string, { in?: string[]; not?: string[] }>();
  let values: string[] | undefined;
  for (const item of items) {
    const [, key, operator, value = item] = /^([^=!]+)(!=|==?)(.*)$/.exec(item) ?? [];
    if (key !== undefined) {
      const condition = conditions.get(key.trim()) ?? {};
      conditions.set(key.trim(), condition);
      const list = operator === "!=" ? "not" : "in";
      condition[list] ??= [];
      values = condition[list];
    }
    if (!values)
      throw new FleetfitError("invalid-value", `--where: ${show(item)} is not LABEL=VALUE; write, say, zone=a`);
    values.push(value.trim());
  }
  return Object.fromEntries(conditions);
}
