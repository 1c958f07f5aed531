// Measures what card groups, MIG and NUMA domains add to a decision, and how good the chosen links and starts are.
import { createFleet, type Fleet, type GpuGroup, type GpuRequest, type Hardware } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { bestEffortSet, DGX1_LINKS, linkScore } from "./support/best-effort.js";
import { times } from "./support/fleets.js";
import { medians, round, verdict } from "./support/measure.js";
import { type Arrival, acceptedByLowestStart, arrivalsOf } from "./support/mig-churn.js";

const NODES = 10_000;
const DECISIONS = 2000;
const MODEL = "A100-SXM4-80GB";

/** Fills about half of the cards, and leaves them scattered, as arrivals and departures do. */
function halfFull(hardware: Hardware, filler: GpuRequest, perNode: number, numa?: "single"): Fleet {
  const fleet = createFleet({ nodes: [{ id: "node", count: NODES, resources: { cpu: 128 }, ...hardware }] });
  fleet.place({ id: "old", replicas: NODES * perNode, resources: { cpu: 0.5 }, gpu: filler, numa });
  const random = seededRandom(1);
  for (let replica = 0; replica < NODES * perNode; replica++) if (random() < 0.5) fleet.release("old", replica);
  return fleet;
}

const pairs: GpuGroup[] = times(4, (nvlink) => ({ model: MODEL, count: 2, labels: { nvlink } }));
const plain = halfFull({ gpus: [{ model: MODEL, count: 8 }] }, {}, 8);
const sockets = halfFull(
  { numa: times(2, () => ({ cpu: 64 })), gpus: times(2, (numa) => ({ model: MODEL, count: 4, numa })) },
  {},
  8,
  "single",
);
const cases: Record<string, [Fleet, GpuRequest, "single"?]> = {
  "one whole card": [plain, {}],
  "two whole cards": [plain, { count: 2 }],
  "two cards together": [halfFull({ gpus: pairs }, {}, 8), { count: 2, together: "nvlink" }],
  "two linked cards": [halfFull({ gpus: [{ model: MODEL, count: 8 }], gpuLinks: DGX1_LINKS }, {}, 8), { count: 2 }],
  "one card in a domain": [sockets, {}, "single"],
  "two cards in a domain": [sockets, { count: 2 }, "single"],
  "a profile": [
    halfFull({ gpus: [{ model: MODEL, count: 8, mig: "dynamic" }] }, { profile: "2g.20gb" }, 24),
    { profile: "3g.40gb" },
  ],
};

let shapes = 0;
const ways: Record<string, [number, (fleet: Fleet, gpu: GpuRequest, numa?: "single") => number]> = {
  "in a batch": [
    DECISIONS,
    (fleet, gpu, numa) =>
      fleet.plan({ id: "new", replicas: DECISIONS, resources: { cpu: 4 }, gpu, numa }).summary.placed,
  ],
  "for a new shape": [
    1,
    (fleet, gpu, numa) =>
      fleet.plan({ id: "new", resources: { cpu: `${1000 + (shapes++ % 100_000)}m` }, gpu, numa }).summary.placed,
  ],
};
for (const [way, [decisions, decide]] of Object.entries(ways)) {
  const tasks = Object.entries(cases).map(([name, [fleet, gpu, numa]]): [string, () => number] => {
    if (decide(fleet, gpu, numa) !== decisions) throw new Error("all were meant to fit");
    return [name, () => decide(fleet, gpu, numa)];
  });
  const ms = medians(Object.fromEntries(tasks));
  console.log(`\nA decision ${way}, 10k half-full nodes of 8 cards, in µs`);
  for (const [name, time] of Object.entries(ms)) console.log(`  ${name}: ${round((1000 * time) / decisions)}`);
  verdict(`together against plain, ${way}`, ms["two cards together"] / ms["two whole cards"], "at most", 2);
  verdict(
    `numa: single against plain, one card, ${way}`,
    ms["one card in a domain"] / ms["one whole card"],
    "at most",
    2,
  );
  verdict(
    `numa: single against plain, two cards, ${way}`,
    ms["two cards in a domain"] / ms["two whole cards"],
    "at most",
    2,
  );
  verdict(`a profile against plain, ${way}`, ms["a profile"] / ms["one whole card"], "at most", 2);
}

/** The fleet is told only what `nvidia-smi topo -m` shows, while the score counts the PCIe classes that it hides too. */
function chosenSet(free: readonly number[], count: number): number[] {
  const at = times(8, (card) => card).flatMap((card) => (free.includes(card) ? [] : { node: "dgx", gpus: [card] }));
  const gpus = [0, 1].map((numa) => ({ count: 4, numa }));
  const running = at.length > 0 ? [{ id: "old", replicas: at.length, gpu: {}, at }] : [];
  const fleet = createFleet({ nodes: [{ id: "dgx", gpus, gpuLinks: DGX1_LINKS }], running });
  return fleet.plan({ id: "new", gpu: { count } }).placements[0].gpus;
}

const scores = { ours: 0, theirs: 0, cases: 0, worse: 0 };
for (let bits = 1; bits < 256; bits++) {
  const free = times(8, (card) => card).filter((card) => (bits >> card) & 1);
  for (let count = 1; count <= free.length; count++) {
    const [ours, theirs] = [chosenSet(free, count), bestEffortSet(free, count)].map(linkScore);
    scores.ours += ours;
    scores.theirs += theirs;
    scores.cases++;
    if (ours < theirs) scores.worse++;
  }
}
const [ours, theirs] = [scores.ours, scores.theirs].map((sum) => round(sum / scores.cases));
console.log(
  `\nMean link score on a DGX-1, over ${scores.cases} cases: ${ours}, against ${theirs}; lower in ${scores.worse}`,
);
verdict("against NVIDIA's best-effort policy", scores.ours / scores.theirs, "at least", 1);

const CARDS = 8;

function accepted(arrivals: readonly Arrival[]): number {
  const fleet = createFleet({ nodes: [{ id: "box", gpus: [{ model: MODEL, count: CARDS, mig: "dynamic" }] }] });
  let count = 0;
  for (const [index, { profile, departures }] of arrivals.entries()) {
    for (const earlier of departures) fleet.release(`job-${earlier}`);
    count += fleet.place({ id: `job-${index}`, gpu: { profile } }).summary.placed;
  }
  return count;
}

const MIXES: Record<string, Record<string, number>> = {
  uniform: { "1g.10gb": 1, "1g.20gb": 1, "2g.20gb": 1, "3g.40gb": 1, "4g.40gb": 1, "7g.80gb": 1 },
  "mostly small": { "1g.10gb": 8, "1g.20gb": 2, "2g.20gb": 4, "3g.40gb": 2, "4g.40gb": 1 },
  "mostly large": { "1g.10gb": 1, "2g.20gb": 1, "3g.40gb": 3, "4g.40gb": 3, "7g.80gb": 2 },
  balanced: { "1g.10gb": 2, "2g.20gb": 1, "3g.40gb": 1 },
  "1g and 4g": { "1g.10gb": 3, "4g.40gb": 1 },
  "3g and 4g": { "3g.40gb": 1, "4g.40gb": 1 },
};
console.log(`\nMIG instances accepted on ${CARDS} cards under churn, against taking the lowest free start`);
for (const [name, mix] of Object.entries(MIXES)) {
  for (const load of [0.8, 1.2]) {
    const arrivals = arrivalsOf(mix, load * CARDS, 20_000);
    const gain = accepted(arrivals) / acceptedByLowestStart(arrivals, CARDS) - 1;
    verdict(`${name}, at a load of ${load}`, 100 * gain, "at least", 0, "%");
  }
}
