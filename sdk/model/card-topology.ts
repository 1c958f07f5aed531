// How near a node's cards are to each other: by their links, and by the label values and NUMA domains that they share.
import { BoundedCache } from "./bounded-cache.js";
import type { Card } from "./card.js";
import type { GpuLink } from "./card-types.js";
import { own } from "./dictionary.js";

/** These are the pair scores of NVIDIA's best-effort policy (go-gpuallocator), less the 10 that it gives `SYS`. */
const PCIE_SCORES: Readonly<Record<string, number>> = { PIX: 40, PXB: 30, PHB: 20, NODE: 10, SYS: 0 };
const NVLINK_SCORE = 100;

type ScoredLink = readonly [card: number, other: number, score: number];

function scoreLink(cards: readonly Card[], { cards: [a, b], link }: GpuLink): ScoredLink {
  // `NV#` hides the pair's PCIe class, which is at least `NODE` within one NUMA domain.
  const hidden = cards[a].numa !== undefined && cards[a].numa === cards[b].numa ? PCIE_SCORES.NODE : PCIE_SCORES.SYS;
  return [a, b, own(PCIE_SCORES, link) ?? NVLINK_SCORE * Number(link.slice("NV".length)) + hidden];
}

/** A grouping gives each card the number of the first card in its group. */
type Grouping = readonly number[];

export class CardTopology {
  readonly size: number;
  private readonly links: readonly ScoredLink[];
  private readonly groupings: readonly Grouping[];
  private scores: Uint16Array | undefined;

  constructor(size: number, links: readonly ScoredLink[] = [], groupings: readonly Grouping[] = []) {
    this.size = size;
    this.links = links;
    this.groupings = groupings;
  }

  get hasLinks(): boolean {
    return this.links.length > 0;
  }

  /** Scores the link between two cards. Higher is better, and a pair that is not listed has 0. */
  link(a: number, b: number): number {
    this.scores ??= this.tabulate();
    return this.scores[a * this.size + b];
  }

  /** Counts the groups that two cards are both in. */
  sharedGroups(a: number, b: number): number {
    let count = 0;
    for (const grouping of this.groupings) if (grouping[a] === grouping[b]) count++;
    return count;
  }

  private tabulate(): Uint16Array {
    const scores = new Uint16Array(this.size * this.size);
    for (const [a, b, score] of this.links) {
      scores[a * this.size + b] = score;
      scores[b * this.size + a] = score;
    }
    return scores;
  }
}

/** Groups cards by their values. A value that all have, or that none share, prefers no set, and gives no grouping. */
function groupingsBy(values: readonly unknown[]): Grouping[] {
  const grouping = values.map((value, number) => (value === undefined ? number : values.indexOf(value)));
  const groups = new Set(grouping).size;
  return groups > 1 && groups < values.length ? [grouping] : [];
}

/** Machines of one make differ in their cards' ids, but share a topology, and so the choices that were made for it. */
const interned = new BoundedCache<string, CardTopology>({ limit: 2 ** 20 });

/** Returns nothing if all pairs of cards are alike. */
export function cardTopologyOf(cards: readonly Card[], links: readonly GpuLink[] = []): CardTopology | undefined {
  const keys = new Set(cards.flatMap(({ labels }) => Object.keys(labels)));
  const groupings = [...keys].flatMap((key) => groupingsBy(cards.map(({ labels }) => own(labels, key))));
  groupings.push(...groupingsBy(cards.map(({ numa }) => numa)));
  if (links.length === 0 && groupings.length === 0) return undefined;
  const scored = links.map((link) => scoreLink(cards, link));
  const key = JSON.stringify([cards.length, scored, groupings]);
  return interned.get(key) ?? interned.set(key, new CardTopology(cards.length, scored, groupings), key.length);
}
