// The labels that a node has without stating them. They are worked out when asked for, so none is saved or hashed.
import { own } from "../model/dictionary.js";
import { SHORT_HOST } from "../model/selector.js";
import type { Shape, TextLabels } from "../model/shape.js";
import type { LaunchMode } from "../model/types.js";
import { HOSTNAME, WELL_KNOWN } from "../model/well-known-labels.js";

/** `labels` are those that the node states. */
type Derivation = (id: string, shape: Shape, labels: TextLabels) => string | undefined;

/** Karpenter, EKS, GKE and AKS mark how a node was bought with these labels and values. */
const PROVIDER_MARKS: readonly (readonly [key: string, value: string, mode: LaunchMode])[] = [
  ["karpenter.sh/capacity-type", "spot", "spot"],
  ["karpenter.sh/capacity-type", "reserved", "reserved"],
  ["eks.amazonaws.com/capacityType", "SPOT", "spot"],
  ["cloud.google.com/gke-spot", "true", "spot"],
  ["cloud.google.com/gke-preemptible", "true", "spot"],
  ["kubernetes.azure.com/scalesetpriority", "spot", "spot"],
  ["kubernetes.azure.com/priority", "spot", "spot"],
];

function markedMode(labels: TextLabels): LaunchMode | undefined {
  return PROVIDER_MARKS.find(([key, value]) => own(labels, key) === value)?.[2];
}

function reliabilityOf({ tier }: Shape, labels: TextLabels): string {
  const isSpot = tier.interruptible || markedMode(labels) === "spot" || own(labels, "launchMode") === "spot";
  return tier.spec.reliability ?? (isSpot ? "interruptible" : "durable");
}

/** A kubelet gives these labels to a node that joins a cluster. A fixed node has only those that it lists. */
function ifElastic(derive: Derivation): Derivation {
  return (id, shape, labels) => (shape.tier.elastic ? derive(id, shape, labels) : undefined);
}

const DERIVATIONS = new Map<string, Derivation>([
  ["host", (id) => id],
  [SHORT_HOST, (id, _, labels) => (own(labels, "host") ?? id).split(".", 1)[0]],
  ["launchMode", (_, { tier }, labels) => markedMode(labels) ?? tier.launchMode],
  ["reliability", (_, shape, labels) => reliabilityOf(shape, labels)],
  ["fleetfit:tier", (_, { tier }) => tier.name],
  [HOSTNAME, ifElastic((id) => id)],
  ["kubernetes.io/os", ifElastic(() => "linux")],
  ["node.kubernetes.io/instance-type", ifElastic((_, { spec }) => spec.instanceType)],
]);

for (const [ours, theirs] of WELL_KNOWN) {
  DERIVATIONS.set(ours, (_, __, labels) => own(labels, theirs));
  DERIVATIONS.set(
    theirs,
    ifElastic((_, { tier }, labels) => own(labels, ours) ?? own(tier.labels, ours)),
  );
}

/** Returns the value of a label that neither the node nor its tier states. */
export function derivedLabel(key: string, id: string, shape: Shape, labels: TextLabels): string | undefined {
  return DERIVATIONS.get(key)?.(id, shape, labels);
}
