// The map's data is in flat arrays, because copying 100,000 objects out of the worker would stall the page.
import type { NodeState, NodeView } from "../../../sdk/index.js";
import { own } from "../../../sdk/model/dictionary.js";

export const STATES = ["ready", "cordoned", "unreachable"] as const satisfies NodeState[];

/** A rack is a range of the picture's nodes. Nodes without the label form a rack with no name. */
export interface Rack {
  name?: string;
  start: number;
  count: number;
}

export interface Zone {
  name?: string;
  count: number;
  racks: Rack[];
}

/** Nodes are in order of zone and rack. Each fraction says how much is allocated, from 0 to 1. */
export interface Picture {
  zones: Zone[];
  ids: string[];
  /** Each entry is a position in STATES. */
  states: Uint8Array;
  /** An entry is 1 if a plan adds the node. */
  added: Uint8Array;
  cpu: Float32Array;
  memory: Float32Array;
  /** Each entry is the fraction of the node's fullest resource. */
  fill: Float32Array;
  /** Node i has the cards from `firstCard[i]` up to `firstCard[i + 1]`. */
  firstCard: Uint32Array;
  cards: Float32Array;
}

/** This is all that is kept of a node from one picture to the next. */
export interface NodeUsage {
  id: string;
  zone?: string;
  rack?: string;
  state: NodeState;
  added: boolean;
  cpu: number;
  memory: number;
  fill: number;
  cards: number[];
}

function taken({ resources, free }: Pick<NodeView, "resources" | "free">, name: string): number {
  const total = own(resources, name);
  return total ? Math.min(1, 1 - free[name] / total) : 0;
}

function fullest(view: Pick<NodeView, "resources" | "free">): number {
  return Object.keys(view.resources).reduce((most, name) => Math.max(most, taken(view, name)), 0);
}

export function usageOf(view: NodeView, added: boolean): NodeUsage {
  const { id, state, labels, gpus } = view;
  const cards = gpus.map((card) => Math.min(1, Math.max(1 - card.share, fullest(card))));
  const fill = Math.max(fullest(view), cards.reduce((sum, card) => sum + card, 0) / (cards.length || 1));
  const [cpu, memory] = [taken(view, "cpu"), taken(view, "memory")];
  return { id, zone: labels.zone, rack: labels.rack, state, added, cpu, memory, fill, cards };
}

function grouped(nodes: Iterable<NodeUsage>, label: "zone" | "rack"): Map<string | undefined, NodeUsage[]> {
  const groups = new Map<string | undefined, NodeUsage[]>();
  for (const node of nodes) {
    const group = groups.get(node[label]);
    if (group) group.push(node);
    else groups.set(node[label], [node]);
  }
  return groups;
}

export function pictureOf(usages: Iterable<NodeUsage>): Picture {
  const nodes: NodeUsage[] = [];
  const zones = [...grouped(usages, "zone")].map(([name, inZone]): Zone => {
    const racks = [...grouped(inZone, "rack")].map(([rack, inRack]): Rack => {
      const start = nodes.length;
      for (const node of inRack) nodes.push(node);
      return { name: rack, start, count: inRack.length };
    });
    return { name, count: inZone.length, racks };
  });
  const firstCard = new Uint32Array(nodes.length + 1);
  for (const [index, { cards }] of nodes.entries()) firstCard[index + 1] = firstCard[index] + cards.length;
  return {
    zones,
    ids: nodes.map(({ id }) => id),
    states: new Uint8Array(nodes.map(({ state }) => STATES.indexOf(state))),
    added: new Uint8Array(nodes.map(({ added }) => Number(added))),
    cpu: new Float32Array(nodes.map(({ cpu }) => cpu)),
    memory: new Float32Array(nodes.map(({ memory }) => memory)),
    fill: new Float32Array(nodes.map(({ fill }) => fill)),
    firstCard,
    cards: new Float32Array(nodes.flatMap(({ cards }) => cards)),
  };
}

export function positionsIn({ ids }: Picture): Map<string, number> {
  return new Map(ids.map((id, position) => [id, position]));
}
