// Keeps a running gang narrow when one of its replicas moves.
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, type Mask, unite } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import type { Scope } from "../decision/request.js";

/** Returns the distinct label paths of the gang's tasks, from a level up to the widest. */
function occupiedPaths(inventory: Inventory, { id }: Definition, levels: readonly string[]): (string | undefined)[][] {
  const paths = new Map<string, (string | undefined)[]>();
  for (const { slot } of inventory.running.get(id)?.bindings() ?? []) {
    const path = levels.map((level) => inventory.nodes.label(slot, level));
    paths.set(JSON.stringify(path.includes(undefined) ? slot : path), path);
  }
  return [...paths.values()];
}

/** Counts the domains that a running gang uses at each of its levels. */
export function domainsInUse(inventory: Inventory, definition: Definition): number[] {
  const { gangLevels } = definition;
  return gangLevels.map((_, level) => occupiedPaths(inventory, definition, gangLevels.slice(level)).length);
}

function nodesOnPath(inventory: Inventory, levels: readonly string[], path: readonly (string | undefined)[]): Mask {
  const nodes = inventory.index.inUse.slice();
  for (const [index, value] of path.entries()) {
    const domain = inventory.emptyMask();
    if (value !== undefined) inventory.index.byLabel(levels[index]).setBits(value, domain);
    intersect(nodes, domain);
  }
  return nodes;
}

/** Returns the scope confined to the domains that the gang uses at each level, narrowest first. */
export function scopesNearGang(inventory: Inventory, definition: Definition, scope: Scope): Scope[] {
  return definition.gangLevels.map((_, level) => {
    const levels = definition.gangLevels.slice(level);
    const near = inventory.emptyMask();
    for (const path of occupiedPaths(inventory, definition, levels)) unite(near, nodesOnPath(inventory, levels, path));
    const restrict = (candidates: Mask): void => {
      scope.restrict?.(candidates);
      intersect(candidates, near);
    };
    return { ...scope, restrict };
  });
}
