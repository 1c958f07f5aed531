// Applies outages, one after another, to a fork of the planned fleet.
import { causeOf, describeNodes } from "../../../cli/output/reason-words.js";
import { FleetHandle } from "../../../sdk/handle/index.js";
import type { Fleet, Move, Plan, Provision, ReplicaRef, Unplaced, Warning } from "../../../sdk/index.js";
import { groupBy } from "../../../sdk/model/group-by.js";
import type { Outage } from "../project/project.js";
import type { Solved } from "./load.js";
import { locationsOf } from "./locations.js";
import { MapNodes } from "./map-nodes.js";
import { type NodeUsage, type Picture, pictureOf, positionsIn } from "./picture.js";

/** More arrows than this would hide the map. The list has every move. */
const MAX_ARROWS = 30;

export interface Stranded {
  workload: string;
  count: number;
  reason: string;
  /** This counts the nodes that refused the first of the replicas, for each reason. */
  refusals: string;
}

export interface OutageSummary {
  outage: Outage;
  /** This counts the nodes that it took away. */
  nodes: number;
  moves: Move[];
  /** After a failure these replicas run nowhere, and after a drain they run where they did. */
  stranded: Stranded[];
  provisions: Provision[];
  warnings: Warning[];
}

export interface WhatIf {
  picture: Picture;
  steps: OutageSummary[];
  /** These are some of the last step's moves, as positions in the picture. */
  arrows: [from: number, to: number][];
  nodesUp: number;
  /** These new nodes are still up. */
  provisions: Provision[];
  /** This many replicas still run on drained nodes, though they should have moved. */
  stuck: number;
  utilization: Record<string, number>;
}

interface Loss {
  nodes: string[];
  /** Nothing is provisioned from these, since their zones or racks have been taken away, in this step or before. */
  offerings: string[];
}

interface Effect {
  plan: Plan;
  moves: Move[];
}

export function strandedOf(unplaced: readonly Unplaced[]): Stranded[] {
  const groups = groupBy(unplaced, (replica) => JSON.stringify([replica.workload, causeOf(replica)]));
  return [...groups.values()].map(({ 0: first, length }) => ({
    workload: first.workload,
    count: length,
    reason: causeOf(first),
    refusals: describeNodes(first),
  }));
}

/** A zone is lost to new nodes too, even one that has no node at present. */
function domainOf(fleet: Fleet, mapNodes: MapNodes, { label, name, zone }: Outage): Loss & { doubts: Warning[] } {
  return new FleetHandle(fleet).read((state) => ({
    ...(label === "node"
      ? { nodes: mapNodes.idsNamed(name), offerings: [] }
      : state.failureDomain(label, { name, zone })),
    doubts: state.outageWarnings(),
  }));
}

function lingeringAfter(fleet: Fleet, loss: Loss): Warning[] {
  return new FleetHandle(fleet).read((state) => state.lingeringNodeWarnings({ domains: [loss], lose: 1 }));
}

function drain(fleet: Fleet, mapNodes: MapNodes, { nodes, offerings }: Loss, { placedBy }: Solved): Effect {
  const plan = fleet.drain({ node: [...nodes, ...offerings] }, { placedBy });
  fleet.apply(plan);
  mapNodes.follow(fleet, plan.provisions, [...nodes, ...plan.moves.flatMap(({ from, to }) => [from, to])]);
  const moves = plan.moves.map((move) => ({ ...move, from: mapNodes.nameOf(move.from), to: mapNodes.nameOf(move.to) }));
  return { plan, moves };
}

/** Follows the rules of `simulate failures`, but keeps the new placements. */
function fail(fleet: Fleet, mapNodes: MapNodes, loss: Loss, { options: { preempt } }: Solved): Effect {
  const before = fleet.fork();
  const { plan } = new FleetHandle(fleet).update((state) => state.loseDomains([{ name: "", ...loss }], { preempt }));
  const stopped = [...plan.placements, ...plan.unplaced];
  const locations = new Map(
    [...new Set(stopped.map(({ workload }) => workload))].map((id) => [id, nodesByReplica(before, id)]),
  );
  const origins = ({ workload, replica }: ReplicaRef): Map<string | undefined, string> =>
    locations.get(workload)?.get(replica) ?? new Map();
  const sources = plan.placements.map((placement) => {
    const id = origins(placement).get(placement.task) ?? origins(placement).get(undefined);
    return id && mapNodes.nameOf(id);
  });
  mapNodes.lose(loss.nodes);
  const left = stopped.flatMap((replica) => [...origins(replica).values()]);
  mapNodes.follow(fleet, plan.provisions, [...left, ...plan.placements.map(({ node }) => node)]);
  const moves = plan.placements.map(({ workload, replica, task, node, gpus, mig, numa }, index): Move => {
    const to = mapNodes.nameOf(node);
    return { workload, replica, task, from: sources[index] ?? to, to, gpus, mig, numa };
  });
  return { plan, moves };
}

/** Returns the node of each task of each replica. The task's name is undefined if it is the only one. */
function nodesByReplica(fleet: Fleet, id: string): Map<number, Map<string | undefined, string>> {
  const replicas = new Map<number, Map<string | undefined, string>>();
  for (const { replica, task, node } of locationsOf(fleet, id))
    replicas.set(replica, (replicas.get(replica) ?? new Map()).set(task, node));
  return replicas;
}

function arrowsOf(picture: Picture, moves: readonly Move[]): WhatIf["arrows"] {
  const positions = positionsIn(picture);
  const routes = [...groupBy(moves, ({ from, to }) => JSON.stringify([from, to])).values()];
  return routes
    .filter((_, index) => index % Math.ceil(routes.length / MAX_ARROWS) === 0)
    .map(([{ from, to }]) => [positions.get(from) as number, positions.get(to) as number]);
}

const keyOf = ({ workload, replica }: ReplicaRef): string => `${replica} ${workload}`;

export function whatIf(solved: Solved, usages: readonly NodeUsage[], outages: readonly Outage[]): WhatIf {
  const fleet = solved.fleet.fork();
  const mapNodes = new MapNodes(usages);
  const offerings = new Set<string>();
  const stuck = new Set<string>();
  const steps = outages.map((outage): OutageSummary => {
    const domain = domainOf(fleet, mapNodes, outage);
    for (const id of domain.offerings) offerings.add(id);
    const loss = { nodes: domain.nodes, offerings: [...offerings] };
    if (loss.nodes.length === 0) return { outage, nodes: 0, moves: [], stranded: [], provisions: [], warnings: [] };
    if (outage.action === "fail") domain.doubts.push(...lingeringAfter(fleet, loss));
    const { answer, warnings } = solved.withWarnings(() =>
      ({ fail, drain })[outage.action](fleet, mapNodes, loss, solved),
    );
    const { plan, moves } = answer;
    if (outage.action === "fail")
      warnings.push(...new FleetHandle(fleet).read((state) => state.downNodeWarnings(plan)));
    if (outage.action === "drain") for (const replica of plan.unplaced) stuck.add(keyOf(replica));
    // A replica that has moved or failed since is stuck no longer.
    for (const replica of outage.action === "drain" ? moves : [...moves, ...plan.unplaced])
      stuck.delete(keyOf(replica));
    const provisions = plan.provisions.map((provision) => ({ ...provision, node: mapNodes.nameOf(provision.node) }));
    const stranded = strandedOf(plan.unplaced);
    return { outage, nodes: loss.nodes.length, moves, stranded, provisions, warnings: [...domain.doubts, ...warnings] };
  });
  const picture = pictureOf(mapNodes.usages);
  const up = new Set(mapNodes.usages.filter(({ state }) => state !== "unreachable").map(({ id }) => id));
  return {
    picture,
    steps,
    arrows: arrowsOf(picture, steps.at(-1)?.moves ?? []),
    nodesUp: up.size,
    provisions: steps.flatMap(({ provisions }) => provisions).filter(({ node }) => up.has(node)),
    stuck: stuck.size,
    utilization: new FleetHandle(fleet).read((state) => state.utilization()),
  };
}
