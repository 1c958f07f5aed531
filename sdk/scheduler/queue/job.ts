import type { Locality } from "../../handle/index.js";
import { Definition } from "../../model/definition.js";
import { own } from "../../model/dictionary.js";
import { toInstant, toMilliseconds } from "../../model/duration.js";
import type { Needs, Workload } from "../../model/types.js";
import type { Turn } from "./line.js";
import type { Group } from "./waiting.js";

/** A workload in the queue. Drivers read `definition`, `data`, `startAt`, `waiting` and `held`, and write nothing. */
export class Job<T = unknown> implements Turn {
  definition: Definition;
  /** The driver's own record of it. */
  readonly data: T;
  readonly submittedAt: number;
  /** It may be matched before this time, but must not be started. */
  readonly startAt: number;
  /** A service never ends by itself, so nobody waits for its room; and it waits even where it can never fit. */
  readonly isService: boolean;
  /** The replicas that have no place, highest first. `replicas: all` waits as replica 0. */
  waiting: number[] = [];
  /** How many replicas were matched and have not been finished. */
  held = 0;
  /** Given when it first joins the line, and kept when it is queued again. */
  arrival = -1;
  /** It stays out of the line until then. */
  notBefore = Number.NEGATIVE_INFINITY;
  /** This says how near to its data the job still insists on being. */
  reach: Locality = "cluster";
  /** The node that it lost, while it is being placed again. */
  lostNode: string | undefined = undefined;
  /** Something that runs keeps away from its labels, so its failure says nothing about jobs that ask for the same. */
  isRepelled = false;
  alarm: { job: Job<T> | undefined } | undefined = undefined;
  group: Group<T> | undefined = undefined;
  previous: Job<T> | undefined = undefined;
  next: Job<T> | undefined = undefined;

  constructor(definition: Definition, data: T, submittedAt: number, startAt: number, isService: boolean) {
    this.definition = definition;
    this.data = data;
    this.submittedAt = submittedAt;
    this.startAt = startAt;
    this.isService = isService;
  }

  get priority(): number {
    return this.definition.priority;
  }

  /** How many replicas must be placed at once. */
  get batchSize(): number {
    return Math.min(this.waiting.length, Math.max(1, this.definition.gangSize - this.held));
  }
}

function namesCores({ resources, optionalResources }: Needs): boolean {
  return (
    (resources !== undefined && own(resources, "cpu") !== undefined) ||
    (optionalResources !== undefined && own(optionalResources, "cpu") !== undefined)
  );
}

function withCore<N extends Needs>(needs: N): N {
  return namesCores(needs) ? needs : { ...needs, resources: { cpu: 1, ...needs.resources } };
}

/** A task that names no cores gets one. */
export function withDefaultCores(definition: Definition): Definition {
  const { spec, id } = definition;
  if (spec.tasks ? spec.tasks.every(namesCores) : namesCores(spec)) return definition;
  return new Definition(spec.tasks ? { ...spec, tasks: spec.tasks.map(withCore) } : withCore(spec), id);
}

/** When the workload may start, if a `start` that is a duration counts from `origin`. */
export function startOf({ start }: Workload, origin: number): number {
  if (start === undefined) return origin;
  const delay = toMilliseconds(start);
  return Number.isNaN(delay) ? toInstant(start as string) : origin + delay;
}
