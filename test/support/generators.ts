// Random fleets and workloads. They use few distinct values, so that ties, clashes and full nodes are common.
import fc from "fast-check";

/** Runs are seeded, so they repeat. `SEED=7 RUNS=50 npx vitest run` tries 50 times as many cases, from another seed. */
export function checkProperty(numRuns, ...arbitrariesAndTest) {
  const { SEED = "1", RUNS = "1" } = process.env;
  const test = arbitrariesAndTest.pop();
  const property = fc.property(...arbitrariesAndTest, (...values) => {
    test(...structuredClone(values));
  });
  fc.assert(property, { seed: Number(SEED), numRuns: Math.ceil(numRuns * Number(RUNS)) });
}

/** Names the items of a list: `numbered("id", "n")` gives them the ids `n0`, `n1`… */
export const numbered = (key, prefix) => (items) => items.map((item, index) => ({ ...item, [key]: prefix + index }));

export const oneOf = fc.constantFrom;
export const upTo = (max, min = 0) => fc.integer({ min, max });
export const listOf = (item, maxLength, minLength = 1) => fc.array(item, { minLength, maxLength, size: "max" });

/** The value is present once in `times`, and undefined otherwise. */
export const rarely = (times, value) =>
  fc.oneof({ weight: times - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });

/** Generates a record, and leaves out its undefined fields. */
export const fields = (model) =>
  fc.record(model).map((all) => Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)));

const ZONES = ["a", "b", "c"];
export const WORKLOAD_IDS = ["web", "db", "cache", "job", "encoder", "__proto__"];
const zone = oneOf(...ZONES);
const rack = oneOf("r1", "r2", "r3");
const nodeId = upTo(7).map((number) => `n${number}`);
const topology = oneOf("node", "zone", "rack", "kubernetes.io/hostname");
const policy = oneOf("binpack", "spread");
const effect = oneOf("NoSchedule", "PreferNoSchedule", "NoExecute");
const capabilities = fc.subarray(["cuda", "avx"]);

export const gpuList = listOf(
  fields({
    model: rarely(2, oneOf("T4", "A10")),
    count: rarely(2, upTo(4, 1)),
    resources: rarely(2, fields({ memory: oneOf("16Gi", 2 ** 32 + 1), sessions: rarely(2, upTo(4)) })),
  }),
  2,
);

const hardware = {
  resources: fields({
    cpu: oneOf(4, 8, 2, 16, 0.3, "7500m"),
    memory: oneOf("8Gi", "16Gi", 2 ** 33 + 1, 2 ** 33 - 1, "16Ti", undefined),
    slots: rarely(2, upTo(3)),
    network: rarely(3, oneOf(10, 0, 25)),
  }),
  gpus: rarely(2, gpuList),
  capabilities: rarely(2, capabilities),
  taints: rarely(6, listOf(fields({ key: oneOf("live", "old"), value: rarely(2, oneOf("x", "y")), effect }), 2)),
};

export const nodeFields = {
  ...hardware,
  labels: fields({
    zone: fc.option(zone, { nil: undefined, freq: 8 }),
    rack: rarely(2, rack),
    gen: rarely(2, upTo(3)),
  }),
  state: rarely(8, oneOf("cordoned", "unreachable", "ready")),
  hotSpare: rarely(8, fc.boolean()),
};

const elasticTier = (name) =>
  fields({
    name: oneOf(name),
    kind: oneOf("aws", "gcp"),
    scaleOut: oneOf("elastic"),
    zones: rarely(2, fc.shuffledSubarray(ZONES, { minLength: 1 })),
    policy: rarely(3, policy),
    launchMode: rarely(2, oneOf("spot", "reserved")),
    maxNodes: fc.option(upTo(3), { nil: undefined }),
    overhead: rarely(3, oneOf({ cpu: "200m" }, { cpu: 1, memory: "1Gi" })),
    candidateInstanceTypes: listOf(fields({ ...hardware, costPerHour: oneOf(1, 0.5, 2) }), 3).map((types) =>
      types.map((type, index) => ({ instanceType: `type${index}`, ...type })),
    ),
  });

const pools = fc
  .tuple(
    fields({ name: oneOf("own"), policy: rarely(3, policy) }),
    elasticTier("cheap"),
    elasticTier("costly"),
    upTo(3, 1),
  )
  .map(([own, cheap, costly, count]) => [{ name: "live", tiers: [own, cheap, costly].slice(0, count) }]);

const nodeSelector = fc.oneof(
  fields({ zone }),
  fields({ zone: fc.subarray(ZONES), rack: rarely(3, oneOf({ exists: true }, { exists: false })) }),
  fields({ zone: fields({ not: listOf(zone, 1) }) }),
  fields({ gen: fields({ gt: upTo(1), lt: rarely(2, upTo(4, 2)) }) }),
  fields({ node: fields({ not: listOf(nodeId, 3) }) }),
  oneOf({ capability: "cuda" }, { "resources.cpu": { gt: 4 } }, { cloud: "aws" }, { reliability: "durable" }),
  listOf(fields({ rack }), 2),
);

const workloadSelector = fc.oneof(fields({ app: oneOf("x", "y") }), fields({ workload: oneOf(...WORKLOAD_IDS) }));
const softly = rarely(3, fc.boolean());
const relation = fields({ workloads: workloadSelector, topology: rarely(2, topology), hard: softly });

const gpu = fields({
  count: rarely(3, upTo(3, 1)),
  share: oneOf(undefined, 0.5, 0.25, 1 / 3, 0.7),
  models: rarely(5, fc.subarray(["T4", "A10"], { minLength: 1 })),
  resources: rarely(4, oneOf({ memory: "4Gi" }, { sessions: 1 }, { memory: "8Gi", sessions: 2 })),
});

const needs = {
  resources: fields({
    cpu: oneOf(1, 2, 0.1, "500m", 3, 4, 0, undefined),
    memory: rarely(2, oneOf("1Gi", "4Gi", 2 ** 32 + 1, "8Gi")),
    slots: rarely(6, upTo(2)),
  }),
  optionalResources: rarely(8, fields({ network: oneOf(5, 10) })),
  capabilities: rarely(8, capabilities),
  gpu: rarely(4, gpu),
};

const place = fc.oneof(fields({ level: oneOf("host"), name: nodeId }), fields({ level: oneOf("rack"), name: rack }));

/** These fields make a replica's place depend on other replicas. */
export const relations = {
  labels: rarely(2, fields({ app: oneOf("x", "y") })),
  ports: rarely(
    7,
    listOf(
      fields({
        port: oneOf(80, 443),
        protocol: rarely(4, oneOf("UDP")),
        address: rarely(3, oneOf("10.0.0.1", "10.0.0.2")),
      }),
      1,
    ),
  ),
  with: rarely(7, listOf(relation, 1)),
  apart: rarely(5, listOf(relation, 2)),
  spread: rarely(
    4,
    listOf(
      fields({
        topology,
        maxSkew: rarely(3, upTo(2, 1)),
        hard: softly,
        workloads: rarely(4, workloadSelector),
        minDomains: rarely(6, upTo(4, 1)),
        nodeAffinityPolicy: rarely(6, oneOf("Ignore", "Honor")),
        nodeTaintsPolicy: rarely(6, oneOf("Honor", "Ignore")),
      }),
      2,
    ),
  ),
};

export const placementFields = {
  id: oneOf(...WORKLOAD_IDS),
  replicas: fc.option(upTo(5, 1), { nil: undefined }),
  pools: rarely(8, fc.shuffledSubarray(["live", "default", "gone"], { minLength: 1 })),
  require: rarely(6, nodeSelector),
  avoid: rarely(10, nodeSelector),
  prefer: rarely(5, listOf(fields({ where: nodeSelector, weight: rarely(2, upTo(3, 1)) }), 3)),
  locality: rarely(
    7,
    listOf(fields({ places: listOf(place, 2), weight: rarely(2, oneOf(3, 1e9)), hard: rarely(5, fc.boolean()) }), 2),
  ),
  tolerations: rarely(
    4,
    oneOf(
      [{ operator: "Exists" }],
      [{ key: "live", value: "x" }],
      [{ key: "old", operator: "Exists", effect: "NoSchedule" }],
    ),
  ),
  resilience: rarely(5, fc.subarray(["node", "zone", "rack", "cloud"], { minLength: 1 })),
  priority: rarely(2, upTo(3)),
  policy: rarely(6, policy),
  migrate: rarely(12, oneOf("never")),
  ...relations,
};

/** A plain workload has one task and is no gang, so the oracle can predict where each replica goes. */
export const plainWorkload = fields({ ...placementFields, ...needs });

const taskFields = { ...needs, require: rarely(8, nodeSelector), avoid: rarely(10, nodeSelector) };
const tasks = listOf(fields(taskFields), 3, 2).map((list) =>
  list.map((task, index) => ({ name: `t${index}`, ...task })),
);
const taskedWorkload = fields({ ...placementFields, tasks, together: rarely(2, oneOf("none", "zone", "rack")) });

const gangTopology = fc.oneof(topology, oneOf(["rack", "zone"], ["node", "rack", "none"]));

const gangWorkload = fc
  .tuple(fc.oneof(plainWorkload, plainWorkload, taskedWorkload), rarely(2, upTo(3, 1)), rarely(2, gangTopology))
  .map(([workload, min, topology]) => {
    const gang = { ...(min && { min: Math.min(min, workload.replicas ?? 1) }), ...(topology && { topology }) };
    return { ...workload, gang: min || topology ? gang : true };
  });

export const anyWorkload = fc.oneof(
  { weight: 6, arbitrary: plainWorkload },
  { weight: 2, arbitrary: taskedWorkload },
  { weight: 2, arbitrary: gangWorkload },
  { weight: 1, arbitrary: plainWorkload.map((workload) => ({ ...workload, replicas: "all" })) },
);

export const batchOf = (workload, maxLength = 3) =>
  fc.uniqueArray(workload, { minLength: 1, maxLength, selector: ({ id }) => id });

/** Generates idle nodes `n0`, `n1`… Half of the fleets also have a pool, which mostly has elastic tiers. */
export const fleetDocument = (maxNodes = 8) =>
  fc.tuple(listOf(fc.tuple(fields(nodeFields), fc.boolean()), maxNodes), rarely(2, pools)).map(([nodes, pools]) => ({
    nodes: nodes.map(([node, isLive], index) => ({
      id: `n${index}`,
      ...node,
      ...(pools && isLive && { pool: "live" }),
    })),
    pools: pools ?? [],
  }));

export const planOptions = fields({
  policy: rarely(5, policy),
  preferHotSpares: rarely(6, fc.boolean()),
  exclude: rarely(8, listOf(nodeId, 2)),
  preempt: rarely(4, oneOf(true)),
});
