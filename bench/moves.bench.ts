// Times draining a zone, rebalancing, applying and finding fixes, at 100,000 nodes against 10,000.
import { createFleet, type Fleet, type Location, type Plan, type RunningWorkload } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { GIB, mixedNodes, picker, times } from "./support/fleets.js";
import { medianOnFresh, round, verdict } from "./support/measure.js";

const SHAPES = 40;

/**
 * Each node runs up to three replicas, of forty shapes. On a node with cards, the first replica takes a share of one.
 */
function scatteredFleet(count: number): Fleet {
  const random = seededRandom(4);
  const pick = picker(random);
  const nodes = mixedNodes(count, false);
  const shapes = times(SHAPES, (index): RunningWorkload & { at: Location[] } => ({
    id: `service-${index}`,
    resources: { cpu: 1 + (index % 5), memory: (1 + (index % 8)) * GIB },
    ...(index < 4 && { gpu: { share: (index + 2) / 10 } }),
    at: [],
  }));
  const [sharing, plain] = [shapes.slice(0, 4), shapes.slice(4)];
  for (const { id, gpus } of nodes) {
    for (let replica = Math.floor(4 * random()); replica > 0; replica--)
      pick(gpus && replica === 1 ? sharing : plain).at.push({ node: id });
  }
  return createFleet({ nodes, running: shapes.map((shape) => ({ ...shape, replicas: shape.at.length })) });
}

const UNFIT = { id: "unfit", resources: { cpu: 130 }, gpu: { count: 4, models: ["H100"] }, require: { zone: "a" } };

function measure(count: number): Record<string, { ms: number; steps: number }> {
  const fleet = scatteredFleet(count);
  const planned = (ask: () => Plan): { ms: number; steps: number; plan: Plan } => {
    const plan = ask();
    return { plan, steps: plan.moves.length, ms: medianOnFresh(() => undefined, ask, 2) };
  };
  const drain = planned(() => fleet.drain({ zone: "a" }));
  const rebalance = planned(() => fleet.rebalance());
  const explain = (): number => fleet.explain(UNFIT, { limit: 10 }).fixes.length;
  if (explain() === 0) throw new Error("there should be fixes to find");
  const fixes = { steps: count, ms: medianOnFresh(() => undefined, explain) };
  const apply = (fork: Fleet): void => fork.apply(drain.plan);
  return {
    "draining a zone": drain,
    rebalancing: rebalance,
    "explaining, with fixes": fixes,
    "applying the drain": { steps: drain.steps, ms: medianOnFresh(() => fleet.fork(), apply, 1) },
  };
}

const [small, large] = [10_000, 100_000].map(measure);
const rows = Object.keys(small).map((name) => {
  const [from, to] = [small[name], large[name]];
  const growth = { "time grows": round(to.ms / from.ms), "job grows": round(to.steps / from.steps) };
  return [
    name,
    { "ms, 10k": round(from.ms), "ms, 100k": round(to.ms), "moves or nodes, 100k": to.steps, ...growth },
  ] as const;
});
console.table(Object.fromEntries(rows));
const [[name, drain]] = rows;
verdict(`${name}, growth in time`, drain["time grows"], "at most", drain["job grows"]);
