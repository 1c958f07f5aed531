// The cards of all the nodes in view. A manifest's request depends on them, though the nodes are in another file.
import { FleetfitError } from "../../../../model/errors.js";
import type { GpuGroup, NodeSpec } from "../../../../model/types.js";
import { NODES } from "../../api-kind.js";
import { HAMI_MODE } from "../../cards/hami.js";
import { profileOfResource } from "../../cards/mig.js";
import { countCards, isCardResource, isOtherCardResource } from "../../cards/plugin-cards.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { GPU, OFFERED_AS } from "../../labels.js";
import { readNode } from "../../nodes.js";
import type { ApiObject } from "../../objects.js";

export interface Slicing {
  cards: number;
  replicas: number;
}

export const resourceOf = ({ labels }: GpuGroup): string => String(labels?.[OFFERED_AS] ?? GPU);

export function advertisesCards({ body }: ApiObject): boolean {
  return ["allocatable", "capacity"].some((key) => Object.keys(dig(body, "status", key) ?? {}).some(isCardResource));
}

function readIfValid({ body }: ApiObject): NodeSpec[] {
  try {
    return [readNode(body)];
  } catch (error) {
    // The node's own file reports it.
    if (error instanceof FleetfitError) return [];
    throw error;
  }
}

export class CardIndex {
  /** These are the models of the cards that HAMi shares out. */
  readonly hamiModels = new Set<string>();
  /** It is true if some card that takes whole requests is not one of `nvidia.com/gpu`. */
  readonly hasOtherCards: boolean;
  readonly #byNode = new Map<string, readonly GpuGroup[]>();
  /** This says, for each resource, how each node that has it slices its cards. */
  readonly #slicings = new Map<string, Map<string, Slicing>>();
  /** On some node, these resources have no cards behind them. */
  readonly #onlyCounted = new Set<string>();

  constructor(cluster: Cluster) {
    for (const node of cluster.objects(NODES).filter(advertisesCards).flatMap(readIfValid)) this.#add(node);
    for (const node of cluster.savedFleets().flatMap(({ nodes = [] }) => nodes)) this.#add(node);
    this.hasOtherCards = [...this.#byNode.values()].some((gpus) => gpus.some((group) => resourceOf(group) !== GPU));
  }

  #add({ id, gpus = [], resources = {} }: NodeSpec): void {
    this.#byNode.set(id, gpus);
    for (const { model = "", labels } of gpus) if (labels?.[HAMI_MODE]) this.hamiModels.add(model);
    const others = Object.keys(resources).filter((name) => isOtherCardResource(name) && Number(resources[name]) !== 0);
    for (const resource of [GPU, ...others]) {
      const profile = profileOfResource(resource);
      const groups = gpus.filter((group) =>
        profile ? group.mig?.includes(profile) : !group.mig && resourceOf(group) === resource,
      );
      if (groups.length === 0) {
        this.#onlyCounted.add(resource);
        continue;
      }
      const byNode = this.#slicings.get(resource) ?? new Map<string, Slicing>();
      const { shared, maxTasks = 1 } = groups[0];
      this.#slicings.set(resource, byNode.set(id, { cards: countCards(groups), replicas: shared ? maxTasks : 1 }));
    }
  }

  /** Returns the cards that the node's device plugins advertise. */
  on(node: string): readonly GpuGroup[] {
    return this.#byNode.get(node) ?? [];
  }

  /** Says whether cards stand behind the resource on every node that has it, and there is such a node. */
  hasCardsFor(resource: string): boolean {
    return this.#slicings.has(resource) && !this.#onlyCounted.has(resource);
  }

  /** Returns how one node, or else every node, slices the cards of the resource. */
  slicingsOf(resource: string, node?: string): Slicing[] {
    const byNode = this.#slicings.get(resource);
    if (node === undefined) return [...(byNode?.values() ?? [])];
    const slicing = byNode?.get(node);
    return slicing ? [slicing] : [];
  }
}
