import { describe, expect, test } from "vitest";
import { withPrices } from "../../sdk/formats/index.js";
import { createFleet } from "../../sdk/index.js";

const node = (id, instanceType, labels = {}, more = {}) => ({
  id,
  resources: { cpu: 2 },
  labels: { "node.kubernetes.io/instance-type": instanceType, ...labels },
  ...more,
});

function price(fleet, lists, options = {}) {
  const warnings = [];
  const files = [lists].flat().map((text, index) => ({ text, name: `list${index}` }));
  const priced = withPrices(fleet, files, { ...options, onWarning: (warning) => warnings.push(warning) });
  createFleet(priced);
  return { ...priced, warnings, costs: priced.nodes.map(({ costPerHour }) => costPerHour) };
}

function stock(lists, tier = {}, nodes = []) {
  const tiers = [{ name: "t", typeSelector: {}, ...tier }];
  const { pools, warnings } = price({ nodes, pools: [{ name: "p", tiers }] }, lists);
  const types = pools[0].tiers[0].candidateInstanceTypes;
  return { types, names: types.map(({ instanceType }) => instanceType), warnings };
}

const PLAIN = `instance_type,cost_per_hour,vcpus,memory_gib,max_pods
m5.large,0.1,2,8,29
m6g.large,0.08,2,8,29
c5.xlarge,0.2,4,8,58
c3.xlarge,,4,8,58
`;

const SKYPILOT = `InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,GpuInfo,Price,SpotPrice,Region,AvailabilityZone
m5.large,,,2.0,8.0,,0.1,0.03,us-east-1,use1-az1
m5.large,,,2.0,8.0,,0.1,0.05,us-east-1,use1-az2
m5.large,,,2.0,8.0,,0.12,,eu-west-1,euw1-az1
g4dn.xlarge,T4,1.0,4.0,16.0,"{'Gpus': [{'Name': 'T4', 'Count': 1, 'MemoryInfo': {'SizeInMiB': 16384}}]}",0.5,,us-east-1,use1-az1
,V100,1,,,V100,2.0,1.0,us-east-1,use1-az1
`;

const VANTAGE = `Name,API Name,Instance Memory,vCPUs,GPUs,GPU model,GPU memory,Arch,On Demand,Linux Reserved cost,Linux Spot Minimum cost,Linux Spot Average cost
T3 Micro,t3.micro,1 GiB,2 vCPUs for a 2h 24m burst,0,,0 GiB,x86_64,$0.0100 hourly,unavailable,$0.0020 hourly,$0.0040 hourly
G4 Large,g4dn.12xlarge,192 GiB,48 vCPUs,4,NVIDIA T4 Tensor Core,64 GiB,x86_64,$4.0000 hourly,$2.5000 hourly,$1.0000 hourly,unavailable
INF1,inf1.xlarge,8 GiB,4 vCPUs,1,AWS Inferentia,0 GiB,x86_64,$0.2000 hourly,unavailable,unavailable,unavailable
`;

describe("the lists that users have", () => {
  test("Vantage's table has units in its cells, and the memory of all cards in one", () => {
    expect(stock(VANTAGE).types).toMatchObject([
      { instanceType: "t3.micro", costPerHour: 0.01, resources: { cpu: 2, memory: "1Gi" }, labels: { arch: "amd64" } },
      { costPerHour: 4, gpus: [{ count: 4, model: "t4", resources: { memory: "16Gi" } }] },
      { resources: { "aws.amazon.com/neuron": 1 } },
    ]);
    expect(stock(VANTAGE).types[2].gpus).toBeUndefined();
    expect(stock(VANTAGE, { launchMode: "spot" }).types.map(({ costPerHour }) => costPerHour)).toEqual([0.004, 1]);
  });

  test("Vantage's JSON has every region", () => {
    const pricing = { a: { linux: { ondemand: "0.1", spot_avg: "0.04" } }, b: { linux: { ondemand: "0.2" } } };
    const text = JSON.stringify([{ instance_type: "m5.large", vCPU: 2, memory: 8, GPU_model: null, pricing }]);
    expect(stock(text, { region: "b" }).types).toMatchObject([{ costPerHour: 0.2, resources: { memory: "8Gi" } }]);
  });

  test("SkyPilot's zones are ids, which the fleet's nodes translate", () => {
    const spot = { region: "us-east-1", "karpenter.sh/capacity-type": "spot" };
    const nodes = [
      node("known", "m5.large", { ...spot, zone: "us-east-1a", "topology.k8s.aws/zone-id": "use1-az2" }),
      node("unknown", "m5.large", { ...spot, zone: "us-east-1b" }),
      node("abroad", "m5.large", { region: "eu-west-1" }),
    ];
    const { costs, warnings } = price({ nodes }, SKYPILOT);
    expect(costs).toEqual([0.05, 0.03, 0.12]);
    expect(warnings).toMatchObject([{ code: "prices-unknown-zone", unchecked: true, objects: ["unknown"] }]);
    expect(stock(SKYPILOT, { region: "us-east-1" }).types[1]).toMatchObject({
      costByZone: { "use1-az1": 0.5 },
      gpus: [{ count: 1, model: "t4", resources: { memory: "16Gi" } }],
    });
  });

  test("EC2's description gives the sizes, and a second list the prices", () => {
    const described = JSON.stringify({
      InstanceTypes: [
        {
          InstanceType: "m5.large",
          VCpuInfo: { DefaultVCpus: 2 },
          MemoryInfo: { SizeInMiB: 8192 },
          ProcessorInfo: { SupportedArchitectures: ["i386", "x86_64"] },
          NetworkInfo: { MaximumNetworkInterfaces: 3, Ipv4AddressesPerInterface: 10 },
        },
      ],
    });
    expect(stock(described).warnings[0].message).toMatch(/no on-demand prices/);
    expect(stock([described, "type,price\nm5.large,0.1"], { kubelet: {} })).toMatchObject({
      types: [{ costPerHour: 0.1, resources: { cpu: 1.93, memory: "6903Mi", pods: 29 } }],
      warnings: [],
    });
  });

  test.each([
    "type;price\nm5.large;0,1 €",
    "Instance Type\tPrice (USD/month)\nm5.large\t73",
    'type,price\nm5.large,"$876.00 annually"',
    "type,cost,currency,period\nm5.large,2.4,EUR,day",
    "type,capacity_type,costPerHour\nm5.large,spot,0.03\nm5.large,ON_DEMAND,0.1",
  ])("%j is 0.1 an hour", (text) => {
    expect(price({ nodes: [node("n", "m5.large")] }, text).costs).toEqual([0.1]);
  });

  test.each([
    ["type,price\na,$1\nb,€1", /line 3: price: the list mixes currencies: USD and EUR; choose one/],
    [["type,price\na,$1", "type,price\nb,£1"], /list1: the lists mix currencies/],
    ["type,price\na,1 hourly\nb,1 monthly", /mixes periods: hour and month; choose one/],
    [SKYPILOT, /2 regions \(eu-west-1, us-east-1\).*--region/],
    ["type,price\na,1\na,2", /line 3: "a" has two on-demand prices/],
    ["type,price\na,-1", /"-1" is not a price/],
    ["type,price\na,cheap", /"cheap" is not a price/],
    ["type,memory,price\na,8,1", /has no unit/],
    ["vcpus,price\n2,1", /no column names the types/],
    ["nodes: []", /not a price list/],
    ["", /the price list is empty/],
  ])("%j is refused", (lists, message) => {
    expect(() => price({ nodes: [node("n", "m5.large")] }, lists)).toThrow(message);
  });

  test("a region can be chosen", () => {
    const nodes = [node("n", "m5.large")];
    expect(price({ nodes }, SKYPILOT, { region: "eu-west-1" }).costs).toEqual([0.12]);
    expect(() => price({ nodes }, SKYPILOT, { region: "eu-west1" })).toThrow(/did you mean "eu-west-1"/);
  });
});

test("a node with no price is named, with the cause, and its own price is kept", () => {
  const nodes = [
    node("spot", "m5.large", { "eks.amazonaws.com/capacityType": "SPOT" }),
    node("odd", "z9.huge"),
    { id: "bare" },
    node("agreed", "m5.large", {}, { costPerHour: 0.07 }),
  ];
  const { costs, warnings } = price({ nodes }, PLAIN);
  expect(costs).toEqual([undefined, undefined, undefined, 0.07]);
  expect(warnings.map(({ message, objects }) => [message.split(";")[0], objects])).toEqual([
    ["a node has no price, since the list has no spot price for its type", ["spot"]],
    ["a node has no price, since its type is not in the price list", ["odd"]],
    ["a node has no price, since it names no instance type", ["bare"]],
    ["a node keeps the costPerHour that the fleet states, though the list has another", ["agreed"]],
  ]);
});

test.each([
  [{}, ["m5.large", "m6g.large", "c5.xlarge"]],
  [{ category: "m", arch: "arm64" }, ["m6g.large"]],
  [
    [{ generation: { gt: 5 } }, { "resources.cpu": { gt: 2 } }],
    ["m6g.large", "c5.xlarge"],
  ],
  [{ instanceType: "c3.xlarge" }, []],
])("%j selects %j, and never a type with no price", (typeSelector, names) => {
  expect(stock(PLAIN, { typeSelector }).names).toEqual(names);
});

describe("a new node's allocatable", () => {
  test.each([
    ["m5.large", 2, 8, {}, { cpu: 1.93, memory: "6903Mi", pods: 29, "ephemeral-storage": "17Gi" }],
    ["m5.large", 2, 8, { maxPods: 110 }, { memory: "6903Mi", pods: 110 }],
    [
      "m5.large",
      2,
      8,
      { podsPerCore: 5, kubeReserved: { cpu: 0.5 }, systemReserved: { memory: "1Gi" } },
      { cpu: 1.5, memory: "5879Mi", pods: 10 },
    ],
    // 4 GiB less a quarter, and less 100 MiB.
    ["e2-medium", 2, 4, {}, { cpu: 0.94, memory: "2972Mi", pods: 110 }],
    // 16 GiB less 20 MiB for each of 30 pods, 50 MiB and 100 MiB.
    ["Standard_D4s_v5", 4, 16, { maxPods: 30 }, { cpu: 3.86, memory: "15634Mi" }],
    ["box", 4, 16, { evictionHard: { memory: "25%" } }, { cpu: 4, memory: "12Gi" }],
  ])("of %s (%d cores, %d GiB) under %j", (name, cpu, memory, kubelet, resources) => {
    const list = `type,cpu,memory (GiB),price\n${name},${cpu},${memory},1`;
    expect(stock(list, { kubelet }).types[0].resources).toMatchObject(resources);
  });

  test("is that of the smallest node of the type in the fleet", () => {
    const nodes = ["7Gi", "6Gi"].map((memory) => node(memory, "m5.large", {}, { resources: { cpu: 1.9, memory } }));
    expect(stock(PLAIN, { kubelet: {} }, nodes).types[0].resources).toMatchObject({ cpu: 1.9, memory: "6Gi" });
  });

  test("is unchecked where the pods are a guess", () => {
    expect(stock(VANTAGE, { kubelet: {} }).warnings).toMatchObject([{ code: "prices-guessed-pods", unchecked: true }]);
  });
});

test("a fleet with no pool buys its own kinds of node, where it has them", () => {
  const taints = [{ key: "batch" }, { key: "node.kubernetes.io/unschedulable" }];
  const nodes = [
    node("a", "m5.large", { zone: "a", team: "x", "kubernetes.io/hostname": "a" }, { state: "cordoned" }),
    node("b", "c5.xlarge", { zone: "b" }, { resources: { cpu: 4 }, taints }),
    node("c", "z9.huge", { zone: "c" }, { resources: { cpu: 64 }, state: "cordoned" }),
  ];
  const fleet = createFleet(withPrices({ nodes }, PLAIN));
  const bought = (cpu, more) => fleet.plan([{ id: "w", resources: { cpu }, ...more }]).provisions;
  expect(bought(2, { require: { team: "x" } })).toMatchObject([
    { instanceType: "m5.large", zone: "a", costPerHour: 0.1 },
  ]);
  expect(bought(4, { tolerations: [{ key: "batch" }] })).toMatchObject([{ instanceType: "c5.xlarge", zone: "b" }]);
  for (const more of [{ require: { "kubernetes.io/hostname": "a" } }, { require: { zone: "c" } }]) {
    expect(bought(1, more)).toEqual([]);
  }
  expect(bought(4)).toEqual([]);
});
