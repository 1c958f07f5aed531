import type { Binding } from "../../inventory/binding.js";
import { has } from "../../inventory/mask.js";
import type { ReasonCount } from "../../model/results.js";
import { areAlikeSources } from "../../rules/index.js";
import type { Request } from "../decision/request.js";

interface Failure {
  readonly slot: number;
  readonly reasons: ReasonCount[];
}

/** A replica is compared with at most this many that failed before it. */
const MAX_FAILURES = 8;

/**
 * Remembers the replicas of one workload that found no other node, so that those like them are not searched for. A
 * workload's replicas come in a run, so only the latest workload is kept. Any move makes what is known obsolete.
 */
export class StuckReplicas {
  private request: Request | undefined;
  private failures: Failure[] = [];

  /** Notes that the request, which was for the whole replica on this node, found no place. */
  note(request: Request, slot: number, reasons: ReasonCount[]): void {
    const { definition, evaluation, suitable } = request;
    if (definition !== this.request?.definition) this.forget();
    if (definition.constraints.variesByReplica || evaluation.guide || has(suitable, slot)) return;
    this.request = request;
    if (this.failures.length < MAX_FAILURES) this.failures.push({ slot, reasons });
  }

  /** Returns the reasons of a replica that failed as this one would, if there is any. */
  reasonsFor({ definition, slot }: Binding): ReasonCount[] | undefined {
    const { request } = this;
    if (definition !== request?.definition || has(request.suitable, slot)) return undefined;
    return this.failures.find((failure) => areAlikeSources(request, failure.slot, slot))?.reasons;
  }

  forget(): void {
    this.request = undefined;
    this.failures = [];
  }
}
