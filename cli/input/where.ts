import type { Fleet } from "../../sdk/index.js";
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

/** A `--where` that matches nothing is nearly always a slip, and would give a green answer about no node. */
export function checkWhere(fleet: Fleet, items: readonly string[]): void {
  if (fleet.nodes(selectorOf(items)).length > 0) return;
  throw new FleetfitError("unknown-node", `--where: no node matches ${show(items.join(","))}; check the labels`);
}
