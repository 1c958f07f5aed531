// Describes a service's job to the planner's reconciler, and works out what must fit before anything is stopped.
import { classifyUpdate, diffWorkload, type FleetState } from "../../handle/index.js";
import { deepEqual } from "../../model/deep-equal.js";
import type { Definition } from "../../model/definition.js";
import { processOf } from "../../model/process-fields.js";
import type { Replacement } from "../queue/replacement.js";
import type { Job } from "./job.js";
import { nodeOf, ruledOut } from "./per-node-rollout.js";
import { canRoll } from "./rollouts.js";

export interface ServiceUpdate {
  /** A destructive update replaces every replica. Unless it rolls, it ends the job and starts a new one of its id. */
  readonly kind: ReturnType<typeof classifyUpdate>;
  /** The replicas are replaced one by one, and not all at once. */
  readonly rolls: boolean;
  readonly diff: ReturnType<typeof diffWorkload>;
  /** These replicas must stop, in ascending order. */
  readonly stopped: readonly number[];
  /** This is given if some of those must start again. */
  readonly replacement: Replacement | undefined;
}

function processesOf({ spec }: Definition): object {
  return spec.tasks
    ? Object.fromEntries(spec.tasks.map((task) => [task.name, processOf(spec, task)]))
    : processOf(spec);
}

/** The planner knows only placements. A process must also restart to get another command, environment or account. */
function kindOfUpdate({ definition: current, outgoing }: Job, declared: Definition): ServiceUpdate["kind"] {
  const needsRestart =
    (outgoing.size > 0 && !canRoll(declared)) ||
    !deepEqual(processesOf(current), processesOf(declared)) ||
    current.spec.account !== declared.spec.account ||
    current.perNode !== declared.perNode;
  return needsRestart ? "destructive" : classifyUpdate(current, declared);
}

const ascending = (a: number, b: number): number => a - b;

/** The caller must roll the transaction back. */
export function planUpdate(state: FleetState, job: Job, declared: Definition): ServiceUpdate {
  const current = job.definition;
  const kind = kindOfUpdate(job, declared);
  const rolls =
    canRoll(current) &&
    canRoll(declared) &&
    current.perNode === declared.perNode &&
    current.spec.account === declared.spec.account &&
    declared.spec.rollout?.strategy !== "recreate";
  const attempts = job.liveAttempts().filter(({ record }) => !record.outgoing);
  const affected = kind === "destructive" ? job.liveAttempts() : attempts;
  const active = affected.filter(({ isActive }) => isActive);
  const observed = {
    update: kind,
    replicas: [...new Set(active.map(({ record }) => record.replica))].sort(ascending),
    isOrdinal: true,
    findMisplaced: () => state.findMisplaced(declared).filter((replica) => job.attemptOf(replica)?.isActive),
    blockerOf: (replica: number) => state.disruptionBlocker(job.id, replica),
  };
  const diff = diffWorkload(observed, declared);
  if (diff.replace.length === 0)
    return { kind, rolls, diff, stopped: diff.stop.toSorted(ascending), replacement: undefined };

  if (kind === "destructive") {
    // The successor numbers its replicas from 0, and must at least make up for those that it replaces.
    const stopped = attempts.map(({ record }) => record.replica);
    const started = Array.from({ length: Math.max(diff.replace.length, declared.gangSize) }, (_, replica) => replica);
    const former = declared.perNode ? active : [];
    const unwanted = new Set(ruledOut(state, former, declared));
    const nodes = former.filter((attempt) => !unwanted.has(attempt)).map(nodeOf);
    const outgoing = job.outgoing.all().map(({ definition, record: { replica } }) => ({ definition, replica }));
    return { kind, rolls, diff, stopped, replacement: { declared, stopped, outgoing, started, nodes } };
  }

  // A gang that would fall below its minimum restarts whole, which may take some of the added replicas too.
  const restartsWhole = diff.updateInPlace.length < declared.gangSize;
  const restarted = restartsWhole ? [...diff.updateInPlace, ...diff.replace] : diff.replace;
  const shortfall = restartsWhole ? Math.max(0, declared.gangSize - restarted.length) : 0;
  const stopped = [...diff.stop, ...restarted].sort(ascending);
  const started = [...restarted, ...diff.add.slice(0, shortfall)].sort(ascending);
  const alreadyStopping = attempts.filter(({ isActive }) => !isActive).map(({ record }) => record.replica);
  return {
    kind,
    rolls,
    diff,
    stopped,
    replacement: { declared, stopped: [...stopped, ...alreadyStopping], outgoing: [], started, nodes: [] },
  };
}
