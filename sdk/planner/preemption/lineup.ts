// A node's replicas may all differ, so that classes are no help. Then the largest are the victims. If the node is short
// of one resource, a kept order gives them. If of several, size depends on the shortages, and a pass finds them.
import type { Term } from "../../engine/query.js";
import { type Binding, compareBindings } from "../../inventory/binding.js";
import { freedByOne } from "./stairs.js";

/** Each pick takes a pass. Beyond this many, it is quicker to list every task. */
const MAX_PICKS = 64;
const PICKED = -1;

/** A column says what evicting each replica frees of one resource. */
interface Column {
  readonly freed: Float64Array;
  readonly largestFirst: Uint32Array;
  /** Those before this place in `largestFirst` are gone. */
  head: number;
}

/** A lineup has one node's evictable replicas, in the order in which equals are evicted. */
export class Lineup {
  private readonly replicas: { readonly tasks: Binding[] }[] = [];
  private readonly positions = new Map<Binding, number>();
  /** For each priority, this has the position after its last replica. */
  private readonly ends = new Map<number, number>();
  private readonly presence: Uint8Array;
  /** Those before this position are gone. */
  private start = 0;
  /** These are the sizes of the latest shortlist, as `shortageCoveredBy` measures them. */
  private readonly sizes: Float64Array;
  private readonly columns = new Map<string | undefined, Column>();

  constructor(tasks: Binding[]) {
    const { replicas } = this;
    for (const task of tasks.sort((a, b) => a.definition.priority - b.definition.priority || compareBindings(b, a))) {
      const last = replicas.at(-1)?.tasks;
      if (last?.[0].definition === task.definition && last[0].replica === task.replica) last.push(task);
      else this.ends.set(task.definition.priority, replicas.push({ tasks: [task] }));
      this.positions.set(task, replicas.length - 1);
    }
    this.presence = new Uint8Array(replicas.length).fill(1);
    this.sizes = new Float64Array(replicas.length);
  }

  /** Returns false if the lineup has no place for a task that has started. */
  update(task: Binding, isPresent: boolean): boolean {
    const position = this.positions.get(task);
    if (position !== undefined) this.presence[position] = Number(isPresent);
    if (!isPresent) return true;
    this.start = 0;
    for (const column of this.columns.values()) column.head = 0;
    return position !== undefined;
  }

  /**
   * Takes the lowest priorities that free what is missing, and picks their largest replicas until `isEnough`. A reprieve
   * would spare all the others. Returns the tasks of those and of the `first` few, or undefined if it cannot tell.
   */
  shortlist(
    terms: readonly Term[],
    missing: readonly number[],
    first: number,
    isEnough: (tasks: Binding[]) => boolean,
  ): Binding[] | undefined {
    const { replicas, presence, sizes } = this;
    const start = presence.indexOf(1, this.start);
    if (start < 0) return [];
    this.start = start;
    const columns = terms.map((term) => this.columnOf(term));
    const last = Math.max(start, ...columns.map(({ freed }, index) => this.reach(freed, start, missing[index])));
    if (last === replicas.length) return [];
    const end = this.ends.get(replicas[last].tasks[0].definition.priority) as number;
    const only = columns.length === 1 && columns[0];
    sizes.fill(0, start, end);
    if (!only) for (const [index, { freed }] of columns.entries()) this.addToSizes(freed, missing[index], start, end);

    const picked: Binding[] = [];
    do {
      const best = only ? this.firstOf(only, end) : this.largest(start, end);
      // A reprieve spares gangs before others, whatever their sizes.
      if (best < 0 || picked.length > MAX_PICKS || replicas[best].tasks[0].definition.spec.gang) return undefined;
      sizes[best] = PICKED;
      picked.push(...replicas[best].tasks);
    } while (!isEnough(picked));
    for (let at = start, left = first; at >= 0 && at < end && left > 0; left--, at = presence.indexOf(1, at + 1))
      if (sizes[at] !== PICKED) picked.push(...replicas[at].tasks);
    return picked;
  }

  /** Returns the position up to which the replicas free so much together, or the length if they never do. */
  private reach(freed: Float64Array, start: number, units: number): number {
    const { presence } = this;
    let at = start;
    for (let lacking = units; at < freed.length; at++) {
      if (presence[at]) lacking -= freed[at];
      if (lacking <= 0) break;
    }
    return at;
  }

  private addToSizes(freed: Float64Array, missing: number, start: number, end: number): void {
    const { sizes } = this;
    for (let at = start; at < end; at++) sizes[at] += freed[at] / missing;
  }

  private largest(start: number, end: number): number {
    const { presence, sizes } = this;
    let best = -1;
    for (let at = start, most = PICKED; at < end; at++) {
      if (!presence[at] || sizes[at] <= most) continue;
      best = at;
      most = sizes[at];
    }
    return best;
  }

  private firstOf(column: Column, end: number): number {
    const { presence, sizes } = this;
    const { largestFirst } = column;
    while (presence[largestFirst[column.head]] === 0) column.head++;
    for (let index = column.head; index < largestFirst.length; index++) {
      const at = largestFirst[index];
      if (presence[at] && at < end && sizes[at] !== PICKED) return at;
    }
    return -1;
  }

  private columnOf(term: Term): Column {
    let column = this.columns.get(term.resource);
    if (!column) {
      const freed = Float64Array.from(this.replicas, (replica) => freedByOne(replica, term));
      const largestFirst = Uint32Array.from(freed.keys()).sort((a, b) => freed[b] - freed[a] || a - b);
      column = { freed, largestFirst, head: 0 };
      this.columns.set(term.resource, column);
    }
    return column;
  }
}
