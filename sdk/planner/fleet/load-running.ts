// Turns a document's `running` list into bindings. The list is taken as fact, even where it overcommits a node.

import { allocateForRunningTask } from "../../engine/card-allocator.js";
import { type Assignment, inNumaDomain, NO_CARDS, NO_DEVICES } from "../../inventory/assignment.js";
import { Binding } from "../../inventory/binding.js";
import { slotOfNode } from "../../inventory/find-node.js";
import type { Inventory } from "../../inventory/inventory.js";
import { checkUnique, checkWorkload } from "../../model/consistency.js";
import { sequentialCompiler } from "../../model/define.js";
import type { Definition } from "../../model/definition.js";
import { type Demand, demandOn } from "../../model/demand.js";
import { type ErrorCode, FleetfitError, type Segments, show, type Warning } from "../../model/errors.js";
import type { Shape } from "../../model/shape.js";
import { suggest } from "../../model/suggest.js";
import type { Location, ReplicaStatus, RunningWorkload, Workload } from "../../model/types.js";
import { domainForRunningTask, needsDomain, settleDomain, statedDomain } from "../numa-running.js";
import { checkInstance, checkStatedInstance, guessedStartWarnings } from "../running-instances.js";

/** A task that the document lists as running. `devices` is undefined if the document does not say which it holds. */
interface RunningTask {
  readonly definition: Definition;
  readonly replica: number;
  readonly task: number;
  readonly slot: number;
  readonly devices: Assignment | undefined;
  readonly status: ReplicaStatus | undefined;
  readonly numa: number | undefined;
  readonly at: Segments;
}

function refuse(code: ErrorCode, problem: string, ...segments: Segments): never {
  throw new FleetfitError(code, problem, { segments });
}

function tasksAt({ tasks }: Definition, task: string, at: Segments): number[] {
  const names = tasks.map(({ name }) => name);
  if (!names.includes(task))
    refuse("invalid-value", `there is no task ${show(task)}; ${suggest(task, names)}`, ...at, "task");
  return [names.indexOf(task)];
}

/** Deals one location's cards to its tasks, in order. `wanted` says how many each task asks for. */
function cardsAt(wanted: readonly number[], gpus: readonly number[], available: number, at: Segments): number[][] {
  const missing = gpus.find((card) => card >= available);
  if (missing !== undefined) {
    refuse("invalid-value", `there is no card ${missing}; the node has ${available}, numbered from 0`, ...at, "gpus");
  }
  const counts = wanted.map((count) => Math.min(count, available));
  const total = counts.reduce((sum, count) => sum + count, 0);
  if (gpus.length !== total) {
    refuse(
      "contradiction",
      `it lists ${gpus.length} cards, but the workload's gpu asks for ${total}; make them agree`,
      ...at,
      "gpus",
    );
  }
  const rest = [...gpus];
  return counts.map((count) => {
    const cards = rest.splice(0, count).sort((a, b) => a - b);
    if (new Set(cards).size < count)
      refuse("contradiction", "it lists one card twice; a task's cards are distinct", ...at, "gpus");
    return cards;
  });
}

function statusAt({ name, health, protection }: Location): ReplicaStatus | undefined {
  if (!health && !protection) return name ? { name } : undefined;
  return { ...(name && { name }), ...(health && { health }), ...(protection && { protection }) };
}

/** Returns the devices of each of a location's tasks. An entry is undefined if the location does not say. */
function devicesAt(
  demands: readonly Demand[],
  shape: Shape,
  location: Location,
  at: Segments,
): RunningTask["devices"][] {
  const stated = demands.map((demand) => demand.cards.at(0)?.count ?? 0);
  const wanted = demands.map((demand) => demandOn(demand, shape).cards.at(0)?.count ?? 0);
  // An entry may leave out the cards that a capability implies, as version 1 did.
  const { gpus = [] } = location;
  const listed = gpus.length > stated.reduce((sum, count) => sum + count, 0) ? wanted : stated;
  const cards = gpus.length > 0 ? cardsAt(listed, gpus, shape.cards.length, at) : undefined;
  checkStatedInstance(
    location,
    demands.map(({ cards }) => cards.at(0)),
    at,
  );
  return demands.map((demand, position) => {
    const named = listed[position] > 0 ? cards?.[position] : undefined;
    const profile = demand.cards.at(0)?.profile;
    const instance = profile !== undefined && location.mig && { mig: { profile, start: location.mig.start } };
    return wanted[position] === 0 ? NO_DEVICES : named && { cards: named, ...instance };
  });
}

function runningTasksOf(
  inventory: Inventory,
  { at: locations, ...spec }: RunningWorkload,
  position: number,
  compile: (spec: Workload) => Definition,
): RunningTask[] {
  const root = ["running", position];
  checkWorkload(spec, root);
  const definition = compile(spec);
  const entries: RunningTask[] = [];
  const seen = definition.tasks.map(() => new Set<number>());
  const allTasks = [...definition.tasks.keys()];
  const mayHoldCards = definition.tasks.some(({ demand }) => demand.cards.length > 0 || demand.onCards);
  const demandOf = (task: number): Demand => definition.tasks[task].demand;
  locations.forEach((location, index) => {
    const at = ["running", position, "at", index];
    const slot = inventory.nodes.slotOf(location.node) ?? slotOfNode(inventory, location.node, [...at, "node"]);
    const tasks = location.task === undefined ? allTasks : tasksAt(definition, location.task, at);
    const shape = inventory.nodes.shape(slot);
    const concernsCards = mayHoldCards || location.gpus || location.mig;
    const devices = concernsCards ? devicesAt(tasks.map(demandOf), shape, location, at) : undefined;
    for (let nth = 0; nth < tasks.length; nth++) {
      const task = tasks[nth];
      const replica = location.replica ?? seen[task].size;
      if (seen[task].has(replica))
        refuse("duplicate-id", `replica ${replica} is listed twice; number each entry`, ...at);
      seen[task].add(replica);
      entries.push({
        status: statusAt(location),
        definition,
        replica,
        task,
        slot,
        devices: devices ? devices[nth] : NO_DEVICES,
        at,
        numa: statedDomain(shape, location, at),
      });
    }
  });
  for (const { replica } of seen.length > 1 ? entries : []) {
    const absent = seen.findIndex((replicas) => !replicas.has(replica));
    if (absent < 0) continue;
    const problem = `replica ${replica} has no entry for its task ${show(definition.tasks[absent].name)}; add one`;
    refuse("missing-key", problem, ...root, "at");
  }
  return entries;
}

/** The caller must have validated `running` against its schema. */
export function loadRunning(inventory: Inventory, running: readonly RunningWorkload[]): Warning[] {
  const ids = running.map(({ id }) => id);
  checkUnique(ids, "workload id", (index) => ["running", index, "id"]);
  // Cards that the document names are bound first, so that the cards chosen here avoid them.
  const unnamed: RunningTask[] = [];
  const withoutStart: RunningTask[] = [];
  const withoutDomain: Binding[] = [];
  const bind = (entry: RunningTask, devices: Assignment, numa = entry.numa): void => {
    const { definition, replica, task, slot, status } = entry;
    const binding = new Binding(definition, replica, task, slot, inNumaDomain(devices, numa)).withStatus(status);
    inventory.bind(binding);
    if (numa === undefined && needsDomain(inventory, binding)) withoutDomain.push(binding);
  };
  const compile = sequentialCompiler();
  running.forEach((workload, index) => {
    for (const entry of runningTasksOf(inventory, workload, index, compile)) {
      const { devices, definition, task } = entry;
      const needsInstance = definition.tasks[task].demand.cards.at(0)?.profile !== undefined;
      if (!devices) unnamed.push(entry);
      else if (needsInstance && !devices.mig) withoutStart.push(entry);
      else {
        checkInstance(inventory, entry.slot, devices, entry.at);
        bind(entry, devices);
      }
    }
  });
  // A task with cards has little choice of NUMA domain, so the others get theirs last.
  for (const binding of withoutDomain) if (binding.cards.length > 0) settleDomain(inventory, binding);
  // The largest instances go first, since they have the fewest starts.
  const sizeOf = ({ definition, task }: RunningTask): number => {
    const { profile, share = 0 } = definition.tasks[task].demand.cards.at(0) ?? {};
    return profile === undefined ? 0 : share;
  };
  for (const entry of [withoutStart, unnamed].flatMap((entries) => entries.sort((a, b) => sizeOf(b) - sizeOf(a)))) {
    const kept = entry.devices?.cards ?? NO_CARDS;
    const [wanted] = demandOn(entry.definition.tasks[entry.task].demand, inventory.nodes.shape(entry.slot)).cards;
    const numa = entry.numa ?? domainForRunningTask(inventory, entry, kept);
    bind(entry, allocateForRunningTask(inventory.columns, wanted, entry.slot, kept, numa), numa);
  }
  for (const binding of withoutDomain) if (binding.cards.length === 0) settleDomain(inventory, binding);
  return guessedStartWarnings(inventory, [...withoutStart, ...unnamed]);
}
