import type { Fleet, Provision } from "../../../sdk/index.js";
import { type NodeUsage, usageOf } from "./picture.js";

/**
 * These are the nodes on the map during a series of outages. A failed node has left the fleet but keeps its place and
 * its name here. The fleet may give its id to a new node, which is then shown under the next free name.
 */
export class MapNodes {
  readonly usages: NodeUsage[];
  /** This maps the id of each node in the fleet to its place in `usages`. */
  readonly #live: Map<string, number>;
  readonly #names: Set<string>;

  constructor(usages: readonly NodeUsage[]) {
    this.usages = [...usages];
    this.#live = new Map(usages.map(({ id }, index) => [id, index]));
    this.#names = new Set(this.#live.keys());
  }

  nameOf(id: string): string {
    return this.usages[this.#live.get(id) as number].id;
  }

  /** Returns the id of the node that is shown under this name, or none if it has failed. */
  idsNamed(name: string): string[] {
    return [...this.#live].filter(([, index]) => this.usages[index].id === name).map(([id]) => id);
  }

  lose(ids: readonly string[]): void {
    for (const id of ids) {
      const index = this.#live.get(id) as number;
      const cards = this.usages[index].cards.map(() => 0);
      this.usages[index] = { ...this.usages[index], state: "unreachable", cpu: 0, memory: 0, fill: 0, cards };
      this.#live.delete(id);
    }
  }

  /** Adds the new nodes, and looks again at those that have changed. */
  follow(fleet: Fleet, provisions: readonly Provision[], changed: readonly string[]): void {
    const ids = new Set([...provisions.map(({ node }) => node), ...changed]);
    for (const view of ids.size > 0 ? fleet.nodes({ node: [...ids] }) : []) {
      const index = this.#live.get(view.id) ?? this.usages.length;
      const last = this.usages.at(index);
      this.usages[index] = { ...usageOf(view, last?.added ?? true), id: last?.id ?? this.#freeName(view.id) };
      this.#live.set(view.id, index);
    }
  }

  /** A new node's id ends in a number. */
  #freeName(id: string): string {
    let name = id;
    while (this.#names.has(name)) name = name.replace(/\d*$/, (number) => String(Number(number) + 1));
    this.#names.add(name);
    return name;
  }
}
