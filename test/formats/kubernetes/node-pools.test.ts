import { expect, test } from "vitest";
import { readFleet, withPrices, writeFleet } from "../../../sdk/formats/index.js";
import { createFleet } from "../../../sdk/index.js";
import { seededRandom } from "../../../sdk/model/hash.js";

const LIST = `instance_type,price,spot_price,vcpus,memory_gib,max_pods,gpus,gpu_model
m5.large,0.1,0.04,2,8,29,0,
m5.xlarge,0.2,,4,16,58,0,
m6g.large,0.08,0.05,2,8,29,0,
c4.2xlarge,0.3,0.1,8,15,58,0,
g5.xlarge,1,,4,16,58,1,A10G
`;
const AWS = "karpenter.k8s.aws/instance-";
const CAPACITY = "karpenter.sh/capacity-type";

const object = (apiVersion, kind, name, more) => ({ apiVersion, kind, ...more, metadata: { name, ...more.metadata } });
const need = (key, operator, ...values) => ({ key, operator, values: values.map(String) });
const ON_DEMAND = need(CAPACITY, "In", "on-demand");

function nodePool(name, requirements, { labels = {}, template = {}, ...spec } = {}) {
  const body = { template: { metadata: { labels }, spec: { requirements, ...template } }, ...spec };
  return object("karpenter.sh/v1", "NodePool", name, { spec: body });
}

function read(items, list = LIST) {
  const warnings = [];
  const options = { onWarning: (warning) => warnings.push(warning) };
  const unpriced = readFleet(JSON.stringify({ apiVersion: "v1", kind: "List", items }), options);
  const document = list ? withPrices(unpriced, list, options) : unpriced;
  const fleet = createFleet(document, options);
  const buy = (cpu, more = {}) =>
    fleet
      .plan([{ id: "w", resources: { cpu }, ...more }])
      .provisions.map(({ pool, launchMode, instanceType }) => `${pool} ${launchMode} ${instanceType}`);
  return { document, fleet, warnings, buy };
}

test.each([
  [[], "p spot m5.large"],
  [[ON_DEMAND], "p on-demand m6g.large"],
  [[need(CAPACITY, "NotIn", "spot"), need("kubernetes.io/arch", "In", "amd64")], "p on-demand m5.large"],
  [[need(`${AWS}cpu`, "Gt", 2)], "p spot c4.2xlarge"],
  [[need(`${AWS}cpu`, "Gte", 4), need(`${AWS}hypervisor`, "In", "nitro")], "p on-demand m5.xlarge"],
  [[need(`${AWS}generation`, "Lte", 4)], "p spot c4.2xlarge"],
  [[need(`${AWS}gpu-name`, "Exists")], "p on-demand g5.xlarge"],
])("the requirements %j buy %s", (requirements, bought) => {
  expect(read([nodePool("p", requirements)]).buy(1)).toEqual([bought]);
});

test("weight goes before price, and then the later name", () => {
  const large = [ON_DEMAND, need(`${AWS}size`, "In", "xlarge")];
  expect(read([nodePool("a", large, { weight: 5 }), nodePool("b", [])]).buy(1)).toEqual(["a on-demand m5.xlarge"]);
  expect(read([nodePool("a", []), nodePool("default", large)]).buy(1)).toEqual([
    "karpenter-default on-demand m5.xlarge",
  ]);
});

test("pods must tolerate taints but not startup taints, and can select by the pool's and the type's labels", () => {
  const template = {
    taints: [{ key: "ml", effect: "NoSchedule" }],
    startupTaints: [{ key: "cni", effect: "NoSchedule" }],
  };
  const { buy } = read([nodePool("p", [need("stage", "In", "prod")], { labels: { team: "ml" }, template })]);
  const require = { team: "ml", stage: "prod", [CAPACITY]: "on-demand", [`${AWS}family`]: "g5" };
  expect(buy(1, { require })).toEqual([]);
  expect(buy(1, { require, tolerations: [{ key: "ml" }] })).toEqual(["p on-demand g5.xlarge"]);
});

test("existing nodes are used first, and their capacity counts against the limits", () => {
  const node = object("v1", "Node", "n", {
    metadata: { labels: { "karpenter.sh/nodepool": "p" } },
    status: { capacity: { cpu: "4" }, allocatable: { cpu: "3", pods: "10" } },
  });
  const { buy, warnings } = read([node, nodePool("p", [], { limits: { cpu: "7" } })]);
  expect(buy(1.5, { replicas: 2 })).toEqual([]);
  expect(buy(1.5, { replicas: 4 })).toEqual(["p spot m5.large"]);
  expect(warnings.at(-1).message).toMatch(/would pass a limit, as that of the pool "p" on cpu \(7\)/);
});

test("the node class sets the kubelet and the disk", () => {
  const kubelet = { maxPods: 12, kubeReserved: { cpu: "200m" }, evictionHard: { "memory.available": "500Mi" } };
  const blockDeviceMappings = [{ deviceName: "/dev/xvda", ebs: { volumeSize: "100Gi" } }];
  const nodeClass = object("karpenter.k8s.aws/v1", "EC2NodeClass", "c", { spec: { kubelet, blockDeviceMappings } });
  const pool = nodePool("p", [ON_DEMAND], { template: { nodeClassRef: { kind: "EC2NodeClass", name: "c" } } });
  const { document, warnings } = read([pool, nodeClass]);
  const [{ resources }] = document.pools[0].tiers[0].candidateInstanceTypes;
  expect([resources, warnings]).toEqual([{ cpu: 1.8, memory: "6503Mi", pods: 12, "ephemeral-storage": "89Gi" }, []]);
  expect(read([pool]).warnings).toMatchObject([{ code: "kubernetes-node-pool-class", unchecked: true }]);
});

test("budgets and the consolidation policy are read, with Karpenter's default", () => {
  const budgets = [{ nodes: "5" }, { nodes: "0", reasons: ["Drifted"], schedule: "@daily", duration: "8h0m0s" }];
  const disruptionOf = (disruption) => read([nodePool("p", [], { disruption })]).document.pools[0].disruption;
  expect(disruptionOf({ consolidateAfter: "Never" })).toEqual({ consolidate: "never", budgets: [{ nodes: "10%" }] });
  expect(disruptionOf({ consolidationPolicy: "WhenEmpty", budgets })).toEqual({
    consolidate: "empty",
    budgets: [{ nodes: 5 }, { nodes: 0, reasons: ["drifted"], schedule: "@daily", duration: "8h0m0s" }],
  });
});

test.each([
  [[need(`${AWS}family`, "In", "m55")], /no instance type meets the pool "p".*instance-family/, undefined],
  [[need("a", "In", "x"), need("a", "In", "y")], /no instance type meets the pool "p".*contradict/, undefined],
  [[need(`${AWS}network-bandwidth`, "Gt", 1)], /does not give .*network-bandwidth/, true],
  [[{ ...need(`${AWS}family`, "Exists"), minValues: 3 }], /minValues/, true],
  [[need("team", "In", "a", "b")], /several values of team/, true],
  [[need(CAPACITY, "In", "reserved", "spot")], /reservations/, true],
])("%j is named", (requirements, message, unchecked) => {
  const { warnings } = read([nodePool("p", requirements)]);
  expect(warnings.map((warning) => [warning.message, warning.unchecked])).toEqual([
    [expect.stringMatching(message), unchecked],
  ]);
});

test("when no type will do, the warning says what the nearest lacks", () => {
  const { buy, warnings } = read([nodePool("p", [ON_DEMAND])]);
  buy(9);
  buy(1, { gpu: { count: 2 } });
  expect(warnings.map(({ message }) => message.split(": ")[1])).toEqual([
    'the nearest, "c4.2xlarge" of the pool "p", lacks 1.09 of cpu',
    'the nearest, "g5.xlarge" of the pool "p", lacks 1 card',
  ]);
});

test("without a price list, a pool is unchecked only if something is unplaced", () => {
  const node = object("v1", "Node", "n", { status: { allocatable: { cpu: "3", pods: "10" } } });
  const { buy, warnings } = read([node, nodePool("p", [])], "");
  expect([buy(1), warnings]).toEqual([[], []]);
  expect([buy(4), warnings]).toMatchObject([[], [{ code: "no-price-list", unchecked: true, objects: ["p"] }]]);
});

test("a saved fleet answers as the original, whether it is priced before or after it is saved", () => {
  const choices = [
    ON_DEMAND,
    need("topology.kubernetes.io/zone", "In", "a", "b"),
    need("kubernetes.io/arch", "In", "amd64"),
    need(`${AWS}generation`, "Gt", 4),
    need(`${AWS}gpu-count`, "DoesNotExist"),
  ];
  for (let seed = 0; seed < 20; seed++) {
    const random = seededRandom(seed);
    const upTo = (most) => 1 + Math.floor(random() * most);
    const pools = ["a", "b"].map((name) =>
      nodePool(
        name,
        choices.filter(() => random() < 0.5),
        { weight: upTo(2), limits: { cpu: 4 + upTo(20) } },
      ),
    );
    const workloads = [{ id: "w", replicas: upTo(12), resources: { cpu: upTo(3) } }];
    const { fleet } = read(pools);
    const expected = fleet.plan(workloads);
    expect(expected.provisions).not.toEqual([]);
    const [after, before] = [fleet, read(pools, "").fleet].map((each) => readFleet(writeFleet(each.toJSON())));
    for (const document of [after, withPrices(after, LIST), withPrices(before, LIST)]) {
      expect(createFleet(document).plan(workloads), `seed ${seed}`).toEqual(expected);
    }
  }
});
