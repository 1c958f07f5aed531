import type { Fleet } from "../../sdk/index.js";
import { own } from "../../sdk/model/dictionary.js";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { NodeSpec, SelectorTerm } from "../../sdk/model/types.js";

/** Reads `zone=a`, `b`, `rack!=r1` as a selector: the zone is a or b, and the rack is not r1. */
export function selectorOf(items: readonly string[]): SelectorTerm {
  return Object.fromEntries(conditionsOf(items));
}

function conditionsOf(items: readonly string[]): Map<string, { in?: string[]; not?: string[] }> {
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
  return conditions;
}

/** Returns a test of a node as it was read. A label that the node lacks may yet be derived, so that rules nothing out. */
export function mayMatch(items: readonly string[]): (node: NodeSpec) => boolean {
  const conditions = [...conditionsOf(items)];
  return ({ id, labels = {} }) =>
    conditions.every(([key, condition]) => {
      const value = key === "node" ? id : own(labels, key)?.toString();
      return value === undefined || ((condition.in?.includes(value) ?? true) && !condition.not?.includes(value));
    });
}

/** A `--where` that matches nothing is nearly always a slip, and would give a green answer about no node. */
export function checkWhere(fleet: Fleet, items: readonly string[]): void {
  if (fleet.nodes(selectorOf(items)).length > 0) return;
  throw new FleetfitError("unknown-node", `--where: no node matches ${show(items.join(","))}; check the labels`);
}
