// For each hard rule, the changes that would get a request past it on a given node.
import type { Inventory } from "../../../inventory/inventory.js";
import { has, type Mask } from "../../../inventory/mask.js";
import type { TierEntry } from "../../../model/catalog.js";
import { Definition } from "../../../model/definition.js";
import { asCondition, compileSelector, resourceOfKey, termsOf } from "../../../model/selector.js";
import type { Shape, ShapeTaint } from "../../../model/shape.js";
import type { Needs, SelectorTerm, Workload } from "../../../model/types.js";
import { affinity } from "../../../rules/affinity.js";
import { antiAffinity } from "../../../rules/anti-affinity.js";
import { excluded } from "../../../rules/excluded.js";
import { locality } from "../../../rules/locality.js";
import { ports } from "../../../rules/ports.js";
import type { Rule, Subject } from "../../../rules/rule.js";
import { selectNodes } from "../../../rules/select-nodes.js";
import { selectors } from "../../../rules/selectors.js";
import { spread } from "../../../rules/spread.js";
import { untolerated } from "../../../rules/taints.js";
import { together } from "../../../rules/together.js";
import type { Request } from "../../decision/request.js";
import { type Change, edit } from "./variant.js";

/** None if the node passes, and undefined if nothing would help there. */
export type Obstacle = (slot: number) => readonly Change[] | undefined;

export const CLEAR: readonly Change[] = [];
const MAX_REMEMBERED = 256;
const MAX_NAMED = 3;
/** A key with more values than this is dropped, not widened. */
const MAX_VALUES = 16;

export function memoized<K, V>(make: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    if (known.size > MAX_REMEMBERED) known.clear();
    return (known.has(key) ? known : known.set(key, make(key))).get(key) as V;
  };
}

function passing(rule: Rule, subject: Subject): Mask {
  const mask = subject.inventory.index.inUse.slice();
  rule.narrow(subject, mask);
  return mask;
}

function outside(mask: Mask, change?: Change): Obstacle {
  const changes = change && [change];
  return (slot) => (has(mask, slot) ? CLEAR : changes);
}

function named({ nodes }: Inventory, slots: readonly number[]): string {
  const more = slots.length > MAX_NAMED ? ` and ${slots.length - MAX_NAMED} more` : "";
  return `${slots
    .slice(0, MAX_NAMED)
    .map((slot) => nodes.ids[slot])
    .join(", ")}${more}`;
}

export function raiseMaxNodes({ totals }: Inventory, tier: TierEntry, more: number): Change {
  const most = Math.max(tier.maxNodes, totals.nodesByTier[tier.index] ?? 0) + more;
  return {
    topic: "maxNodes",
    cost: 0.7,
    text: () => `raise maxNodes of ${tier.pool}/${tier.name} to ${most}`,
    apply: (variant) => ({ ...variant, raised: [tier, most - tier.maxNodes] }),
  };
}

/** What a node's shape decides: its pool, its state, its taints and its capabilities. */
function ofShape(request: Request): Obstacle {
  const { inventory, definition, part, tiers, evaluation } = request;
  const uncordon: Change = {
    topic: "cordon",
    cost: 0.7,
    text: (slots) => `uncordon ${named(inventory, slots)}`,
    apply: (variant, slots) => ({ ...variant, uncordoned: [...(variant.uncordoned ?? []), ...slots] }),
  };
  const usePool = memoized((pool: string) =>
    edit("pools", 0.6, `add the pool ${pool}`, ({ pools = [] }) => ({ pools: [...pools, pool] })),
  );
  const raise = memoized((tier: TierEntry) => raiseMaxNodes(inventory, tier, 1));
  const tolerate = memoized((json: string) => {
    const { key, value }: ShapeTaint = JSON.parse(json);
    return edit(json, 0.6, `tolerate ${key}${value && `=${value}`}`, ({ tolerations = [] }) => ({
      tolerations: [...tolerations, { key, value }],
    }));
  });
  const forgo = memoized((name: string) => {
    const less = <T extends Needs>(needs: T): T => ({
      ...needs,
      capabilities: needs.capabilities?.filter((each) => each !== name),
    });
    return edit(`capability ${name}`, 1, `do without the capability ${name}`, (spec) =>
      spec.tasks ? { tasks: spec.tasks.map(less) } : less(spec),
    );
  });
  const byShape = memoized(({ tier, state, taints, capabilities }: Shape) => [
    ...(tiers.includes(tier) ? [] : [usePool(tier.pool)]),
    ...(state === "cordoned" ? [uncordon] : []),
    ...new Set(
      untolerated(taints, definition.constraints.tolerations, true).map(({ key, value }) =>
        tolerate(JSON.stringify({ key, value })),
      ),
    ),
    ...part.capabilities.filter((name) => !capabilities.includes(name)).map(forgo),
  ]);
  return (slot) => {
    const shape = inventory.nodes.shape(slot);
    const isOffering = slot < inventory.offerings.length;
    if (shape.state === "unreachable" || (isOffering && !evaluation.provisions)) return undefined;
    return isOffering && inventory.nodeAllowance(shape.tier) === 0
      ? [...byShape(shape), raise(shape.tier)]
      : byShape(shape);
  };
}

/** One key of one of the terms of `require`. */
function ofKey({ inventory }: Request, term: SelectorTerm, position: number, key: string): Obstacle {
  const rewrite = (cost: number, text: string, values?: string[]): Change[] => [
    edit(`require ${key}`, cost, text, ({ require = {} }) => ({
      require: termsOf(require).map((each, index) => {
        if (index !== position) return each;
        const { [key]: _, ...rest } = each;
        return values ? { ...rest, [key]: values } : rest;
      }),
    })),
  ];
  const mask = selectNodes(inventory, compileSelector({ [key]: term[key] }));
  const { in: listed, ...others } = asCondition(term[key]);
  const isLabel = key !== "capability" && key !== "node" && resourceOfKey(key) === undefined;
  const domains = isLabel && listed && Object.keys(others).length === 0 ? inventory.index.byLabel(key) : undefined;
  const widens = domains && [...domains.values()].length <= MAX_VALUES;
  const changeFor = memoized((value: string | undefined) =>
    value === undefined
      ? rewrite(0.8, `drop ${key} from require`)
      : rewrite(0.5, `allow ${key}=${value} in require`, [...(listed ?? []).map(String), value]),
  );
  return (slot) => (has(mask, slot) ? CLEAR : changeFor(widens ? domains.valueAt(slot) : undefined));
}

/** A node is measured against the term that it misses by the fewest keys. */
function ofRequire(request: Request): Obstacle {
  const terms = termsOf(request.definition.spec.require ?? {}).map((term, position) =>
    Object.keys(term).map((key) => ofKey(request, term, position, key)),
  );
  const drop = [edit("require", 0.8, "drop require", () => ({ require: undefined }))];
  return (slot) => {
    let fewest: Change[] | undefined;
    for (const keys of terms) {
      const changes = keys.flatMap((obstacle) => obstacle(slot) ?? []);
      if (!fewest || changes.length < fewest.length) fewest = changes;
    }
    return fewest ?? drop;
  };
}

const SOFTENED = { locality, with: affinity, apart: antiAffinity, spread } as const;

/** Each rule that can be given up by itself, with the fields of a workload that states only that. */
export function separateRules({ spec }: Definition): { change: Change; rule: Rule; fields: Partial<Workload> }[] {
  const softened = (Object.keys(SOFTENED) as (keyof typeof SOFTENED)[]).flatMap((field) =>
    (spec[field] ?? []).flatMap((entry, index) => {
      if (!(entry.hard ?? field !== "locality")) return [];
      const name = `${field}[${index}]`;
      const change = edit(name, 0.9, `make ${name} a preference (hard: false)`, (now) => ({
        [field]: now[field]?.map((each, position) => (position === index ? { ...each, hard: false } : each)),
      }));
      return { change, rule: SOFTENED[field], fields: { ...spec, [field]: [entry] } };
    }),
  );
  const freed = (spec.ports ?? []).map((claim) => ({
    change: edit(`port ${claim.port}`, 0.9, `do without the host port ${claim.port}`, (now) => ({
      ports: now.ports?.filter(({ port }) => port !== claim.port),
    })),
    rule: ports,
    fields: { ports: [claim] },
  }));
  const unavoided = edit("avoid", 0.8, "drop avoid", () => ({ avoid: undefined }));
  return [
    ...softened,
    ...freed,
    ...(spec.avoid ? [{ change: unavoided, rule: selectors, fields: { avoid: spec.avoid } }] : []),
  ];
}

export function obstaclesOf(request: Request): Obstacle[] {
  const { inventory, definition, repelledBy } = request;
  const stating = (fields: Partial<Workload>, terms: Subject["repelledBy"] = []): Subject => ({
    ...request,
    definition: new Definition({ id: definition.id, ...fields }),
    repelledBy: terms,
  });
  const include: Change = {
    topic: "exclude",
    cost: 0.5,
    text: (slots) => `do not exclude ${named(inventory, slots)}`,
    apply: (variant, slots) => {
      const ids = new Set(slots.map((slot) => inventory.nodes.ids[slot]));
      return {
        ...variant,
        options: { ...variant.options, exclude: variant.options.exclude?.filter((id) => !ids.has(id)) },
      };
    },
  };
  const ofOthers = repelledBy.filter(({ key }) => !definition.relations?.apart.some((term) => term.key === key));
  return [
    outside(passing(antiAffinity, stating({}, ofOthers))),
    outside(passing(together, request)),
    outside(passing(excluded, request), include),
    ofShape(request),
    ...(definition.spec.require ? [ofRequire(request)] : []),
    ...separateRules(definition).map(({ change, rule, fields }) => outside(passing(rule, stating(fields)), change)),
  ];
}
