// Times workloads that each ask something of their own, on fleets whose variety grows with their size. No cache serves
// them, so each must look at the whole fleet once. The unit is a workload that has only a size of its own.
import { createFleet, type FleetDocument, type NodeSpec, type Workload } from "../sdk/index.js";
import { times } from "./support/fleets.js";
import { medians, round, verdict } from "./support/measure.js";

const SIZE = 20_000;
const WORKLOADS = 1000;
const POOLS = Math.ceil(SIZE / 64);
const GIB = 2 ** 30;
const MOST_UNITS = 20;

interface Case {
  readonly node?: (index: number) => Partial<NodeSpec>;
  readonly sections?: FleetDocument;
  readonly workload: (index: number) => Partial<Workload>;
}

const ownSize = (index: number): Partial<Workload> => ({ resources: { cpu: 1, memory: GIB + index } });

const lastPoolHasRoom: Omit<Case, "workload"> = {
  sections: { pools: times(POOLS, (index) => ({ name: `p${index}`, tiers: [{ name: "own" }] })) },
  node: (index) => ({
    pool: `p${index >> 6}`,
    tier: "own",
    resources: { cpu: index < SIZE - 64 ? 0 : 32, memory: "1Ti" },
  }),
};

const CASES: Record<string, Case> = {
  "a required host": { workload: (index) => ({ require: { host: `n${index}` } }) },
  "a preferred host": { workload: (index) => ({ prefer: [{ where: { host: `n${index}` } }] }) },
  "a label key, of 10,000": {
    node: (index) => ({ labels: { [`team${index >> 1}`]: "yes" } }),
    workload: (index) => ({ require: { [`team${index}`]: "yes" } }),
  },
  "a toleration, of 2,500 taints": {
    node: (index) => ({ taints: [{ key: "team", value: `t${index >> 3}` }] }),
    workload: (index) => ({ tolerations: [{ key: "team", value: `t${index}` }] }),
  },
  "a bound on a label that differs on every node": {
    node: (index) => ({ labels: { serial: index } }),
    workload: (index) => ({ require: { serial: { gt: index } } }),
  },
  "a size that fits nowhere, where no two nodes have the same memory": {
    node: (index) => ({ resources: { cpu: 32, memory: 128 * GIB - index } }),
    workload: (index) => ({ resources: { cpu: 40, memory: GIB + index } }),
  },
  "a size, behind 300 full pools": { ...lastPoolHasRoom, workload: ownSize },
};

function planning({ node, sections, workload }: Case): () => void {
  const resources = { cpu: 32, memory: 128 * GIB };
  const nodes = times(SIZE, (index) => ({ id: `n${index}`, resources, ...node?.(index) }));
  const fleet = createFleet({ nodes, ...sections });
  const batch = times(WORKLOADS, (index) => ({ id: `w${index}`, ...ownSize(0), ...workload(index) }));
  let runs = 0;
  return () => {
    // A change of a node drops what the last plan has cached of the rules.
    fleet.updateNode(`n${SIZE - 1}`, { labels: { run: runs++ } });
    fleet.plan(batch);
  };
}

const unit = planning({ workload: ownSize });
for (const [name, each] of Object.entries(CASES)) {
  const ms = medians({ unit, own: planning(each) });
  verdict(`${name} (${round((1000 * ms.own) / WORKLOADS)} µs)`, ms.own / ms.unit, "at most", MOST_UNITS, " units");
}
