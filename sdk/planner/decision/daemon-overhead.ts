// A new node pays for the daemons that would run on it. Each offering is charged for them in advance, so that every
// search sees only what is left, and provisioning a node starts them there.
import { allocateForRunningTask } from "../../engine/card-allocator.js";
import { inNumaDomain, NO_CARDS, NO_DEVICES } from "../../inventory/assignment.js";
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { selects } from "../../inventory/label-index.js";
import { has, type Mask, setBit } from "../../inventory/mask.js";
import { Definition } from "../../model/definition.js";
import { demandOn } from "../../model/demand.js";
import { compareText } from "../../model/dictionary.js";
import { compileSelector, matches, termsOf } from "../../model/selector.js";
import { sharePort } from "../../rules/ports.js";
import type { RuleContext } from "../../rules/rule.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { domainForRunningTask, overfillsDomain } from "../numa-running.js";
import type { SolverState } from "../solver-state.js";
import { suitableNodes } from "./strata.js";

/** A daemon that runs counts as it runs, since all the replicas of a workload share one definition. */
function daemonsOf({ running, catalog }: Inventory, declared: readonly Definition[]): Definition[] {
  const byId = new Map([...catalog.daemons, ...declared].map((daemon) => [daemon.id, daemon]));
  const waiting = [...byId.values()].filter(({ id }) => !running.get(id));
  return [...running.daemons, ...waiting].sort((a, b) => compareText(a.id, b.id));
}

/** Returns the daemon as it is for a node of unknown architecture, which is taken to be the commonest one. */
function onUnknownArch(daemon: Definition): Definition {
  const { require = {} } = daemon.spec;
  const terms = termsOf(require).flatMap(({ arch, ...rest }) =>
    arch === undefined || matches(compileSelector({ arch }), () => "amd64") ? [rest] : [],
  );
  return new Definition({ ...daemon.spec, require: terms });
}

/** Returns the slots of the offerings that the daemon's pools and node rules admit. */
function admittedOfferings({ inventory, cache }: SolverState, daemon: Definition): number[] {
  const context = { inventory, cache, replica: 0, tiers: [], excluded: [], confinements: [], repelledBy: [] };
  const admittedBy = (definition: Definition): Mask => {
    const { constraints, parts } = definition;
    return suitableNodes({ ...context, definition, constraints, part: parts[0] });
  };
  const [ifKnown, ifUnknown] = [admittedBy(daemon), admittedBy(onUnknownArch(daemon))];
  const { pools = [] } = daemon.spec;
  return inventory.offerings.flatMap(({ shape }, slot) => {
    const isInPools = pools.length === 0 || pools.includes(shape.tier.pool);
    const admitted = inventory.nodes.label(slot, "arch") === undefined ? ifUnknown : ifKnown;
    return isInPools && has(admitted, slot) ? [slot] : [];
  });
}

/** Puts a binding in an offering's slot (`sign` is 1), or takes it out (-1), past the journal and the totals. */
function setCharge({ nodes, columns }: Inventory, binding: Binding, sign: number): void {
  if (sign > 0) nodes.link(binding);
  else nodes.unlink(binding);
  columns.charge(binding, sign);
}

/** Charges the offering for one replica of the daemon. */
function charge(inventory: Inventory, daemon: Definition, slot: number): Binding[] {
  return daemon.tasks.map(({ demand }, task) => {
    const wanted = demandOn(demand, inventory.nodes.shape(slot)).cards.at(0);
    const numa = domainForRunningTask(inventory, { definition: daemon, replica: 0, task, slot });
    const devices = wanted ? allocateForRunningTask(inventory.columns, wanted, slot, NO_CARDS, numa) : NO_DEVICES;
    const binding = new Binding(daemon, 0, task, slot, inNumaDomain(devices, numa), true);
    setCharge(inventory, binding, 1);
    return binding;
  });
}

function isOverfull(inventory: Inventory, bindings: readonly Binding[]): boolean {
  if (bindings.some((binding) => overfillsDomain(inventory, binding))) return true;
  const { columns, nodes } = inventory;
  return bindings.some(({ demand, slot }) =>
    demand.amounts.some(
      ({ resource, units, optional }) =>
        units > 0 &&
        Object.hasOwn(nodes.shape(slot).sizes, resource) &&
        columns.resource(resource, optional).freeAt(slot) < 0,
    ),
  );
}

/** Brings the offerings' load up to date with the daemons that run, and with those that are about to be placed. */
export function chargeOfferings({ solver, declaredDaemons: declared }: EvaluationContext): void {
  const { inventory } = solver;
  const { running } = inventory;
  const load = inventory.nodes.offeringLoad;
  if (load.version === running.daemonsVersion && load.declared === declared) return;
  load.version = running.daemonsVersion;
  load.declared = declared;
  const daemons = daemonsOf(inventory, declared);
  if (daemons.length === load.daemons.length && daemons.every((each, index) => each === load.daemons[index])) return;

  for (const binding of load.bindings.flat()) setCharge(inventory, binding, -1);
  const bindings = inventory.offerings.map((): Binding[] => []);
  for (const daemon of daemons) {
    for (const slot of admittedOfferings(solver, daemon)) bindings[slot].push(...charge(inventory, daemon, slot));
  }
  load.daemons = daemons;
  load.bindings = bindings;
  load.overfull = [...bindings.keys()].filter((slot) => isOverfull(inventory, bindings[slot]));
}

/** Returns the topologies in which a hard `apart` of one workload keeps the other away. */
function repellingTopologies({ relations }: Definition, other: Definition): string[] {
  const terms = (relations?.apart ?? []).filter(({ hard, workloads }) => hard && selects(workloads, other));
  return terms.map(({ topology }) => topology);
}

/** Returns the topologies of which the two workloads cannot share a domain, because of anti-affinity or a port. */
export function conflictingTopologies(a: Definition, b: Definition): string[] {
  if (!a.relations && !b.relations) return [];
  return [...repellingTopologies(a, b), ...repellingTopologies(b, a), ...(sharePort(a, b) ? ["node"] : [])];
}

/** Clears the offerings that cannot hold their daemons, or whose daemons would keep the workload away. */
export function keepBesideDaemons({ inventory, definition }: RuleContext, candidates: Mask): void {
  const { nodes } = inventory;
  const load = nodes.offeringLoad;
  for (const slot of load.overfull) setBit(candidates, slot, false);
  for (const daemon of load.daemons) {
    const topologies = conflictingTopologies(daemon, definition);
    if (topologies.length === 0) continue;
    for (const [slot, bindings] of load.bindings.entries()) {
      const runsThere = bindings.some((binding) => binding.definition === daemon);
      if (runsThere && topologies.some((key) => nodes.label(slot, key) !== undefined)) setBit(candidates, slot, false);
    }
  }
}

/** Starts the offering's daemons on the node that was provisioned from it, and returns their ids. */
export function startDaemons(inventory: Inventory, offering: number, slot: number): string[] {
  const started: string[] = [];
  const bindings: Binding[] = [];
  let replica = 0;
  for (const { definition, task, devices } of inventory.nodes.offeringLoad.bindings.at(offering) ?? []) {
    if (task === 0) {
      const active = inventory.running.get(definition.id);
      replica = active?.replicaCount ?? 0;
      while (active?.bindingOf(replica, 0)) replica++;
      started.push(definition.id);
    }
    bindings.push(new Binding(definition, replica, task, slot, devices));
  }
  for (const binding of bindings) inventory.bind(binding);
  return started;
}
