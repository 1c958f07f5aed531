import type { Inventory } from "../inventory/inventory.js";
import { has } from "../inventory/mask.js";
import { memoize } from "../model/bounded-cache.js";
import type { Constraints } from "../model/constraints.js";
import { asCondition, both, compileSelector, resourceOfKey, termsOf } from "../model/selector.js";
import type { Selector, SelectorTerm } from "../model/types.js";
import { dropField, editWorkload, NO_REMEDIES, type Obstacle, type Remedy } from "./remedy.js";
import { compiledOnce, type NodeRule } from "./rule.js";
import { dropSelected, keepSelected, selectNodes } from "./select-nodes.js";

type SelectorField = "require" | "avoid" | "prefer";

const compiled = compiledOnce(({ fields, fromIntent }: Constraints<SelectorField>) => ({
  require: both(
    fields.require && compileSelector(fields.require),
    fromIntent.require && compileSelector(fromIntent.require),
  ),
  avoid: fields.avoid && compileSelector(fields.avoid),
  prefer: [...(fields.prefer ?? []), ...(fromIntent.prefer ?? [])].map(({ where, weight = 1 }) => ({
    where: compileSelector(where),
    weight,
  })),
}));

/** If the fleet has more values of a label than this, a fix drops the key and does not allow one more value. */
const MAX_VALUES = 16;

/** Returns, for any node, the remedies for one key of the term at `position` in `require`. */
function keyRemedies(
  inventory: Inventory,
  term: SelectorTerm,
  position: number,
  key: string,
): (slot: number) => readonly Remedy[] {
  const rewrite = (cost: number, text: string, values?: string[]): Remedy =>
    editWorkload({ topic: `require ${key}`, cost, text }, ({ require = {} }) => ({
      require: termsOf(require).map((each, index) => {
        if (index !== position) return each;
        const { [key]: _, ...rest } = each;
        return values ? { ...rest, [key]: values } : rest;
      }),
    }));
  const passing = selectNodes(inventory, compileSelector({ [key]: term[key] }));
  const { in: listed, ...otherTests } = asCondition(term[key]);
  const isLabel = key !== "capability" && key !== "node" && resourceOfKey(key) === undefined;
  const domains = isLabel && listed && Object.keys(otherTests).length === 0 ? inventory.index.byLabel(key) : undefined;
  const canWiden = domains && [...domains.values()].length <= MAX_VALUES;
  const remediesFor = memoize((value: string | undefined) => [
    value === undefined
      ? rewrite(0.8, `drop ${key} from require`)
      : rewrite(0.5, `allow ${key}=${value} in require`, [...(listed ?? []).map(String), value]),
  ]);
  return (slot) => (has(passing, slot) ? NO_REMEDIES : remediesFor(canWiden ? domains.valueAt(slot) : undefined));
}

/** Each node is measured against the term of `require` that it misses by the fewest keys. */
function requireObstacle(inventory: Inventory, require: Selector): Obstacle {
  const terms = termsOf(require).map((term, position) =>
    Object.keys(term).map((key) => keyRemedies(inventory, term, position, key)),
  );
  const drop = [editWorkload({ topic: "require", cost: 0.8, text: "drop require" }, () => ({ require: undefined }))];
  return {
    kind: "selector",
    remediesAt(slot) {
      let fewest: Remedy[] | undefined;
      for (const keys of terms) {
        const remedies = keys.flatMap((remediesAt) => remediesAt(slot));
        if (!fewest || remedies.length < fewest.length) fewest = remedies;
      }
      return fewest ?? drop;
    },
  };
}

/** A node must match `require` and must not match `avoid`. An intent's profile may add to `require` and `prefer`. */
export const selectors: NodeRule<SelectorField | "intent"> = {
  scope: "node",
  reason: "selector-mismatch",
  wording: "labels do not match",
  fields: ["require", "avoid", "intent"],
  softFields: ["prefer"],

  narrow({ inventory, constraints }, candidates) {
    const { require, avoid } = compiled(constraints);
    if (require) keepSelected(inventory, require, candidates);
    if (avoid) dropSelected(inventory, avoid, candidates);
  },

  preferences: ({ inventory, constraints }) =>
    compiled(constraints).prefer.map(({ where, weight }) => ({
      weight,
      keepHigher: (candidates) => (weight < 0 ? dropSelected : keepSelected)(inventory, where, candidates),
    })),

  isSelective: ({ fields }) => fields.require !== undefined || fields.avoid !== undefined,
  statesPreference: (constraints) => compiled(constraints).prefer.length > 0,

  obstacles(context) {
    const { require } = context.constraints.fields;
    return [
      ...(require ? [requireObstacle(context.inventory, require)] : []),
      ...dropField(selectors, context, "avoid"),
    ];
  },
};
