import type { Definition } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import { findPlace } from "../decision/cascade.js";
import { ANYWHERE, Request, type Scope } from "../decision/request.js";
import { type GroupFailure, placeGroup, placeGroupGreedily } from "../groups/place-group.js";
import type { PlanBuilder } from "../plan-builder.js";
import { preempt } from "../preemption/preempt.js";

/** Places one replica, whole. Returns nothing on success, else why not. */
export function placeReplica(
  builder: PlanBuilder,
  definition: Definition,
  replica: number,
  scope: Scope = ANYWHERE,
): ReasonCount[] | undefined {
  if (definition.parts.length > 1 || definition.gangTopology !== undefined) {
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
): void {
  const incomplete: ReasonCount = { reason: "gang-incomplete", nodes: 0 };
  const searchLimit = reasons.filter(({ reason }) => reason === "search-limit");
  builder.refuse(definition, replicas.slice(0, fitted), [...searchLimit, incomplete]);
  builder.refuse(definition, replicas.slice(fitted), [...reasons, incomplete]);
}

/** Places as many of these replicas as fit, in order; for a gang, none unless that makes it whole. */
export function addReplicas(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope = ANYWHERE,
): void {
  let next = 0;
  if (definition.spec.gang) {
    next = Math.max(0, definition.gangSize - (builder.inventory.running.get(definition.id)?.replicaCount ?? 0));
    // The domain that suits its minimum best may be too small for the rest, so all are tried first.
    const choosesDomain = definition.gangTopology !== undefined && next > 0 && next < replicas.length;
    if (choosesDomain && placeGroupGreedily(builder, definition, replicas, scope)) return;
    const failure = placeGroup(builder, definition, replicas.slice(0, next), scope);
    if (failure) {
      refuseGang(builder, definition, replicas, failure);
      return;
    }
  }
  for (; next < replicas.length; next++) {
    const reasons = placeReplica(builder, definition, replicas[next], scope);
    if (!reasons) continue;
    // Nothing has changed, so the rest would fail alike.
    builder.refuse(definition, replicas.slice(next), reasons);
    return;
  }
}

/** The `count` lowest replica numbers that are not taken. */
export function lowestFree(count: number, taken?: ReadonlySet<number>): number[] {
  const numbers: number[] = [];
  for (let number = 0; numbers.length < count; number++) if (!taken?.has(number)) numbers.push(number);
  return numbers;
}
