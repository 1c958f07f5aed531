// Chooses, from a tree of domains, the fewest that together supply a need. Crossing a wider level costs more, so the
// count at the widest level decides first.

/** A domain is one value of a level's label, within one parent. So `rack-1` of two blocks is two domains. */
export interface Domain {
  readonly value: string | undefined;
  /** The domains of the narrowest level have no children. */
  readonly children: Domain[];
  /** A domain of the narrowest level lists its nodes. */
  readonly slots: readonly number[];
  /** This is how many more of the gang's largest part the domain might hold. */
  supply: number;
  /** The gang runs here already, so using the domain costs nothing. */
  occupied: boolean;
}

export interface Selection {
  /** These are the numbers of domains used at each level, widest first. */
  readonly counts: readonly number[];
  /** These are the chosen domains of the narrowest level. */
  readonly leaves: readonly Domain[];
}

/** The search compares sets of several wide domains until it has visited this many of their children. */
const BUDGET = 100_000;

export function supplyOf(domains: readonly Domain[]): number {
  return domains.reduce((sum, { supply }) => sum + supply, 0);
}

/** Of two selections with equal counts, the tighter is better, since it leaves the large domains to larger gangs. */
function isBetter(a: Selection, b: Selection): boolean {
  const level = a.counts.findIndex((count, index) => count !== b.counts[index]);
  return level >= 0 ? a.counts[level] < b.counts[level] : supplyOf(a.leaves) < supplyOf(b.leaves);
}

/** Yields every smallest set of the domains that supplies the need. The domains come largest first, and so do the sets. */
function* smallestCovers(domains: readonly Domain[], need: number): Generator<Domain[]> {
  const sums = [0];
  for (const { supply } of domains) sums.push(sums[sums.length - 1] + supply);
  const size = sums.findIndex((sum) => sum >= need);
  if (size < 0) return;
  const chosen = Array.from({ length: size }, (_, index) => index);
  for (;;) {
    const cover = chosen.map((index) => domains[index]);
    yield cover;
    // The next set advances the last position that can advance, and fills up with the largest domains after it.
    let position = size - 1;
    let kept = supplyOf(cover);
    for (; position >= 0; position--) {
      kept -= cover[position].supply;
      const from = chosen[position] + 1;
      const to = from + size - position;
      if (to <= domains.length && kept + sums[to] - sums[from] >= need) break;
    }
    if (position < 0) return;
    const from = chosen[position] + 1;
    for (let next = position; next < size; next++) chosen[next] = from + next - position;
  }
}

/** Takes the largest domains, but ends with the smallest that supplies the rest. */
function bestFit(domains: readonly Domain[], need: number): Domain[] | undefined {
  const [largest] = smallestCovers(domains, need);
  if (!largest?.length) return largest;
  const chosen = largest.slice(0, -1);
  const rest = need - supplyOf(chosen);
  const sufficient = domains.slice(chosen.length).filter(({ supply }) => supply >= rest);
  return [...chosen, sufficient.reduce((best, domain) => (domain.supply < best.supply ? domain : best))];
}

function select(domains: readonly Domain[], need: number, budget: { left: number }): Selection | undefined {
  budget.left -= domains.length;
  const occupied = domains.filter((domain) => domain.occupied);
  const others = domains.filter((domain) => !domain.occupied && domain.supply > 0).sort((a, b) => b.supply - a.supply);
  const missing = need - supplyOf(occupied);
  if (domains.every(({ children }) => children.length === 0)) {
    const added = bestFit(others, missing);
    return added && { counts: [occupied.length + added.length], leaves: [...occupied, ...added] };
  }
  let best: Selection | undefined;
  for (const added of smallestCovers(others, missing)) {
    const children = [...occupied, ...added].flatMap((domain) => domain.children);
    const below = select(children, need, budget) as Selection;
    const selection = { counts: [occupied.length + added.length, ...below.counts], leaves: below.leaves };
    if (!best || isBetter(selection, best)) best = selection;
    // Single domains take one pass in all, so they are always compared to the end.
    if (budget.left <= 0 && added.length > 1) break;
  }
  return best;
}

/** Returns undefined if all the domains together supply too little. */
export function fewestDomains(widest: readonly Domain[], need: number): Selection | undefined {
  return select(widest, need, { left: BUDGET });
}
