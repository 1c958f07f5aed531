// Times a fill against a loop that rescans every node, a replay by its events, and failures by the size of the fleet.
import type { FleetDocument, PolicyName, Workload } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import type { SimulateOptions } from "../sdk/simulate/index.js";
import { Runner } from "../sdk/simulate/runner.js";
import { expand } from "../sdk/simulate/sweep.js";
import { MIB, picker, times } from "./support/fleets.js";
import { medianOnFresh, medians, retainedBytes, round, verdict } from "./support/measure.js";
import { Rescan, type RescanNode, type RescanPod } from "./support/rescan.js";

const POLICIES: PolicyName[] = ["fgd", "best-fit", "dot-product", "gpu-packing", "gpu-clustering", "random"];

/** Invents a cluster of the paper's size: 1,200 machines, and pods of some 150 shapes, most of them of a few shapes. */
function cluster(): { machines: RescanNode[]; pods: RescanPod[] } {
  const random = seededRandom(1);
  const pick = picker(random);
  const machines = times(1200, () => {
    const cards = pick([2, 2, 4, 8, 8]);
    return { cpu: 1000 * pick([64, 96, 128]), memory: 1024 * pick([256, 384, 768]), cards };
  });
  const shapes = times(150, () => {
    const cards = pick([0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, pick([4, 8])]);
    const share = cards === 1 ? pick([1000, 1000, 10 * Math.ceil(random() * 90)]) : Math.min(1, cards) * 1000;
    const cpu = Math.max(1, cards) * 2000 * pick([2, 3, 4, 6, 8]);
    return { cpu, memory: (cpu / 1000) * 1024 * pick([2, 3, 4]), cards, share };
  });
  return { machines, pods: times(8000, () => shapes[Math.floor(random() ** 4 * shapes.length)]) };
}

function resourcesOf({ cpu, memory }: RescanNode): Workload["resources"] {
  return { cpu: cpu / 1000, memory: memory * MIB };
}

function fleetOf(machines: readonly RescanNode[]): FleetDocument {
  return {
    nodes: machines.map((each, n) => ({ id: `n${n}`, resources: resourcesOf(each), gpus: [{ count: each.cards }] })),
  };
}

function workloadOf(pod: RescanPod, n: number): Workload {
  return { id: `p${n}`, resources: resourcesOf(pod), gpu: { count: pod.cards, share: pod.share / 1000 } };
}

/** Returns the runner, with its documents compiled, and the sweep's first scenario. */
function prepared<Kind extends SimulateOptions["kind"]>(
  options: SimulateOptions<Kind>,
): [Runner<Kind>, ReturnType<typeof expand>["scenarios"][number]] {
  const { config, scenarios } = expand(options);
  const runner = new Runner(config);
  runner.check();
  return [runner, scenarios[0]];
}

function fills(): void {
  const { machines, pods } = cluster();
  const capacity = 1000 * machines.reduce((sum, { cards }) => sum + cards, 0);
  const [runner, scenario] = prepared({ kind: "fill", fleet: fleetOf(machines), workloads: pods.map(workloadOf) });
  const rescan = (policy: PolicyName): number => {
    const random = seededRandom(2);
    const baseline = new Rescan(machines, pods, policy, random);
    for (let arrived = 0, next = 0; arrived < 1.3 * capacity; next++) {
      const pod = pods[next] ?? pods[Math.floor(random() * pods.length)];
      arrived += pod.cards * pod.share;
      baseline.place(pod);
    }
    return baseline.allocated / capacity;
  };
  const total = { ours: 0, theirs: 0 };
  const rows = POLICIES.map((policy) => {
    const allocated = { ours: 0, theirs: 0 };
    const { ours } = medians({ ours: () => (allocated.ours = runner.run({ ...scenario, policy }).curve[130]) }, 2);
    const theirs = medianOnFresh(
      () => policy,
      () => (allocated.theirs = rescan(policy)),
    );
    total.ours += ours;
    total.theirs += theirs;
    // The two draw different arrivals, so they agree only as two seeds do.
    if (Math.abs(allocated.ours - allocated.theirs) > 0.02) throw new Error(`${policy}: ${JSON.stringify(allocated)}`);
    return { policy, "fill, ms": round(ours), "rescan, ms": round(theirs), ratio: round(theirs / ours) };
  });
  console.table(rows);
  verdict("the six policies on one thread, against rescanning", total.theirs / total.ours, "at least", 10);
}

/** Makes jobs of up to two hours, in waves of eight hours whose peaks ask for more than the fleet has. */
function jobsOf(pods: readonly RescanPod[], count: number): Workload[] {
  const random = seededRandom(3);
  let start = 0;
  return times(count, (n) => {
    start += Math.round(random() * 1800 * (1 + 0.4 * Math.sin((2 * Math.PI * start) / 28_800_000)));
    return { ...workloadOf(pods[n % pods.length], n), start, duration: Math.round(random() * 7_200_000) };
  });
}

/** An event is an arrival or a departure. Memory is what a run holds beyond its input, at ten points along the way. */
async function replayOf(
  events: number,
): Promise<Record<"events" | "µs an event" | "held, MiB" | "p99 wait, s", number>> {
  const { machines, pods } = cluster();
  const [runner, scenario] = prepared({
    kind: "replay",
    fleet: fleetOf(machines),
    workloads: jobsOf(pods, events / 2),
  });
  const before = await retainedBytes();
  const steps = runner.steps(scenario);
  let [elapsed, held] = [0, 0];
  for (let tenth = 1; ; tenth++) {
    const begun = performance.now();
    let step = steps.next();
    while (!step.done && step.value < tenth / 10) step = steps.next();
    elapsed += performance.now() - begun;
    if (step.done) {
      const wait = round(step.value.summary.waitMs.p99 / 1000);
      return {
        events,
        "µs an event": round((1000 * elapsed) / events),
        "held, MiB": round(held / MIB),
        "p99 wait, s": wait,
      };
    }
    held = Math.max(held, (await retainedBytes()) - before);
  }
}

async function replays(): Promise<void> {
  await replayOf(50_000);
  const [short, long] = [await replayOf(250_000), await replayOf(1_000_000)];
  console.table([short, long]);
  verdict("time for each event, at four times the events", long["µs an event"] / short["µs an event"], "at most", 1.3);
  verdict("memory held, at four times the events", long["held, MiB"] / short["held, MiB"], "at most", 1.3);
}

function failures(): void {
  const rows = [2000, 20_000].map((count) => {
    const fleet = { nodes: [{ id: "n", count, resources: { cpu: 32 } }] };
    const workloads = times(8, (n) => ({ id: `w${n}`, replicas: count * 0.8, resources: { cpu: 1 + n } }));
    const [runner, scenario] = prepared({ kind: "failures", fleet, workloads });
    const ms = medianOnFresh(
      () => scenario,
      (each) => runner.run(each),
    );
    return { nodes: count, "µs a lost node": round((1000 * ms) / count) };
  });
  console.table(rows);
}

fills();
await replays();
failures();
