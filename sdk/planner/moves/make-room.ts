// Makes room for new workloads by moving what is in their way. Preemption already finds the fewest replicas that must
// leave a node, so this lets the newcomer preempt in a trial, and then moves the victims instead of evicting them.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, intersect, type Mask, setBit } from "../../inventory/mask.js";
import { memoize } from "../../model/bounded-cache.js";
import type { Definition } from "../../model/definition.js";
import type { Plan } from "../../model/results.js";
import { Request, type Scope } from "../decision/request.js";
import { addReplicas } from "../declare/add-replicas.js";
import { declareAll } from "../declare/batch.js";
import { declare } from "../declare/declare.js";
import { placingOrder } from "../declare/order.js";
import { mayMove } from "../disruption.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { AffinityDependents } from "./dependents.js";
import { bindTentatively, tasksOf } from "./detach.js";
import { hardestFirst } from "./move-order.js";
import { Mover } from "./mover.js";
import { tryMoves } from "./replay-moves.js";
import { skipStopovers } from "./stopovers.js";

/** One group of replicas gives up after this many choices of victims that could not all move. */
const MAX_ATTEMPTS = 64;

/** The newcomers would run as `bindings` if the `victims` were gone. */
interface Clearing {
  readonly bindings: readonly Binding[];
  readonly victims: readonly Binding[];
}

function cardModelsOf({ nodes }: Inventory, { slot, cards }: Binding): string {
  return [...new Set(cards.map((card) => nodes.shape(slot).cards[card]?.model))].sort().join("\0");
}

/** A program that runs on one model of card may not run on another, unless its workload lists the models that it takes. */
function isTiedToModel({ cards, demand }: Binding): boolean {
  return cards.length > 0 && demand.cards[0].models === undefined;
}

class RoomMaker {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly mover: Mover;
  private readonly maxMoves: number;
  private readonly newcomers: ReadonlySet<string>;
  /** Replicas of these kinds have found no other place. */
  private readonly stuck = new Set<string>();
  /** Every search asks about every running task, so a workload's key is made once. */
  private readonly workloadKindOf = memoize(
    ({ id, fitKey, relations }: Definition) => `\0${relations ? id : ""} ${fitKey}`,
    Number.POSITIVE_INFINITY,
  );
  /** The trials share a builder, and so what preemption knows of each node, for as long as the same kinds are stuck. */
  private trial: PlanBuilder;

  constructor(builder: PlanBuilder, definitions: readonly Definition[], maxMoves: number) {
    const { solver } = builder.evaluation;
    this.builder = builder;
    this.inventory = builder.inventory;
    this.mover = new Mover(builder, new AffinityDependents(solver));
    this.maxMoves = maxMoves;
    this.newcomers = new Set(definitions.map(({ id }) => id));
    const relocates = (task: Binding): boolean =>
      !this.newcomers.has(task.definition.id) &&
      (this.stuck.size === 0 || !this.stuck.has(this.kindOf(task))) &&
      mayMove(this.inventory, task, "optional");
    const trials = new EvaluationContext(solver, { options: { preempt: true }, provisions: false, relocates });
    this.trial = new PlanBuilder(trials, true);
  }

  /** Places the workload, with room made for one replica after another, or for a gang's minimum at once. */
  admit(definition: Definition): void {
    const { builder, inventory } = this;
    declare(builder, definition);
    const missing = builder.unplaced.splice(0).map(({ replica }) => replica);
    const running = inventory.running.get(definition.id);
    // A replica that still runs is unplaced because its update failed, which no single clearing mends.
    if (definition.perNode || missing.some((replica) => running?.bindingOf(replica, 0))) return;
    if (this.stuck.size > 0) this.renewTrial();
    this.stuck.clear();
    for (let count = Math.max(1, definition.gangSize - (running?.replicaCount ?? 0)); missing.length > 0; count = 1) {
      const isPlaced = this.placeWithMoves(definition, missing.splice(0, count));
      if (!isPlaced) return;
    }
  }

  private renewTrial(): void {
    this.trial = new PlanBuilder(this.trial.evaluation, true);
  }

  private kindOf(task: Binding): string {
    const { definition, replica, cards } = task;
    const common = this.workloadKindOf(definition);
    const { variesByReplica } = definition.constraints;
    if (!variesByReplica && cards.length === 0) return common;
    const models = cardModelsOf(this.inventory, task);
    return variesByReplica || models ? `${variesByReplica && replica} ${models} ${common}` : common;
  }

  private placeWithMoves(definition: Definition, replicas: readonly number[]): boolean {
    const { builder } = this;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const clearing = this.cheapestClearing(definition, replicas);
      if (!clearing || builder.moves.length + clearing.victims.length > this.maxMoves) return false;
      const mark = builder.mark();
      const unmoved = this.moveVictims(clearing);
      if (!unmoved && builder.moves.length <= this.maxMoves) addReplicas(builder, definition, replicas);
      if (builder.placed === mark.placed + replicas.length) return true;
      builder.rollback(mark);
      for (const victim of unmoved ? [unmoved] : clearing.victims) this.stuck.add(this.kindOf(victim));
      this.renewTrial();
    }
    return false;
  }

  /** A gang's search would settle for the first domain that it can clear, so each domain is tried by itself. */
  private cheapestClearing(definition: Definition, replicas: readonly number[]): Clearing | undefined {
    const { gangTopology } = definition;
    if (gangTopology === undefined || replicas.length === 1) return this.clearingIn({}, definition, replicas);
    const domains = this.inventory.index.byLabel(gangTopology);
    let best: Clearing | undefined;
    for (const value of [...domains.values()].sort((a, b) => domains.first(a) - domains.first(b))) {
      const members = this.inventory.emptyMask();
      domains.setBits(value, members);
      const clearing = this.clearingIn(
        { restrict: (candidates) => intersect(candidates, members) },
        definition,
        replicas,
      );
      if (clearing && clearing.victims.length < (best?.victims.length ?? Number.POSITIVE_INFINITY)) best = clearing;
    }
    return best;
  }

  private clearingIn(scope: Scope, definition: Definition, replicas: readonly number[]): Clearing | undefined {
    const { inventory, trial } = this;
    const mark = trial.mark();
    addReplicas(trial, definition, replicas, scope);
    const bindings = replicas.flatMap((replica) => inventory.running.get(definition.id)?.bindingsOf(replica) ?? []);
    const [isPlaced, evictions] = [trial.unplaced.length === 0, [...trial.evictions]];
    trial.rollback(mark);
    if (!isPlaced) return undefined;
    // A gang is evicted whole, but only its tasks on the newcomers' nodes are in the way.
    const targets = new Set(bindings.map(({ slot }) => slot));
    const evicted = evictions.filter(
      ({ task, workload }) => task === inventory.running.get(workload)?.definition.tasks[0].name,
    );
    const tasks = evicted.flatMap(
      ({ workload, replica }) => inventory.running.get(workload)?.bindingsOf(replica) ?? [],
    );
    return { bindings, victims: tasks.filter(({ slot }) => targets.has(slot)) };
  }

  /** Returns the first victim that cannot move. Meanwhile the newcomers' room is held, so that no victim takes it. */
  private moveVictims({ bindings, victims }: Clearing): Binding | undefined {
    const { inventory, builder } = this;
    const [{ definition, replica }] = bindings;
    const targets = new Set(bindings.map(({ slot }) => slot));
    // No rule sees held room, so where a relation applies, the victims keep off the newcomers' nodes altogether.
    const { isRelated } = new Request(builder.evaluation, definition, replica, definition.parts[0]);
    const held = bindTentatively(inventory, bindings);
    const unmoved = hardestFirst(inventory, victims).find((victim) => {
      const mustLeave = (task: Binding): boolean => targets.has(task.slot);
      const models = cardModelsOf(inventory, victim);
      const hasModel = (slot: number): boolean =>
        inventory.nodes.shape(slot).cards.some(({ model = "" }) => models.split("\0").includes(model));
      const restrict = (candidates: Mask): void => {
        if (isRelated) for (const slot of targets) setBit(candidates, slot, false);
        if (isTiedToModel(victim)) forEachSlot(candidates, (slot) => setBit(candidates, slot, hasModel(slot)));
      };
      return !this.mover.move(victim, { mustLeave, restrict, guard: this.keepsCardModels }).moved;
    });
    for (const binding of held) inventory.unbind(binding);
    return unmoved;
  }

  private readonly keepsCardModels = (replicas: readonly Binding[]): (() => boolean) => {
    const { inventory } = this;
    const models = (): string =>
      replicas
        .flatMap((replica) =>
          tasksOf(inventory, replica)
            .filter(isTiedToModel)
            .map((task) => cardModelsOf(inventory, task)),
        )
        .join();
    const before = models();
    return () => models() === before;
  };
}

/** Plans only moves. What `place` would still leave unplaced after them is listed as unplaced. The caller rolls back. */
export function makeRoom(solver: SolverState, definitions: readonly Definition[], maxMoves: number): Plan {
  const basis = solver.inventory.basis();
  const order = placingOrder(definitions);
  const evaluation = new EvaluationContext(solver, { batch: definitions, provisions: false });
  const builder = new PlanBuilder(evaluation);
  const start = builder.mark();
  const unplacedNow = (): Plan["unplaced"] => {
    const trial = new PlanBuilder(evaluation);
    const mark = trial.mark();
    declareAll(trial, order);
    solver.inventory.rollback(mark.journal);
    return trial.unplaced;
  };
  const unplacedBefore = unplacedNow();

  const search = new PlanBuilder(evaluation, true);
  const maker = new RoomMaker(search, definitions, maxMoves);
  for (const definition of unplacedBefore.length > 0 ? order : []) maker.admit(definition);
  const moves = [...search.moves];
  builder.rollback(start);

  // The moves were found with the earlier newcomers in place, so they are checked again without them.
  const isValid = tryMoves(builder, { provisions: [], moves }, new AffinityDependents(solver));
  if (isValid) skipStopovers(builder, start);
  const unplacedAfter = isValid ? unplacedNow() : unplacedBefore;
  const helps = unplacedAfter.length < unplacedBefore.length;
  if (!helps) builder.rollback(start);
  for (const unplaced of helps ? unplacedAfter : unplacedBefore) builder.unplaced.push(unplaced);
  return builder.toPlan(basis);
}
