// The baseline for a fill: one JS thread that scores every node for each pod, over typed arrays, allocating nothing.
// It has the six policies of the FGD paper, for pods that name cpu, memory and cards of any model.
import type { PolicyName } from "../../sdk/index.js";

/** CPU is in thousandths of a core, and memory is in MiB. */
export interface RescanNode {
  cpu: number;
  memory: number;
  cards: number;
}

export interface RescanPod extends RescanNode {
  /** The pod takes this many thousandths of each card. */
  share: number;
}

const WHOLE = 1000;
const STRIDE = 8;

/** Returns the commonest shapes that cover 95% of the pods, with their weights. */
function typicalOf(pods: readonly RescanPod[]): (RescanPod & { weight: number })[] {
  const shapes = new Map<string, RescanPod & { weight: number }>();
  for (const { cpu, cards, share } of pods) {
    const key = `${cpu} ${cards} ${share}`;
    shapes.set(key, { cpu, memory: 0, cards, share, weight: (shapes.get(key)?.weight ?? 0) + 1 });
  }
  const sorted = [...shapes.values()].sort(
    (a, b) => b.weight - a.weight || b.cpu - a.cpu || b.share - a.share || b.cards - a.cards,
  );
  let [kept, covered] = [0, 0];
  while (covered < 0.95 * pods.length) covered += sorted[kept++].weight;
  return sorted.slice(0, kept).map((shape) => ({ ...shape, weight: shape.weight / covered }));
}

export class Rescan {
  /** The allocation is counted in thousandths of a card. */
  allocated = 0;
  private readonly policy: PolicyName;
  private readonly random: () => number;
  private readonly typical: ReturnType<typeof typicalOf>;
  private readonly largestCpu: number;
  // These arrays have, for each node: what is free, its cards, how many are untouched, the most that any has free, and a
  // bit for each class of pod that it holds. `free` has an entry for each card.
  private readonly cpu: Int32Array;
  private readonly memory: Int32Array;
  private readonly shares: Int32Array;
  private readonly cards: Int32Array;
  private readonly untouched: Int32Array;
  private readonly largest: Int32Array;
  private readonly classes: Int32Array;
  private readonly free: Int32Array;
  /** A node's fragmentation is worked out again when the node changes. */
  private readonly fragmentation: Float64Array;
  /** The last score was for this card, if the policy chose one. */
  private card = -1;

  constructor(machines: readonly RescanNode[], mix: readonly RescanPod[], policy: PolicyName, random: () => number) {
    const column = (read: (machine: RescanNode) => number): Int32Array => Int32Array.from(machines, read);
    this.policy = policy;
    this.random = random;
    this.typical = policy === "fgd" ? typicalOf(mix) : [];
    this.cpu = column(({ cpu }) => cpu);
    this.memory = column(({ memory }) => memory);
    this.shares = column(({ cards }) => cards * WHOLE);
    this.cards = column(({ cards }) => cards);
    this.untouched = this.cards.slice();
    this.largest = column(() => WHOLE);
    this.classes = column(() => 0);
    this.free = new Int32Array(machines.length * STRIDE).fill(WHOLE);
    this.largestCpu = this.cpu.reduce((a, b) => Math.max(a, b));
    this.fragmentation = Float64Array.from(machines, ({ cpu }, node) => this.fragmentationOf(node, cpu));
  }

  place(pod: RescanPod): void {
    const { cpu, memory, untouched, largest } = this;
    const wholeCards = pod.share === WHOLE ? pod.cards : 0;
    let [best, bestScore, bestCard] = [-1, -1, -1];
    for (let node = 0; node < cpu.length; node++) {
      if (largest[node] < pod.share || untouched[node] < wholeCards) continue;
      if (cpu[node] < pod.cpu || memory[node] < pod.memory) continue;
      const score = this.score(node, pod);
      if (score <= bestScore) continue;
      best = node;
      bestScore = score;
      bestCard = this.card;
    }
    if (best >= 0) this.take(best, pod, bestCard);
  }

  private score(node: number, pod: RescanPod): number {
    const [cpu, shares, wanted] = [this.cpu[node], this.shares[node], pod.cards * pod.share];
    const [mostCpu, mostShares] = [this.largestCpu, STRIDE * WHOLE];
    switch (this.policy) {
      case "best-fit":
        return Math.floor(100 * (1 - ((0.5 * (cpu - pod.cpu)) / mostCpu + (0.5 * (shares - wanted)) / mostShares)));
      case "dot-product":
        return Math.floor(
          100 * (1 - ((cpu / mostCpu) * (pod.cpu / mostCpu) + (shares / mostShares) * (wanted / mostShares)) / 2),
        );
      case "gpu-clustering": {
        if (wanted === 0) return 0;
        const [held, own] = [this.classes[node], classOf(pod)];
        const base = held === own ? 75 : held & own ? 50 : held === 0 ? 25 : 0;
        return base + Math.floor((25 * (mostShares - shares)) / mostShares);
      }
      case "gpu-packing": {
        if (wanted === 0) return 0;
        if (this.untouched[node] === this.cards[node]) return 33 - this.cards[node];
        const room = pod.share === WHOLE ? WHOLE : this.free[this.tightest(node, pod.share)];
        return room === WHOLE ? 50 - pod.cards : 100 - Math.floor(room / 100);
      }
      case "fgd":
        return this.descent(node, pod);
      default:
        return Math.floor(this.random() * 2 ** 30);
    }
  }

  private descent(node: number, pod: RescanPod): number {
    const { free } = this;
    const first = node * STRIDE;
    const scoreNow = (): number => {
      const gain = this.fragmentation[node] - this.fragmentationOf(node, this.cpu[node] - pod.cpu);
      return Math.floor(100 / (1 + Math.exp(-gain / 1000)));
    };
    let [best, taken, triedUntouched] = [-1, 0, false];
    this.card = -1;
    if (pod.share % WHOLE === 0) {
      for (let card = 0, left = pod.cards; left > 0; card++) {
        if (free[first + card] < WHOLE) continue;
        free[first + card] = 0;
        taken |= 1 << card;
        left--;
      }
      best = scoreNow();
      for (let card = 0; taken >> card; card++) if ((taken >> card) & 1) free[first + card] = WHOLE;
      return best;
    }
    for (let card = first; card < first + this.cards[node]; card++) {
      if (free[card] < pod.share || (triedUntouched && free[card] === WHOLE)) continue;
      triedUntouched ||= free[card] === WHOLE;
      free[card] -= pod.share;
      const score = scoreNow();
      free[card] += pod.share;
      if (score <= best) continue;
      best = score;
      this.card = card;
    }
    return best;
  }

  private fragmentationOf(node: number, cpu: number): number {
    const { free, typical } = this;
    const first = node * STRIDE;
    const end = first + this.cards[node];
    let [total, sum] = [0, 0];
    for (let card = first; card < end; card++) total += free[card];
    for (const shape of typical) {
      let fitting = 0;
      let slivers = 0;
      if (shape.cards > 0 && shape.cpu <= cpu) {
        for (let card = first; card < end; card++) {
          if (free[card] >= shape.share) fitting++;
          else slivers += free[card];
        }
      }
      sum += shape.weight * (fitting > 0 && fitting >= shape.cards ? slivers : total);
    }
    return sum;
  }

  private tightest(node: number, share: number): number {
    const { free } = this;
    let best = -1;
    for (let card = node * STRIDE, end = card + this.cards[node]; card < end; card++) {
      if (free[card] >= share && (best < 0 || free[card] < free[best])) best = card;
    }
    return best;
  }

  private take(node: number, pod: RescanPod, chosen: number): void {
    for (let count = 0; count < pod.cards; count++) {
      const card = chosen >= 0 ? chosen : this.tightest(node, pod.share);
      if (this.free[card] === WHOLE) this.untouched[node]--;
      this.free[card] -= pod.share;
      this.classes[node] |= classOf(pod);
    }
    this.cpu[node] -= pod.cpu;
    this.memory[node] -= pod.memory;
    this.shares[node] -= pod.cards * pod.share;
    this.allocated += pod.cards * pod.share;
    this.largest[node] = 0;
    for (let card = node * STRIDE, end = card + this.cards[node]; card < end; card++)
      this.largest[node] = Math.max(this.largest[node], this.free[card]);
    this.fragmentation[node] = this.fragmentationOf(node, this.cpu[node]);
  }
}

function classOf({ cards, share }: RescanPod): number {
  return share < WHOLE ? 1 : 1 << cards;
}
