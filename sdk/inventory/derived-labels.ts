// The labels that a node has without stating them. They are worked out when asked for, so none is saved or hashed.
import { own } from "../model/dictionary.js";
import { markedLaunchMode } from "../model/launch-marks.js";
import { SHORT_HOST } from "../model/selector.js";
import type { Shape, TextLabels } from "../model/shape.js";
import { HOSTNAME, WELL_KNOWN } from "../model/well-known-labels.js";

/** `labels` are those that the node states. */
type Derivation = (id: string, shape: Shape, labels: TextLabels) => string | undefined;

function reliabilityOf({ tier }: Shape, labels: TextLabels): string {
  const isSpot = tier.interruptible || markedLaunchMode(labels) === "spot" || own(labels, "launchMode") === "spot";
  return tier.spec.reliability ?? (isSpot ? "interruptible" : "durable");
}

/** A kubelet gives these labels to a node that joins a cluster. A fixed node has only those that it lists. */
function ifElastic(derive: Derivation): Derivation {
  return (id, shape, labels) => (shape.tier.elastic ? derive(id, shape, labels) : undefined);
}

const DERIVATIONS = new Map<string, Derivation>([
  ["host", (id) => id],
  [SHORT_HOST, (id, _, labels) => (own(labels, "host") ?? id).split(".", 1)[0]],
  ["launchMode", (_, { tier }, labels) => markedLaunchMode(labels) ?? tier.launchMode],
  ["reliability", (_, shape, labels) => reliabilityOf(shape, labels)],
  ["fleetfit:tier", (_, { tier }) => tier.name],
  [HOSTNAME, ifElastic((id) => id)],
  ["kubernetes.io/os", ifElastic(() => "linux")],
  ["node.kubernetes.io/instance-type", ifElastic((_, { spec }) => spec.instanceType)],
]);

/** Each cloud's disk driver labels a node with its zone again, and its volumes select by that label. */
const DISK_ZONES = ["topology.ebs.csi.aws.com/zone", "topology.gke.io/zone", "topology.disk.csi.azure.com/zone"];
for (const key of DISK_ZONES)
  DERIVATIONS.set(
    key,
    ifElastic((_, __, labels) => own(labels, "zone")),
  );

for (const [ours, theirs] of WELL_KNOWN) {
  DERIVATIONS.set(ours, (_, __, labels) => own(labels, theirs));
  DERIVATIONS.set(
    theirs,
    ifElastic((_, { tier }, labels) => own(labels, ours) ?? own(tier.labels, ours)),
  );
}

export function isDerivable(key: string): boolean {
  return DERIVATIONS.has(key);
}

/** Returns the value of a label that neither the node nor its tier states. */
export function derivedLabel(key: string, id: string, shape: Shape, labels: TextLabels): string | undefined {
  return DERIVATIONS.get(key)?.(id, shape, labels);
}
