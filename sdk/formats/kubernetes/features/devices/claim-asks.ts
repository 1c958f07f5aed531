// Dynamic resource allocation. A claim that was made for one pod goes with that pod, so the pod holds its cards. Any
// other allocated claim holds them itself: they are cordoned, and its pods must run on their node.
import * as v from "valibot";
import { groupBy } from "../../../../model/group-by.js";
import type { NodeSpec } from "../../../../model/types.js";
import { NODES, PODS } from "../../api-kind.js";
import { countCards } from "../../cards/plugin-cards.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { type Device, keyOf, readDevices, toCard } from "../../dra/devices.js";
import { type ClaimedCards, OTHER_DEVICES, requestCards } from "../../dra/requests.js";
import {
  CLAIMS,
  type Claim,
  type ClaimSpec,
  claimSchema,
  SLICES,
  TEMPLATES,
  templateSchema,
} from "../../dra/schemas.js";
import { DeviceSelection } from "../../dra/selection.js";
import { hasFinished, type RawPod } from "../../live-pods.js";
import { DEFAULT_NAMESPACE, type Reference } from "../../references.js";
import { type Cause, unchecked } from "../../warnings.js";
import type { Ask, Asker } from "./ask.js";
import type { CardIndex } from "./card-index.js";

const UNSEEN = unchecked(
  "resource-claims",
  "resource claims are not evaluated, since the input lacks them, their templates, the ResourceSlices or the Nodes",
);
const UNSEEN_ALLOCATION = unchecked(
  "resource-claims",
  "the ResourceClaim of a running pod is not in the input, so the cards that it holds are not known",
);
const SHARED = unchecked(
  "shared-claims",
  "pods that name one unallocated ResourceClaim will share its cards on one node, but each takes its own here",
);
const STAYS = unchecked(
  "shared-claims",
  "an allocated ResourceClaim keeps its cards and its node here, though it gives them up once all its pods are gone",
);
const OVERLAPPING = unchecked(
  "partitionable-devices",
  "devices that share counters, or that serve several claims, count as separate cards of one task each",
  "node",
);
const LISTED_TWICE = unchecked(
  "cards-listed-twice",
  "a device plugin and a DRA driver both list cards, which count twice if they are the same ones",
  "node",
);

const nameOf = ({ namespace, name }: Pick<Reference, "namespace" | "name">): string => `${namespace}/${name}`;

/** Returns the names of the claims that were made for the pod from templates. */
function ownClaimNames(pod: RawPod | undefined): string[] {
  const statuses = dig(pod, "status", "resourceClaimStatuses");
  const namespace = String(dig(pod, "metadata", "namespace") ?? DEFAULT_NAMESPACE);
  const names = Array.isArray(statuses) ? statuses.flatMap((status) => dig(status, "resourceClaimName") ?? []) : [];
  return names.map((name) => nameOf({ namespace, name: String(name) }));
}

export class ClaimAsks {
  readonly #cluster: Cluster;
  readonly #devices: ReadonlyMap<string, Device>;
  readonly #cardsByNode: ReadonlyMap<string | undefined, Device[]>;
  readonly #selection: DeviceSelection;
  readonly #claims: ReadonlyMap<string, Claim>;
  /** A manifest that replaces a claim has no status, so that comes from the dump. */
  readonly #allocations = new Map<string, string[]>();
  readonly #templates: ReadonlyMap<string, ClaimSpec>;
  readonly #requests = new Map<string, ClaimedCards>();
  /** This has the first workload that names each unallocated claim. */
  readonly #users = new Map<string, string>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    const devices = readDevices(cluster);
    this.#devices = new Map(devices.map((device) => [device.key, device]));
    this.#cardsByNode = groupBy(
      devices.filter(({ isCard }) => isCard),
      ({ node }) => node,
    );
    this.#selection = new DeviceSelection(cluster, devices);
    this.#claims = new Map(cluster.read(CLAIMS, claimSchema).map((claim) => [nameOf(claim.reference), claim]));
    for (const { body } of cluster.objects(CLAIMS)) {
      const { success, output } = v.safeParse(claimSchema, body);
      if (!success || !output.status?.allocation) continue;
      const { namespace = DEFAULT_NAMESPACE, name = "" } = output.metadata;
      const held = (output.status.allocation.devices?.results ?? []).filter(({ adminAccess }) => !adminAccess);
      this.#allocations.set(
        nameOf({ namespace, name }),
        held.map(({ driver, pool, device }) => keyOf(driver, pool, device)),
      );
    }
    const templates = cluster.read(TEMPLATES, templateSchema);
    this.#templates = new Map(templates.map(({ reference, spec }) => [nameOf(reference), spec.spec ?? {}]));
  }

  get hasCards(): boolean {
    return this.#cardsByNode.size > 0;
  }

  ask(asker: Asker, index: CardIndex): Ask | undefined {
    const { template, namespace, node } = asker;
    if (!template.spec.resourceClaims?.length) return undefined;
    const isBlind = [SLICES, NODES].some((kind) => this.#cluster.objects(kind).length === 0);
    if (isBlind) return { gpu: undefined, doubts: [UNSEEN] };
    const specs: ClaimSpec[] = [];
    const doubts: Cause[] = [];
    const estimates: Cause[] = [];
    let nodes: string[] | undefined;
    for (const entry of template.spec.resourceClaims) {
      const [claimName, templateName] = ["resourceClaimName", "resourceClaimTemplateName"].map((key) =>
        dig(entry, key),
      );
      const name = nameOf({ namespace, name: String(claimName ?? templateName) });
      const allocated = claimName ? this.#allocations.get(name) : undefined;
      if (allocated) {
        for (const home of allocated.map((key) => this.#devices.get(key)?.node)) {
          if (home === undefined) doubts.push(OTHER_DEVICES);
          else nodes = (nodes ?? [home]).filter((other) => other === home);
        }
        if (node !== undefined) doubts.push(STAYS);
        continue;
      }
      // A running pod's own claims say what it holds, even if their template is gone.
      if (node !== undefined) {
        if (claimName) estimates.push(UNSEEN_ALLOCATION);
        else specs.push(this.#templates.get(name) ?? {});
        continue;
      }
      const spec = claimName ? this.#claims.get(name)?.spec : this.#templates.get(name);
      if (spec) specs.push(spec);
      else doubts.push(UNSEEN);
      if (spec && claimName && this.#isShared(name, asker)) doubts.push(SHARED);
    }
    const ask: Ask = node === undefined ? this.#request(specs) : this.#held(asker, node, specs, index);
    return {
      ...ask,
      nodes,
      doubts: [...doubts, ...(ask.doubts ?? [])],
      estimates: [...estimates, ...(ask.estimates ?? [])],
    };
  }

  #isShared(claim: string, { id, replicas }: Asker): boolean {
    if (!this.#users.has(claim)) this.#users.set(claim, id);
    return replicas !== 1 || this.#users.get(claim) !== id;
  }

  #request(specs: readonly ClaimSpec[]): ClaimedCards {
    const key = JSON.stringify(specs);
    const request = this.#requests.get(key) ?? requestCards(specs, this.#selection);
    this.#requests.set(key, request);
    return request;
  }

  /** A pod's claims keep the spec that their templates had when they were made. */
  #held({ body, template }: Asker, node: string, ofTemplates: readonly ClaimSpec[], index: CardIndex): Ask {
    const names = ownClaimNames(body);
    const expected = template.spec.resourceClaims?.filter((entry) => dig(entry, "resourceClaimTemplateName")) ?? [];
    const areSeen = names.length >= expected.length && names.every((name) => this.#allocations.has(name));
    if (!areSeen) return { ...this.#request(ofTemplates), estimates: [UNSEEN_ALLOCATION] };
    const keys = new Set(names.flatMap((name) => this.#allocations.get(name) ?? []));
    const first = countCards(index.on(node));
    const cards = (this.#cardsByNode.get(node) ?? []).flatMap(({ key }, at) => (keys.has(key) ? first + at : []));
    const { gpu, doubts } = this.#request(names.map((name) => this.#claims.get(name)?.spec ?? {}));
    return { gpu: cards.length > 0 ? { ...gpu, count: cards.length } : undefined, cards, doubts };
  }

  /** Gives the nodes their cards, after those of their device plugins. */
  addCards(nodes: readonly NodeSpec[]): void {
    if (!this.hasCards) return;
    const { warnings } = this.#cluster;
    const running = this.#cluster
      .objects(PODS)
      .filter(({ body }) => dig(body, "spec", "nodeName") && !hasFinished(body));
    const ofPods = new Set(running.flatMap(({ body }) => ownClaimNames(body)));
    const held = new Set([...this.#allocations].flatMap(([name, keys]) => (ofPods.has(name) ? [] : keys)));
    for (const node of nodes) {
      const devices = this.#cardsByNode.get(node.id);
      if (!devices) continue;
      if (node.gpus) warnings.add(LISTED_TWICE, node.id);
      if (devices.some(({ overlaps }) => overlaps)) warnings.add(OVERLAPPING, node.id);
      node.gpus = [...(node.gpus ?? []), ...devices.map((one) => toCard(one, one.isTainted || held.has(one.key)))];
    }
  }
}
