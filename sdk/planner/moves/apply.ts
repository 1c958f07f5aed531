// A plan lists its steps by kind, but `with` and `spread` held in the order in which the planner took them: workload by
// workload, evicting only when it had to. So they are checked in that order. Evicting sooner only leaves more room.
import type { Binding } from "../../inventory/binding.js";
import { slotOfNode } from "../../inventory/find-node.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import type { CheckedPlan, Step } from "../../model/plan-schema.js";
import type { TaskRef } from "../../model/results.js";
import { gangAnchor } from "../../rules/together.js";
import { changeInPlace } from "../declare/change-in-place.js";
import { placingOrder } from "../declare/order.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { cordon } from "./drain.js";
import { Followers } from "./followers.js";
import { tasksOf } from "./lift.js";
import { faultOf, invalid, nameOf, runningAt, Steps, taskIndex } from "./steps.js";

type Eviction = Step<"evictions"> & { readonly at: Segments };

/** What a plan does for one workload. */
interface Turn {
  readonly definition: Definition;
  /** Evictions of its own replicas, and of others in its favour, the last first. */
  readonly own: Eviction[];
  readonly victims: Eviction[];
  readonly refused: number[];
  places: boolean;
  opened: boolean;
}

/** Cuts a list into the runs of steps that concern one replica, each with its position in the list. */
function* byReplica<T extends TaskRef>(steps: readonly T[]): Generator<[T[], number]> {
  for (let start = 0, end = 0; start < steps.length; start = end) {
    const { workload, replica } = steps[start];
    const tasks = new Set<string>();
    while (steps[end]?.workload === workload && steps[end].replica === replica && !tasks.has(steps[end].task))
      tasks.add(steps[end++].task);
    yield [steps.slice(start, end), start];
  }
}

class Application {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly steps: Steps;
  private readonly turns = new Map<string, Turn>();
  /** The gangs that have gained or been robbed of a replica since they were last found whole. */
  private readonly gangs = new Map<string, Segments>();

  constructor(solver: SolverState, plan: CheckedPlan, definitions: readonly Definition[]) {
    this.builder = new PlanBuilder(new EvaluationContext(solver, { batch: definitions }));
    this.inventory = solver.inventory;
    this.steps = new Steps(this.builder, plan.provisions);
    for (const definition of placingOrder(definitions))
      this.turns.set(definition.id, { definition, own: [], victims: [], refused: [], places: false, opened: false });
  }

  /** If the workloads may have been `reordered`, each takes its turn only when a step cannot do without that. */
  run(
    { placements = [], evictions = [], moves = [], unplaced = [], cordons = [] }: CheckedPlan,
    reordered: boolean,
  ): void {
    const { inventory, steps, turns } = this;
    cordon(
      inventory,
      cordons.map((id, index) => slotOfNode(inventory, id, ["plan", "cordons", index])),
    );
    for (const { workload, replica } of unplaced) turns.get(workload)?.refused.push(replica);
    for (const [index, { workload }] of placements.entries()) this.turnOf(workload, index).places = true;
    for (const eviction of this.checked(evictions).reverse()) {
      const isVictim = eviction.reason === "preempted";
      const turn = moves.length > 0 ? undefined : turns.get((isVictim ? eviction.for : eviction.workload) ?? "");
      if (turn) (isVictim ? turn.victims : turn.own).push(eviction);
      else this.evict(eviction);
    }
    if (moves.length > 0) steps.move(moves, new Followers(this.builder.evaluation.solver));

    const firstEviction = ({ own }: Turn): number => Number(own.at(-1)?.at[1] ?? -1);
    const waiting = [...turns.values()];
    if (reordered) waiting.sort((a, b) => firstEviction(a) - firstEviction(b));
    let next = 0;
    const openNext = (): boolean => {
      if (!reordered || next === waiting.length) return false;
      this.tryToOpen(waiting[next++]);
      return true;
    };
    let current: Turn | undefined;
    for (const [run, position] of byReplica(placements)) {
      const turn = this.turnOf(run[0].workload, position);
      if (current !== turn) while (this.evict(current?.victims.pop()));
      current = turn;
      if (reordered) while (!this.tryToOpen(turn) && openNext());
      while (!turn.opened) this.open(reordered ? turn : waiting[next++]);
      this.place(turn, run, ["placements", position], () => this.evict(turn.victims.pop()) || openNext());
    }
    for (const { victims } of turns.values()) while (this.evict(victims.pop()));
    while (openNext());
    for (const turn of waiting) if (!turn.opened) this.open(turn);
    while (steps.provisionNext());
    for (const id of this.gangs.keys()) this.checkGang(id);
  }

  private turnOf(workload: string, position: number): Turn {
    const turn = this.turns.get(workload);
    if (turn) return turn;
    const problem = `the workload ${show(workload)} was not given; pass apply the workloads that the plan was made for`;
    throw new FleetfitError("invalid-plan", problem, { segments: ["plan", "placements", position] });
  }

  /** Each must name a running task that may be evicted, once, and with the rest of its replica. */
  private checked(steps: readonly Step<"evictions">[]): Eviction[] {
    const { inventory } = this;
    const evicted = new Map<Binding, Eviction>();
    steps.forEach((step, index) => {
      const at = ["evictions", index];
      const binding = runningAt(inventory, step, step.node, at);
      const { pinned, priority } = binding.definition;
      if (evicted.has(binding)) invalid(`${nameOf(step)} is evicted twice`, at);
      if (pinned && (step.reason === "preempted" || step.reason === "replaced"))
        invalid(`${nameOf(step)} is pinned`, at);
      if (step.reason === "preempted" && priority >= (this.turns.get(step.for ?? "")?.definition.priority ?? Infinity))
        invalid(`${nameOf(step)} is not of lower priority than ${show(step.for)}`, at);
      evicted.set(binding, { ...step, at });
    });
    for (const [binding, step] of evicted) {
      if (!tasksOf(inventory, binding).every((task) => evicted.has(task)))
        invalid(`only some tasks of ${nameOf(step)} are evicted`, step.at);
    }
    return [...evicted.values()];
  }

  /** False if there is none. */
  private evict(step: Eviction | undefined): boolean {
    if (!step) return false;
    const binding = runningAt(this.inventory, step, step.node, step.at);
    if (step.reason === "preempted" && binding.definition.spec.gang) this.gangs.set(step.workload, step.at);
    this.inventory.unbind(binding);
    return true;
  }

  private checkGang(id: string): void {
    const [active, at] = [this.inventory.running.get(id), this.gangs.get(id)];
    if (at && active && active.replicaCount < active.definition.gangSize)
      invalid(`the gang ${show(id)} would be left with too few replicas`, at);
    this.gangs.delete(id);
  }

  /** Evicts what the workload gives up. The rest takes its new fields, unless the plan had to leave all as it was. */
  private open(turn: Turn): void {
    const { inventory, builder } = this;
    const { definition, own, refused, places } = turn;
    const { id, spec } = definition;
    this.checkGang(id);
    const goesFirst = ({ reason }: Eviction): boolean => reason === "node-lost" || spec.replicas === "all";
    for (const step of own) if (goesFirst(step)) this.evict(step);
    const mark = inventory.mark();
    const active = inventory.running.get(id);
    const old = active?.definition;
    const changes = old && JSON.stringify(old.spec) !== JSON.stringify(spec);
    const refusesRunning = refused.some((replica) => active?.bindingOf(replica, 0));
    const shrinks = (active?.replicaCount ?? 0) > Number(spec.replicas ?? 1);
    let outdated: number[] = [];
    if (active && changes)
      outdated = old.hasSameNeeds(definition) ? changeInPlace(builder, active, definition) : active.replicas();
    for (const step of own) if (!goesFirst(step)) this.evict(step);
    const left = outdated.find((replica) => inventory.running.get(id)?.bindingOf(replica, 0));
    // A pinned replica on a lost node is refused even when the rest of the declaration goes through.
    if (refusesRunning && !places && own.length === 0 && (left !== undefined || shrinks || !old?.pinned))
      inventory.rollback(mark);
    else if (left !== undefined)
      invalid(`${nameOf({ workload: id, replica: left })} cannot stay as it is, and is not evicted`, ["evictions"]);
    turn.opened = true;
  }

  private tryToOpen(turn: Turn): boolean {
    return turn.opened || !faultOf(this.inventory, () => this.open(turn));
  }

  private place({ definition }: Turn, run: readonly Step<"placements">[], at: Segments, catchUp: () => boolean): void {
    const { inventory, steps } = this;
    const { id, spec, tasks, together, gangTopology } = definition;
    const active = inventory.running.get(id);
    if (run.length !== tasks.length || run.some(({ task }) => taskIndex(definition, task) < 0))
      invalid(`${nameOf(run[0])} does not list just the tasks of its workload`, at);
    if (active?.bindingOf(run[0].replica, 0)) invalid(`${nameOf(run[0])} is running already`, at);
    const bindings = steps.admit(definition, run, at, undefined, catchUp);
    const isSurplus =
      spec.replicas === "all"
        ? inventory.nodes.bindings(bindings[0].slot).some((other) => other.definition.id === id)
        : (active?.replicaCount ?? 0) >= (spec.replicas ?? 1);
    if (isSurplus) invalid(`${nameOf(run[0])} is more than its workload asks for`, at);
    if (tasks.length > 1 && together !== "none") steps.checkTogether(bindings, together, at);
    if (gangTopology !== undefined)
      steps.checkTogether([gangAnchor(inventory, definition) ?? bindings[0], ...bindings], gangTopology, at);
    if (spec.gang) this.gangs.set(id, at);
    for (const binding of bindings) inventory.bind(binding);
  }
}

/** Changes the inventory as the plan says, or throws; the caller's transaction then undoes the steps so far. */
export function applyPlan(solver: SolverState, plan: CheckedPlan, definitions: readonly Definition[]): void {
  const basis = solver.inventory.basis();
  if (plan.basis !== basis) {
    const problem = `it was made for a fleet in the state ${show(plan.basis)}, and this one is in ${show(basis)}; make the plan again`;
    throw new FleetfitError("stale-plan", problem, { segments: ["plan", "basis"] });
  }
  const attempt = (reordered: boolean): FleetfitError | undefined =>
    faultOf(solver.inventory, () => new Application(solver, plan, definitions).run(plan, reordered));
  const fault = attempt(false);
  // A plan does not say whether `optimize` took the workloads in an order of its own.
  if (fault && (definitions.length < 2 || attempt(true))) throw fault;
}
