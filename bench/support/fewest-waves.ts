// Brute force for a rolling drain: a breadth-first search over every choice of waves and of where their replicas go.

export interface SmallCase {
  /** These are the cores of each node. */
  readonly sizes: readonly number[];
  /** A workload with a budget lets `allowed` replicas be down at once. */
  readonly workloads: readonly { readonly cpu: number; readonly allowed: number | undefined }[];
  /** This counts the replicas by node, and then by workload. */
  readonly counts: readonly (readonly number[])[];
  readonly maxUnavailable: number;
}

interface Machine {
  readonly size: number;
  readonly isDone: boolean;
  readonly counts: readonly number[];
}

/** Machines that are alike can swap places, so a state is known by its sorted machines. */
const keyOf = (machines: readonly Machine[]): string =>
  machines
    .map(({ size, isDone, counts }) => `${size} ${isDone} ${counts}`)
    .sort()
    .join(";");

function distinct(states: readonly Machine[][]): Machine[][] {
  return [...new Map(states.map((state) => [keyOf(state), state])).values()];
}

function keepsBudgets({ workloads }: SmallCase, wave: readonly Machine[]): boolean {
  return workloads.every(({ allowed = Infinity }, index) => {
    const held = wave.map(({ counts }) => counts[index]).filter((count) => count > 0);
    return held.length <= 1 || held.reduce((sum, count) => sum + count) <= allowed;
  });
}

function freeOn({ workloads }: SmallCase, { size, counts }: Machine): number {
  return counts.reduce((free, count, index) => free - count * workloads[index].cpu, size);
}

/** Returns every way in which the open machines can take the wave's replicas. */
function waysToEmpty(small: SmallCase, wave: readonly Machine[], open: Machine[]): Machine[][] {
  const replicas = wave.flatMap(({ counts }) => counts.flatMap((count, index) => Array<number>(count).fill(index)));
  let states = [open];
  for (const index of replicas) {
    const added = (machine: Machine): Machine => ({
      ...machine,
      counts: machine.counts.with(index, machine.counts[index] + 1),
    });
    const successors = (state: Machine[]): Machine[][] =>
      state.flatMap((machine, at) =>
        freeOn(small, machine) >= small.workloads[index].cpu ? [state.with(at, added(machine))] : [],
      );
    states = distinct(states.flatMap(successors));
  }
  return states;
}

/** A wave can take no more capacity out of service than is free, so these nodes need at least this many waves. */
function lowerBound({ maxUnavailable }: SmallCase, pending: readonly Machine[], free: number): number {
  if (pending.some(({ size }) => size > free)) return Infinity;
  const capacity = pending.reduce((sum, { size }) => sum + size, 0);
  return Math.ceil(Math.max(pending.length / maxUnavailable, capacity / free));
}

/** Returns the fewest waves that drain every node once. It looks only for fewer than `known`, and else returns that. */
export function fewestWaves(small: SmallCase, known: number): number {
  let level = [small.sizes.map((size, node): Machine => ({ size, isDone: false, counts: small.counts[node] }))];
  const free = level[0].reduce((sum, machine) => sum + freeOn(small, machine), 0);
  const seen = new Set<string>();
  for (let waves = 1; level.length > 0; waves++) {
    const next: Machine[][] = [];
    for (const state of level) {
      const pending = state.filter(({ isDone }) => !isDone);
      if (waves - 1 + lowerBound(small, pending, free) >= known) continue;
      for (let subset = 2 ** pending.length - 1; subset > 0; subset--) {
        const wave = pending.filter((_, bit) => subset & (1 << bit));
        if (wave.length > small.maxUnavailable || !keepsBudgets(small, wave)) continue;
        const later = pending.filter((machine) => !wave.includes(machine));
        if (waves + lowerBound(small, later, free) >= known) continue;
        const emptied = wave.map(({ size, counts }) => ({ size, isDone: true, counts: counts.map(() => 0) }));
        const open = state.filter((machine) => !wave.includes(machine));
        for (const way of waysToEmpty(small, wave, open)) {
          if (later.length === 0) return waves;
          const after = [...way, ...emptied];
          if (!seen.has(keyOf(after))) next.push(after);
          seen.add(keyOf(after));
        }
      }
    }
    level = next;
  }
  return known;
}
