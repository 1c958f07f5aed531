// Joins lists from several files, and keeps the way back from an entry to its file and line.
import { compact } from "../../sdk/formats/compact.js";
import type { ReadEntry } from "../../sdk/formats/format.js";
import { own } from "../../sdk/model/dictionary.js";
import { FleetfitError, relocate } from "../../sdk/model/errors.js";
import type {
  Budget,
  FleetDocument,
  NodeSpec,
  Pool,
  Quota,
  RunningWorkload,
  SavedFleet,
  Workload,
} from "../../sdk/model/types.js";

/** A file that can place an error found in what was read from it. */
export interface Origin {
  locate(error: FleetfitError, entry?: ReadEntry): FleetfitError;
}

type Entry = NodeSpec | Pool | Quota | Workload | Budget;

const nameOf = (entry: Entry): string => ("id" in entry ? entry.id : entry.name);

export class JoinedList<T extends Entry> {
  readonly entries: T[] = [];
  readonly #parts: { origin: Origin; start: number }[] = [];

  constructor(files: readonly (readonly [Origin, readonly T[] | undefined])[] = []) {
    for (const [origin, entries = []] of files) {
      if (entries.length > 0) this.#parts.push({ origin, start: this.entries.length });
      for (const entry of entries) this.entries.push(entry);
    }
  }

  /** Returns an error whose path leads into this list, as its own file would report it. */
  locate(error: FleetfitError): FleetfitError {
    const [, index, , deeper] = error.segments;
    if (typeof index !== "number") return this.#parts.length === 1 ? this.#parts[0].origin.locate(error) : error;
    const isRepeat = error.code === "duplicate-id" && deeper === undefined;
    const first = isRepeat ? this.entries.findIndex((entry) => nameOf(entry) === nameOf(this.entries[index])) : index;
    if (first === index) return this.#locateAt(index, error);
    const { file, line } = this.#locateAt(first, error);
    const problem = `${error.problem} (the first is in ${file}${line ? `, line ${line}` : ""})`;
    return this.#locateAt(index, new FleetfitError(error.code, problem, { segments: error.segments }));
  }

  #locateAt(index: number, error: FleetfitError): FleetfitError {
    const part = this.#parts.findLast(({ start }) => start <= index);
    if (!part) return error;
    const entry: Entry = this.entries[index];
    const inFile = relocate(error, { segments: error.segments.with(1, index - part.start) });
    return part.origin.locate(inFile, "id" in entry ? entry : undefined);
  }
}

/** Each file of one cluster lists all its budgets, but only a file with a budget's pods says how many are expected. */
function withoutRepeats(files: readonly (readonly [Origin, readonly Budget[]])[]): [Origin, Budget[]][] {
  const kept = new Map<string, Budget>();
  const keyOf = ({ expected: _, ...budget }: Budget): string => JSON.stringify(budget);
  for (const budget of files.flatMap(([, budgets]) => budgets)) {
    const key = keyOf(budget);
    if (!kept.has(key) || budget.expected !== undefined) kept.set(key, budget);
  }
  const budgetsKept = new Set(kept.values());
  return files.map(([origin, budgets]) => [origin, budgets.filter((budget) => budgetsKept.has(budget))]);
}

/** The contents of several files, as one fleet and one list of workloads. */
export class Joined {
  #nodes = new JoinedList<NodeSpec>();
  #pools = new JoinedList<Pool>();
  #running = new JoinedList<RunningWorkload>();
  #budgets = new JoinedList<Budget>();
  #quotas = new JoinedList<Quota>();
  #daemons = new JoinedList<Workload>();
  #workloads = new JoinedList<Workload>();

  get workloads(): readonly Workload[] {
    return this.#workloads.entries;
  }

  joinFleet(files: readonly (readonly [Origin, FleetDocument | undefined])[]): Omit<SavedFleet, "version"> {
    this.#nodes = new JoinedList(files.map(([origin, fleet]) => [origin, fleet?.nodes]));
    this.#pools = new JoinedList(files.map(([origin, fleet]) => [origin, fleet?.pools]));
    this.#running = new JoinedList(files.map(([origin, fleet]) => [origin, fleet?.running]));
    this.#budgets = new JoinedList(withoutRepeats(files.map(([origin, fleet]) => [origin, fleet?.budgets ?? []])));
    this.#quotas = new JoinedList(files.map(([origin, fleet]) => [origin, fleet?.quotas]));
    this.#daemons = new JoinedList(files.map(([origin, fleet]) => [origin, fleet?.daemons]));
    return {
      nodes: this.#nodes.entries,
      pools: this.#pools.entries,
      running: this.#running.entries,
      budgets: this.#budgets.entries,
      ...compact({ quotas: this.#quotas.entries, daemons: this.#daemons.entries }),
    };
  }

  joinWorkloads(files: readonly (readonly [Origin, readonly Workload[] | undefined])[]): Workload[] {
    this.#workloads = new JoinedList(files);
    return this.#workloads.entries;
  }

  /** Gives file and line to an error that the solver found. */
  locate(error: FleetfitError): FleetfitError {
    const lists = {
      nodes: this.#nodes,
      pools: this.#pools,
      running: this.#running,
      budgets: this.#budgets,
      quotas: this.#quotas,
      daemons: this.#daemons,
      workloads: this.#workloads,
    };
    return own(lists, String(error.segments[0]))?.locate(error) ?? error;
  }
}
