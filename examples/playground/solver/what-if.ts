// Applies outages, one after another, to a fork of the planned fleet.

import { causesOf, concernsReplica, describeReason, mainReason } from "../../../cli/output/reason-words.js";
import { count } from "../../../cli/output/words.js";
import { FleetHandle } from "../../../sdk/handle/index.js";
import type { Fleet, Move, Plan, ReasonCount } from "../../../sdk/index.js";
import { countUnplaced } from "./overview.js";
import { type NodeUsage, type Picture, pictureOf, STATES, usageOf } from "./picture.js";

const MAX_MOVES = 30;
const MAX_REASONS = 3;

export interface NodeGroup {
  label: "node" | "rack" | "zone";
  name: string;
}

export interface Outage extends NodeGroup {
  action: "fail" | "drain";
}

export interface OutageSummary {
  outage: Outage;
  /** This counts the moved tasks. If there are many, `moves` is an even sample of them. */
  moved: number;
  moves: Move[];
  stranded: { workload: string; count: number; reason: string }[];
  provisions: number;
  costPerHour: number;
}

export interface WhatIf {
  picture: Picture;
  steps: OutageSummary[];
  /** These are the last step's listed moves, as positions in the picture. */
  arrows: [from: number, to: number][];
}

interface OutageEffect {
  plan: Plan;
  moves: Move[];
  lost: string[];
  /** These nodes have changed. */
  touched: string[];
}

function drain(fleet: Fleet, { label, name }: NodeGroup): OutageEffect {
  const plan = fleet.drain({ [label]: name });
  fleet.apply(plan);
  const { moves, cordons = [] } = plan;
  return { plan, moves, lost: [], touched: [...cordons, ...moves.flatMap(({ from, to }) => [from, to])] };
}

/** Follows the rules of `simulate failures`, but keeps the new placements. */
function fail(fleet: Fleet, { label, name }: NodeGroup): OutageEffect {
  const before = fleet.fork();
  const { plan, lost } = new FleetHandle(fleet).update((state) => {
    const domains = state.failureDomains(label).filter((domain) => domain.name === name);
    return { plan: state.loseDomains(domains).plan, lost: domains.flatMap(({ nodes }) => nodes) };
  });
  const stopped = [...plan.placements, ...plan.unplaced];
  const locations = new Map(
    [...new Set(stopped.map(({ workload }) => workload))].map((id) => [id, nodesByReplica(before, id)]),
  );
  const origins = ({ workload, replica }: (typeof stopped)[number]): Map<string | undefined, string> =>
    locations.get(workload)?.get(replica) ?? new Map();
  const moves = plan.placements.map((placement): Move => {
    const { workload, replica, task, node: to, gpus } = placement;
    const from = origins(placement);
    return { workload, replica, task, from: from.get(task) ?? from.get(undefined) ?? to, to, gpus };
  });
  const left = stopped.flatMap((replica) => [...origins(replica).values()]);
  return { plan, moves, lost, touched: [...left, ...moves.map(({ to }) => to)] };
}

/** Returns the node of each task of each replica. The task's name is undefined if it is the only one. */
function nodesByReplica(fleet: Fleet, id: string): Map<number, Map<string | undefined, string>> {
  const replicas = new Map<number, Map<string | undefined, string>>();
  for (const [position, { replica = position, task, node }] of (fleet.running(id)?.at ?? []).entries())
    replicas.set(replica, (replicas.get(replica) ?? new Map()).set(task, node));
  return replicas;
}

/** Lists several reasons, since the commonest is often just that of the nodes that were never candidates. */
function describeReasons(reasons: readonly ReasonCount[]): string {
  if (reasons.length === 0 || reasons.some(concernsReplica)) return mainReason(reasons);
  return causesOf(reasons)
    .slice(0, MAX_REASONS)
    .map((reason) => `${describeReason(reason)} (${count(reason.nodes)})`)
    .join(", ");
}

/** A failed node has left the fleet but keeps its place on the map, though a new node may take its id. */
class MapNodes {
  readonly usages: NodeUsage[];
  private readonly live: Map<string, number>;

  constructor(usages: readonly NodeUsage[]) {
    this.usages = [...usages];
    this.live = new Map(usages.map(({ id }, index) => [id, index]));
  }

  follow(fleet: Fleet, { lost, touched }: OutageEffect): void {
    const { usages, live } = this;
    for (const id of lost) {
      const index = live.get(id) as number;
      const cards = usages[index].cards.map(() => 0);
      usages[index] = { ...usages[index], state: "unreachable", cpu: 0, memory: 0, fill: 0, cards };
      live.delete(id);
    }
    for (const view of touched.length > 0 ? fleet.nodes({ node: [...new Set(touched)] }) : []) {
      const index = live.get(view.id) ?? usages.length;
      usages[index] = usageOf(view, usages.at(index)?.added ?? true);
      live.set(view.id, index);
    }
  }
}

function arrowsOf({ ids, states }: Picture, moves: readonly Move[]): WhatIf["arrows"] {
  const find = (id: string, isDown: boolean): number =>
    ids.findIndex((each, node) => each === id && (STATES[states[node]] === "unreachable") === isDown);
  return moves.map(({ from, to }) => {
    const lost = find(from, true);
    return [lost < 0 ? find(from, false) : lost, find(to, false)];
  });
}

export function whatIf(planned: Fleet, usages: readonly NodeUsage[], outages: readonly Outage[]): WhatIf {
  const fleet = planned.fork();
  const mapNodes = new MapNodes(usages);
  const steps = outages.map((outage): OutageSummary => {
    const step = { fail, drain }[outage.action](fleet, outage);
    mapNodes.follow(fleet, step);
    const { plan, moves } = step;
    const stranded = [...countUnplaced(plan.unplaced).values()];
    return {
      outage,
      moved: moves.length,
      moves: moves.filter((_, index) => index % Math.ceil(moves.length / MAX_MOVES) === 0),
      stranded: stranded.map(({ workload, count, reasons }) => ({ workload, count, reason: describeReasons(reasons) })),
      provisions: plan.provisions.length,
      costPerHour: plan.summary.costPerHour,
    };
  });
  const picture = pictureOf(mapNodes.usages);
  return { picture, steps, arrows: arrowsOf(picture, steps.at(-1)?.moves ?? []) };
}
