// Volcano's HyperNodes form a tree over the nodes. A node gets one label for each tier, which names its HyperNode there.
import * as v from "valibot";
import { ANY_DOMAIN } from "../../../../model/consistency.js";
import { LIMITS } from "../../../../model/limits.js";
import { choice, list, text } from "../../../../model/schema-parts.js";
import { parse } from "../../../../model/validate.js";
import { type ApiKind, NODES } from "../../api-kind.js";
import type { Checked, Cluster } from "../../cluster.js";
import { count, dig } from "../../controllers/controller.js";
import { labelSelector } from "../../pod-schema.js";
import { integer, metadata, scalar, someFields, spelledFields } from "../../schema-parts.js";
import { labelMatcher } from "../../selectors.js";
import { notice, unchecked } from "../../warnings.js";
import type { NetworkRequest } from "./request.js";

const optional = v.optional;

export const HYPER_NODES: ApiKind = {
  group: "topology.volcano.sh",
  kind: "HyperNode",
  resource: "hypernodes",
  isClusterScoped: true,
};
export const POD_GROUPS: ApiKind = { group: "scheduling.volcano.sh", kind: "PodGroup", resource: "podgroups" };

const selector = someFields({
  exactMatch: optional(someFields({ name: scalar })),
  regexMatch: optional(someFields({ pattern: scalar })),
  labelMatch: optional(labelSelector),
});
const hyperNodeSchema = someFields({
  metadata,
  spec: someFields({
    tier: integer(0, LIMITS.gangLevels - 2),
    tierName: optional(text),
    members: optional(list(someFields({ type: choice(["Node", "HyperNode"]), selector }))),
  }),
});
const groupSchema = someFields({
  minMember: count,
  networkTopology: spelledFields({
    mode: optional(choice(["hard", "soft"])),
    highestTierAllowed: optional(integer(0)),
    highestTierName: optional(text),
  }),
});

type HyperNode = Checked<v.InferOutput<typeof hyperNodeSchema>>;
type Member = v.InferOutput<typeof selector>;

const UNSEEN = unchecked("topology", "Volcano's networkTopology is not evaluated, since the input has no HyperNodes");
const PATTERN = unchecked("topology", "a HyperNode's pattern is not understood, and selects nothing", "HyperNode");
const NO_SUCH_TIER = notice("no-such-level", "no HyperNode is of a tier that the networkTopology allows");

const keyOf = (tier: number): string => `k8s:hypernode/tier-${tier}`;

/** Go matches in linear time and JavaScript backtracks, so a pattern that could take long is refused. */
function compilePattern(pattern: string): RegExp | undefined {
  const count = (marks: RegExp): number => pattern.match(marks)?.length ?? 0;
  if (/\)[*+{]|\[\[:|\\[APpQz]/.test(pattern) || count(/[*+]|,\d*\}/g) > 3 || count(/[?(]/g) > 8) return undefined;
  try {
    return new RegExp(pattern);
  } catch {
    return undefined;
  }
}

export class HyperNodes {
  readonly #cluster: Cluster;
  readonly #all: readonly HyperNode[];
  readonly #tiers: readonly number[];

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#all = cluster.read(HYPER_NODES, hyperNodeSchema).sort((a, b) => a.spec.tier - b.spec.tier);
    this.#tiers = [...new Set(this.#all.map(({ spec }) => spec.tier))];
  }

  /** Returns each node's labels. Where a node has no HyperNode of a tier, its highest one below stands in. */
  labelsByNode(): Map<string, Record<string, string>> {
    const result = new Map<string, Record<string, string>>();
    if (this.#all.length === 0) return result;
    const nodes = new Map(
      this.#cluster.objects(NODES).map(({ body }) => [String(dig(body, "metadata", "name")), body.metadata]),
    );
    const lower = new Map<string, unknown>();
    const nodesUnder = new Map<string, Set<string>>();
    for (const { reference, metadata, spec } of this.#all) {
      const under = new Set(
        (spec.members ?? []).flatMap(({ type, selector }) => {
          const names = this.#select(selector, type === "Node" ? nodes : lower, reference.name);
          return type === "Node" ? names : names.flatMap((name) => [...(nodesUnder.get(name) ?? [])]);
        }),
      );
      nodesUnder.set(reference.name, under);
      lower.set(reference.name, metadata);
      const labels = this.#tiers.filter((tier) => tier >= spec.tier).map((tier) => [keyOf(tier), reference.name]);
      for (const node of under) result.set(node, { ...result.get(node), ...Object.fromEntries(labels) });
    }
    return result;
  }

  /** `candidates` has the metadata of each object by its name. */
  #select(member: Member, candidates: ReadonlyMap<string, unknown>, hyperNode: string): string[] {
    const { exactMatch, regexMatch, labelMatch } = member;
    if (exactMatch) return candidates.has(exactMatch.name) ? [exactMatch.name] : [];
    const names = [...candidates.keys()];
    if (labelMatch) {
      const matches = labelMatcher(labelMatch);
      return names.filter((name) => matches((dig(candidates.get(name), "labels") ?? {}) as Record<string, string>));
    }
    const pattern = regexMatch && compilePattern(regexMatch.pattern);
    if (!pattern) this.#cluster.warnings.add(PATTERN, hyperNode);
    return names.filter((name) => pattern?.test(name));
  }

  /** Reads the spec of a Volcano Job or of a PodGroup. */
  request(spec: unknown): NetworkRequest | undefined {
    if (!dig(spec, "networkTopology")) return undefined;
    const { minMember: min, networkTopology } = parse(groupSchema, spec, ["spec"]);
    const { mode = "hard", highestTierAllowed, highestTierName } = networkTopology;
    if (this.#all.length === 0) return { min, doubts: mode === "hard" ? [UNSEEN] : [] };
    if (mode === "soft") return { levels: [...this.#tiers.map(keyOf), ANY_DOMAIN], min, doubts: [] };
    const named = this.#all.find(({ spec }) => spec.tierName === highestTierName)?.spec.tier ?? -1;
    const highest = highestTierAllowed ?? (highestTierName === undefined ? 1 : named);
    const levels = this.#tiers.filter((tier) => tier <= highest).map(keyOf);
    if (levels.length === 0) return { isImpossible: true, doubts: [NO_SUCH_TIER] };
    return { levels, nodeKeys: levels.slice(-1), min, doubts: [] };
  }
}
