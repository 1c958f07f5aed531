// Kueue's Topology names the node labels of a hierarchy, and a pod template asks for one of its levels.
import * as v from "valibot";
import { ANY_DOMAIN } from "../../../../model/consistency.js";
import { own } from "../../../../model/dictionary.js";
import { list, name } from "../../../../model/schema-parts.js";
import type { Labels } from "../../../../model/types.js";
import { type ApiKind, NODES } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { HOSTNAME, nodeKey } from "../../labels.js";
import { metadata, someFields } from "../../schema-parts.js";
import { notice, unchecked } from "../../warnings.js";
import type { NetworkRequest } from "./request.js";

const group = "kueue.x-k8s.io";
export const TOPOLOGIES: ApiKind = { group, kind: "Topology", resource: "topologies", isClusterScoped: true };

const schema = someFields({
  metadata,
  spec: someFields({ levels: v.pipe(list(someFields({ nodeLabel: name }), 16), v.nonEmpty("a list of levels")) }),
});

const [REQUIRED, PREFERRED, UNCONSTRAINED, SLICES] = ["required", "preferred", "unconstrained", "slice-required"].map(
  (mode) => `${group}/podset-${mode}-topology`,
);
const NOT_READ = [SLICES, `${SLICES}-constraints`, `${group}/podset-group-name`];

const UNSEEN = unchecked("topology", "Kueue's Topology is not in the input, so a level's values count as unique");
const SEVERAL = unchecked("topology", "several of Kueue's Topologies have the level, and the first is used");
const PARTS = unchecked("topology", "Kueue's slices and groups of pod sets are not evaluated");
const NO_SUCH_LEVEL = notice("no-such-level", "no Topology of Kueue's has the level that is asked for");

interface Hierarchy {
  /** These are Kubernetes' labels, widest first. */
  labels: readonly string[];
  /** The model has each level under this key: its own label, or one of its whole path if its values repeat. */
  keys: readonly string[];
}

function pathsOf(labels: readonly string[], labelOf: (label: string) => unknown): string[] | undefined {
  const values = labels.map(labelOf);
  return values.includes(undefined) ? undefined : values.map((_, depth) => values.slice(0, depth + 1).join("/"));
}

export class KueueTopologies {
  readonly #hierarchies: readonly Hierarchy[];

  constructor(cluster: Cluster) {
    this.#hierarchies = cluster.read(TOPOLOGIES, schema).map(({ reference, spec }) => {
      const labels = [...new Set(spec.levels.map(({ nodeLabel }) => nodeLabel))];
      const paths = cluster
        .objects(NODES)
        .map(({ body }) => pathsOf(labels, (label) => dig(body, "metadata", "labels", label)))
        .filter((path) => path !== undefined);
      const keys = labels.map((label, depth) => {
        const distinct = [...new Set(paths.map((path) => path[depth]))];
        const areUnique = new Set(distinct.map((path) => path.split("/").at(-1))).size === distinct.length;
        return areUnique ? nodeKey(label) : `k8s:path/${reference.name}/${label}`;
      });
      return { labels, keys };
    });
  }

  get addsLabels(): boolean {
    return this.#hierarchies.length > 0;
  }

  /** Returns the labels that a node gets, given those that it has in the model. */
  labelsFor(ofNode: Labels): Record<string, string> {
    const added: Record<string, string> = {};
    for (const { labels, keys } of this.#hierarchies) {
      for (const [depth, path] of pathsOf(labels, (label) => own(ofNode, nodeKey(label)))?.entries() ?? [])
        if (keys[depth] !== nodeKey(labels[depth])) added[keys[depth]] = path;
    }
    return added;
  }

  request(annotations: Readonly<Record<string, unknown>>): NetworkRequest | undefined {
    const stated = annotations[REQUIRED] ?? annotations[PREFERRED];
    if (!stated && !annotations[SLICES] && String(annotations[UNCONSTRAINED]) !== "true") return undefined;
    const doubts = NOT_READ.some((key) => annotations[key]) ? [PARTS] : [];
    if (!stated) return { doubts };
    const level = String(stated);
    const candidates = this.#hierarchies.filter(({ labels }) => labels.includes(level));
    if (candidates.length === 0 && this.#hierarchies.length > 0) return { isImpossible: true, doubts: [NO_SUCH_LEVEL] };
    const [{ labels, keys } = { labels: [level], keys: [nodeKey(level)] }] = candidates;
    if (candidates.length === 0) doubts.push(UNSEEN);
    if (candidates.some((other) => other.labels.join() !== labels.join())) doubts.push(SEVERAL);
    const depth = labels.indexOf(level);
    // The choice among the nodes of one domain is left to the policy.
    const narrower = keys.slice(depth + 1).filter((key) => key !== HOSTNAME);
    const levels = annotations[REQUIRED] ? [keys[depth], ...narrower] : [ANY_DOMAIN, ...keys.slice(0, depth + 1)];
    return { levels: levels.reverse(), nodeKeys: labels.map(nodeKey), doubts };
  }
}
