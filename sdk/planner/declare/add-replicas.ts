import type { Definition } from "../../model/definition.js";
import type { NearestDomain, ReasonCount } from "../../model/results.js";
import { findPlace } from "../decision/cascade.js";
import { ANYWHERE, Request, type Scope } from "../decision/request.js";
import { Hierarchy } from "../groups/hierarchy.js";
import { type GroupFailure, placeGroup, placeGroupGreedily } from "../groups/place-group.js";
import type { PlanBuilder } from "../plan-builder.js";
import { preempt } from "../preemption/preempt.js";
import { fillNewNodes } from "./new-nodes.js";

/** Places one replica, whole. Returns nothing on success, else why not. */
export function placeReplica(
  builder: PlanBuilder,
  definition: Definition,
  replica: number,
  scope: Scope = ANYWHERE,
): ReasonCount[] | undefined {
  if (definition.parts.length > 1 || definition.gangLabels.length > 0) {
    return placeGroup(builder, definition, [replica], scope)?.reasons;
  }
  let request = new Request(builder.evaluation, definition, replica, definition.parts[0], scope);
  let slot = findPlace(request);
  if (slot < 0 && builder.evaluation.options.preempt) {
    slot = preempt(builder, request);
    request = slot < 0 ? request : request.renewed();
  }
  if (slot < 0) return builder.reasonsFor(request);
  builder.start(builder.prepare(request, slot));
  return undefined;
}

/** Those that would have had a place are held back only by the others. */
export function refuseGang(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  { fitted, reasons }: GroupFailure,
  nearest: NearestDomain[] = [],
): void {
  const incomplete: ReasonCount = { reason: "gang-incomplete", nodes: 0, ...(nearest.length > 0 && { nearest }) };
  const searchLimit = reasons.filter(({ reason }) => reason === "search-limit");
  builder.refuse(definition, replicas.slice(0, fitted), [...searchLimit, incomplete]);
  builder.refuse(definition, replicas.slice(fitted), [...reasons, incomplete]);
}

/** Places at least the replicas that make a gang whole, and returns their number. If it cannot, it refuses them all. */
function startGang(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope,
): number | undefined {
  const { id, gangSize, gangLabels, gangLevels, gangTopology } = definition;
  const missing = Math.max(0, gangSize - (builder.inventory.running.get(id)?.replicaCount ?? 0));
  // The domains that suit its minimum best may be too small for the rest, so as many as may fit are tried first.
  if (missing < replicas.length && (gangLevels.length > 0 || (gangTopology !== undefined && missing > 0))) {
    const most = gangLevels.length > 0 ? new Hierarchy(builder, definition, replicas, scope).mostReplicas : Infinity;
    const wanted = replicas.slice(0, most);
    if (wanted.length > missing && placeGroupGreedily(builder, definition, wanted, scope)) return wanted.length;
  }
  const minimum = replicas.slice(0, missing);
  const failure = placeGroup(builder, definition, minimum, scope);
  if (!failure) return missing;
  const saysHowNear = gangLabels.length > 0 && !builder.quiet;
  const nearest = saysHowNear ? new Hierarchy(builder, definition, minimum, scope).nearestDomains() : [];
  refuseGang(builder, definition, replicas, failure, nearest);
  return undefined;
}

/** Goes on past a replica that does not fit. Only the ordinary ones are alike, and fail for the same reasons. */
function addEachReplica(builder: PlanBuilder, definition: Definition, replicas: readonly number[], scope: Scope): void {
  let ordinaryFailure: ReasonCount[] | undefined;
  for (const replica of replicas) {
    const { isSingular } = new Request(builder.evaluation, definition, replica, definition.parts[0]);
    const known = isSingular ? undefined : ordinaryFailure;
    const reasons = known ?? placeReplica(builder, definition, replica, scope);
    if (reasons) builder.refuse(definition, [replica], reasons);
    // A replica that starts may even out a spread, and so make room for one that had none.
    if (!reasons || !isSingular) ordinaryFailure = reasons;
  }
}

/** Places as many of these replicas as fit, in order; for a gang, none unless that makes it whole. */
export function addReplicas(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope = ANYWHERE,
): void {
  let next = definition.spec.gang ? startGang(builder, definition, replicas, scope) : 0;
  if (next === undefined) return;
  if (definition.constraints.variesByReplica) {
    addEachReplica(builder, definition, replicas.slice(next), scope);
    return;
  }
  while (next < replicas.length) {
    const provisioned = builder.provisions.length;
    const reasons = placeReplica(builder, definition, replicas[next], scope);
    if (reasons) {
      // Nothing has changed, so the rest would fail alike.
      builder.refuse(definition, replicas.slice(next), reasons);
      return;
    }
    next++;
    if (builder.provisions.length > provisioned && next < replicas.length && !definition.relations)
      next = fillNewNodes(builder, definition, { replicas, from: next }, scope);
  }
}

/** The `count` lowest replica numbers that are not taken. */
export function lowestFree(count: number, taken?: ReadonlySet<number>): number[] {
  const numbers: number[] = [];
  for (let number = 0; numbers.length < count; number++) if (!taken?.has(number)) numbers.push(number);
  return numbers;
}
