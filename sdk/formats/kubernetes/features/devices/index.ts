// Kubernetes has several ways to hand out cards, and each is translated into the one `gpu` request of the model.
import { memoize } from "../../../../model/bounded-cache.js";
import { demandOf, totalShare } from "../../../../model/demand.js";
import { WHOLE_CARD } from "../../../../model/quantity.js";
import type { FleetDocument, GpuRequest, Workload } from "../../../../model/types.js";
import { NODES } from "../../api-kind.js";
import { HAMI_HOLDINGS, HAMI_MODE } from "../../cards/hami.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { CLAIMS, CLASSES, SLICES, TEMPLATES } from "../../dra/schemas.js";
import { GPU, OFFERED_AS } from "../../labels.js";
import { DEFAULT_NAMESPACE } from "../../references.js";
import type { BoundPod } from "../../running.js";
import { narrowed } from "../../selectors.js";
import type { Template } from "../../template.js";
import { unchecked } from "../../warnings.js";
import { RESOURCE_QUOTAS } from "../admission/resource-quotas.js";
import type { Feature, FeatureReader, Origin } from "../feature.js";
import { NODE_POOLS } from "../node-pools.js";
import { type Ask, type Asker, annotationsOf } from "./ask.js";
import { advertisesCards, CardIndex } from "./card-index.js";
import { ClaimAsks } from "./claim-asks.js";
import { HAMI_RESOURCES, HamiAsks } from "./hami-asks.js";
import { KaiAsks, namesKaiShare } from "./kai-asks.js";
import { pluginAsk, pluginCounts } from "./plugin-asks.js";

const BOTH_WAYS = unchecked(
  "several-devices",
  "a pod asks for cards both by a claim and by a resource, and takes only those of the claim here",
);
const READ_APART = unchecked(
  "cards-read-apart",
  `a manifest that is read without these Nodes sees their MIG, AMD and DRA cards only as counts, or as ${GPU}`,
  "node",
);
const HAMI_MIG = unchecked(
  "hami",
  "a card that HAMi cuts by MIG is shared by its memory here, with no profiles",
  "node",
);
const BOUGHT_CARDS = unchecked("bought-cards", "a NodePool buys AMD cards only of a type that the fleet has");
const QUOTA = unchecked("namespace-limits", `a ResourceQuota on ${GPU} counts these pods' other cards and shares too`);
const EXTENDED = unchecked(
  "resource-claims",
  "an extended resource that a DeviceClass provides is not matched to its devices",
);

class DeviceReader implements FeatureReader {
  /** It is left out where no node has a card, which spares a large dump a look at each pod. */
  readonly distinguish: FeatureReader["distinguish"];
  readonly #cluster: Cluster;
  readonly #claims: ClaimAsks;
  readonly #hami: HamiAsks;
  readonly #kai = new KaiAsks();
  /** The namespaces have a quota on `nvidia.com/gpu`. */
  readonly #limited: ReadonlySet<unknown>;
  /** A DeviceClass stands behind each of these resources. */
  readonly #extended: readonly string[];
  readonly #buysByList: boolean;
  readonly #ofPods = new Map<BoundPod, Ask | undefined>();
  #index: CardIndex | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#claims = new ClaimAsks(cluster);
    this.#buysByList = cluster.buysNodes && cluster.objects(NODE_POOLS).length > 0;
    const nodes = cluster.objects(NODES);
    const mayHaveCards = nodes.length === 0 || this.#claims.hasCards || nodes.some(advertisesCards);
    if (mayHaveCards) this.distinguish = (pod) => this.#distinguish(pod);
    this.#hami = new HamiAsks(cluster);
    const quotas = cluster
      .objects(RESOURCE_QUOTAS)
      .filter(({ body }) => dig(body, "spec", "hard", `requests.${GPU}`) !== undefined);
    this.#limited = new Set(quotas.map(({ body }) => dig(body, "metadata", "namespace") ?? DEFAULT_NAMESPACE));
    const names = cluster.objects(CLASSES).flatMap(({ body }) => dig(body, "spec", "extendedResourceName") ?? []);
    this.#extended = names.map(String);
  }

  #distinguish(pod: BoundPod): string | undefined {
    const ask = this.#askOfPod(pod);
    return ask && JSON.stringify([ask.gpu, ask.nodes]);
  }

  workload(workload: Workload, origin: Origin): void {
    const { id, namespace, template, pods, at, mayBePlaced, manifest, podSet } = origin;
    const { warnings } = this.#cluster;
    const isAsked = (name: string): boolean => Boolean(name === GPU ? workload.gpu : workload.resources?.[name]);
    if (mayBePlaced && this.#extended.some(isAsked)) warnings.add(EXTENDED, id);
    const annotations = annotationsOf(podSet?.template ?? manifest?.body);
    const { replicas = 1 } = workload;
    const ask = pods[0] ? this.#askOfPod(pods[0]) : this.#ask({ id, namespace, replicas, template, annotations });
    if (!ask) return;
    this.#take(workload, ask, namespace);
    if (mayBePlaced && this.#buysByList && String(dig(ask.gpu?.require, OFFERED_AS)).startsWith("amd.com/"))
      warnings.add(BOUGHT_CARDS, id);
    for (const cause of [...(ask.estimates ?? []), ...((mayBePlaced && ask.doubts) || [])]) warnings.add(cause, id);
    for (const [position, location] of at?.entries() ?? []) {
      const { cards = [], estimates = [] } = this.#askOfPod(pods[position]) ?? {};
      if (cards.length === ask.gpu?.count) location.gpus = [...cards];
      for (const cause of estimates) warnings.add(cause, id);
    }
  }

  fleet({ nodes = [] }: FleetDocument): void {
    this.#claims.addCards(nodes);
    const { warnings, knowsManifests } = this.#cluster;
    for (const { id, gpus } of nodes) {
      if (gpus?.some(({ labels }) => labels?.[HAMI_MODE] === "mig")) warnings.add(HAMI_MIG, id);
      if (!knowsManifests && gpus?.some(({ labels, mig }) => mig ?? labels?.[OFFERED_AS])) warnings.add(READ_APART, id);
    }
  }

  #askOfPod(pod: BoundPod): Ask | undefined {
    const { self, template, node, object } = pod;
    const annotations = annotationsOf(pod);
    if (!this.#mayWantCards(template, annotations)) return undefined;
    if (this.#ofPods.has(pod)) return this.#ofPods.get(pod);
    const ask = this.#ask({
      id: self.name,
      namespace: self.namespace,
      replicas: 1,
      template,
      annotations,
      node,
      body: object.body,
    });
    this.#ofPods.set(pod, ask);
    return ask;
  }

  #ask(asker: Asker): Ask | undefined {
    if (!this.#mayWantCards(asker.template, asker.annotations)) return undefined;
    this.#index ??= new CardIndex(this.#cluster);
    const index = this.#index;
    const claimed = this.#claims.ask(asker, index);
    const counted = this.#kai.ask(asker, index) ?? this.#hami.ask(asker, index) ?? pluginAsk(asker, index);
    if (claimed?.gpu) return counted?.gpu ? { ...claimed, estimates: [BOTH_WAYS] } : claimed;
    const ask = counted && { ...counted, gpu: counted.gpu && this.#amongOwnCards(counted.gpu, index) };
    if (!ask || !claimed) return ask ?? claimed;
    const estimates = [...(ask.estimates ?? []), ...(claimed.estimates ?? [])];
    return { ...ask, nodes: claimed.nodes, estimates, doubts: [...(ask.doubts ?? []), ...(claimed.doubts ?? [])] };
  }

  /** This runs for every pod of a dump, so it must be quick to say no. */
  #mayWantCards(template: Template, annotations: Asker["annotations"]): boolean {
    return this.#namesCards(template) || namesKaiShare(annotations) || annotations[HAMI_HOLDINGS] !== undefined;
  }

  readonly #namesCards = memoize(
    (template: Template): boolean =>
      pluginCounts(template).length > 0 ||
      template.spec.resourceClaims !== undefined ||
      HAMI_RESOURCES.some((name) => template.fields.resources?.[name] !== undefined),
    4096,
  );

  /** A request for `nvidia.com/gpu` must pass over the cards that only another resource or a claim can have. */
  #amongOwnCards(gpu: GpuRequest, index: CardIndex): GpuRequest {
    const needsNoRule = gpu.profile !== undefined || !(index.hasOtherCards || this.#claims.hasCards);
    if (needsNoRule || dig(gpu.require, OFFERED_AS) || dig(gpu.require, HAMI_MODE)) return gpu;
    return { ...gpu, require: narrowed(gpu.require, { [OFFERED_AS]: { exists: false } }) };
  }

  #take(workload: Workload, { gpu, replaces, nodes }: Ask, namespace: string): void {
    const counted = (workload.gpu?.count ?? 0) * WHOLE_CARD;
    if (gpu) workload.gpu = gpu;
    else delete workload.gpu;
    if (replaces) {
      const kept = Object.entries(workload.resources ?? {}).filter(([name]) => !replaces.includes(name));
      workload.resources = Object.fromEntries(kept);
    }
    if (nodes) workload.require = narrowed(workload.require, { node: nodes });
    if (!this.#limited.has(namespace)) return;
    // The model's quota counts shares of cards, and Kubernetes' counts what the pod states.
    const missing = counted - totalShare(demandOf({ gpu }));
    if (missing > 0) workload.charges = { ...workload.charges, gpu: missing / WHOLE_CARD };
    if (missing < 0) this.#cluster.warnings.add(QUOTA, workload.id);
  }
}

export const devices: Feature = {
  kinds: [SLICES, CLASSES, CLAIMS, TEMPLATES],
  start: (cluster) => new DeviceReader(cluster),
};
