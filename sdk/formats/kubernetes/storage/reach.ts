// Which nodes can reach a PersistentVolume, as kube-scheduler's VolumeBinding and VolumeZone judge it.
import * as v from "valibot";
import { list } from "../../../model/schema-parts.js";
import type { Selector } from "../../../model/types.js";
import { dig } from "../controllers/controller.js";
import { nodeKey } from "../labels.js";
import { nodeTerm } from "../pod-schema.js";
import { someFields } from "../schema-parts.js";
import { both, nodeTerms, oneOf, type Term, toSelector } from "../selectors.js";

const requiredSchema = v.optional(someFields({ nodeSelectorTerms: list(nodeTerm) }));

/** Each label of a volume's place is listed with the newer one that a node may have instead. */
const ZONE_LABELS = ["zone", "region"].flatMap((name) => {
  const current = `topology.kubernetes.io/${name}`;
  return [{ label: current }, { label: `failure-domain.beta.kubernetes.io/${name}`, successor: current }];
});

const lacks = (label: string): Term[number] => ({ key: nodeKey(label), operator: "DoesNotExist" });

/** `values` has the volume's value for each of `ZONE_LABELS`. A node that has none of those labels passes. */
function zoneTerms(values: readonly unknown[]): Term[] {
  const tests = ZONE_LABELS.flatMap(({ label, successor }, index): Term[][] => {
    if (typeof values[index] !== "string") return [];
    // A regional disk lists its zones in one label.
    const zones = values[index].split("__").map((zone) => zone.trim());
    if (zones.includes("")) return [];
    const fallback = successor === undefined ? [] : [[lacks(label), oneOf(nodeKey(successor), zones)]];
    return [[[oneOf(nodeKey(label), zones)], ...fallback]];
  });
  return tests.length === 0 ? [[]] : [...tests.reduce(both), ZONE_LABELS.map(({ label }) => lacks(label))];
}

export interface Reach {
  /** It is undefined if every node reaches the volume. */
  readonly require?: Selector;
}

/** The volumes of one zone say the same, so each spelling is read once. */
export class ReachReader {
  readonly #known = new Map<string, Reach | undefined>();

  /** Returns undefined if the volume's node affinity is not understood. */
  read(volume: unknown): Reach | undefined {
    const required = dig(volume, "spec", "nodeAffinity", "required") ?? undefined;
    const labels = dig(volume, "metadata", "labels");
    const zones = labels ? ZONE_LABELS.map(({ label }) => dig(labels, label)) : [];
    const key = JSON.stringify([required, zones]);
    if (!this.#known.has(key)) this.#known.set(key, reachOf(required, zones));
    return this.#known.get(key);
  }
}

function reachOf(required: unknown, zones: readonly unknown[]): Reach | undefined {
  const { success, output } = v.safeParse(requiredSchema, required);
  if (!success) return undefined;
  const terms = both(output?.nodeSelectorTerms.flatMap(nodeTerms) ?? [[]], zoneTerms(zones));
  return terms.some((term) => term.length === 0) ? {} : { require: toSelector(terms) };
}
