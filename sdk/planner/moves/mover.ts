// Finds a running replica a new place: by itself if it can, else with all that must stay with it.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { ReasonCount } from "../../model/results.js";
import type { Confinement } from "../../rules/rule.js";
import { findPlace } from "../decision/cascade.js";
import { Request, type Scope } from "../decision/request.js";
import { SEARCH_LIMIT } from "../groups/place-group.js";
import { PlanBuilder } from "../plan-builder.js";
import { companyOf, movesTo, sketch } from "./company.js";
import type { Followers } from "./followers.js";
import { hold, land, lift, tasksOf } from "./lift.js";
import { Steps } from "./steps.js";

export interface Errand {
  /** Whether a task must leave its place. The caller sees to it that the place is not offered again. */
  leaves(task: Binding): boolean;
  /** The only tasks that may move in company. Default: any. */
  companions?(): ReadonlySet<Binding>;
  /** Told which replicas are about to move, returns the test that their new places must pass. */
  guard?(replicas: readonly Binding[]): () => boolean;
  readonly restrict?: Scope["restrict"];
  /** Remembers the companies that found no place, and why, so that each is tried once and not for every member. */
  readonly stuck?: Map<string, ReasonCount[]>;
}

/** The domain of the nodes that lack the label: nothing can be confined to it. */
const NOWHERE = "\0";

export class Mover {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly followers: Followers;

  constructor(builder: PlanBuilder, followers: Followers) {
    this.builder = builder;
    this.inventory = builder.inventory;
    this.followers = followers;
  }

  /** Moves the replica of this task and returns true; or changes nothing, and fills `why` if that is given. */
  move(task: Binding, errand: Errand, why?: ReasonCount[]): boolean {
    const tasks = tasksOf(this.inventory, task);
    return this.attempt([task], errand, () => this.alone(tasks, errand, why)) || this.inCompany(tasks[0], errand, why);
  }

  private attempt(replicas: readonly Binding[], { guard }: Errand, work: () => boolean): boolean {
    const mark = this.builder.mark();
    const passes = guard?.(replicas);
    if (work() && (passes?.() ?? true)) return true;
    this.builder.retreat(mark);
    return false;
  }

  /** Moves only the parts that must leave, within the domains of whatever stays. */
  private alone(tasks: readonly Binding[], { leaves, restrict }: Errand, why?: ReasonCount[]): boolean {
    const { builder, inventory } = this;
    const [{ definition, replica }] = tasks;
    const { parts, together, gangTopology } = definition;
    const topologies = [gangTopology ?? [], parts.length > 1 && together !== "none" ? together : []].flat();
    const held = lift(inventory, tasks);
    const targets: Binding[] = [];
    for (const part of parts.filter((each) => each.tasks.some((task) => leaves(tasks[task])))) {
      const olds = part.tasks.map((task) => tasks[task]);
      const confinements: Confinement[] = [
        ...olds.flatMap((old) => this.followers.leftBy(old)),
        ...topologies.map((topology) => ({
          topology,
          value: inventory.nodes.label(olds[0].slot, topology) ?? NOWHERE,
        })),
      ];
      const request = new Request(builder.evaluation, definition, replica, part, { confinements, restrict });
      const slot = findPlace(request);
      if (slot < 0) {
        why?.push(...builder.reasonsFor(request));
        return false;
      }
      targets.push(...hold(inventory, builder.prepare(request, slot)));
    }
    for (const target of targets) inventory.unbind(target);
    land(inventory, held, targets);
    for (const target of targets) {
      const old = tasks[target.task];
      if (old.slot !== target.slot || `${old.cards}` !== `${target.cards}`) builder.noteMove(old, target);
    }
    return true;
  }

  private inCompany(task: Binding, errand: Errand, why?: ReasonCount[]): boolean {
    const { builder, inventory, followers } = this;
    const { definition, replica } = task;
    const [isGroup, leads] = [
      definition.parts.length > 1 || definition.gangTopology !== undefined,
      followers.mayHave(definition),
    ];
    if (!isGroup && !leads) return false;
    // Without followers, one replica of a workload fares as another.
    const keyOf = (number: number): string => `${leads ? number : ""} ${definition.id}`;
    let reasons = errand.stuck?.get(keyOf(replica));
    const company = !reasons && companyOf(inventory, followers, task, errand.companions?.());
    if (company && (isGroup || company.members.length > 1)) {
      const replicas = company.members.flat().filter((each) => each.task === 0);
      const sketched = sketch(builder.evaluation, company, errand.restrict, !errand.stuck);
      // The sketch saw none of the old places. In truth they are given up one by one, so each step is checked.
      const follow = (plan: PlanBuilder) => (): boolean =>
        new Steps(builder, plan.provisions).tryMoves(movesTo(plan), followers);
      if (sketched instanceof PlanBuilder && this.attempt(replicas, errand, follow(sketched))) return true;
      reasons = sketched instanceof PlanBuilder ? [] : sketched;
      for (const each of replicas)
        if (each.definition.id === definition.id) errand.stuck?.set(keyOf(each.replica), reasons);
    }
    if (reasons?.length) {
      const isBare = reasons.length === 1 && reasons[0].reason === SEARCH_LIMIT.reason;
      why?.splice(0, isBare ? 0 : why.length, ...reasons);
    }
    return false;
  }
}
