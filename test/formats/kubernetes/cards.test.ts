import { describe, expect, test } from "vitest";
import { readFleet, writeFleet } from "../../../sdk/formats/index.js";
import { Input } from "../../../sdk/formats/read.js";
import { controller, fleetOf, listOf, node, object, ownedBy, pod } from "./objects.js";
import { readTogether } from "./together.js";

const GPU = "nvidia.com/gpu";

function host(name, resources, labels = {}, annotations?) {
  const made = node(name, labels, { allocatable: { cpu: 64, pods: 110, ...resources } });
  return { ...made, metadata: { ...made.metadata, annotations } };
}
const asking = (...limits) => ({ containers: limits.map((one) => ({ resources: { limits: one } })) });
function app(replicas, limits, annotations?, name = "app") {
  const made = controller("Deployment", name, { replicas }, asking(limits));
  made.spec.template.metadata.annotations = annotations;
  return made;
}
const runs = (name, limits, metadata = {}) => pod(name, { nodeName: "a", ...asking(limits) }, metadata);
const copies = (dump, gpu) => readTogether(dump).fleet.capacity({ id: "w", gpu }).copies;

test("a model is known by its short name", () => {
  const dump = ["L4", "L40S"].map((model) => host(model, { [GPU]: 1 }, { [`${GPU}.product`]: `NVIDIA-${model}` }));
  expect(copies(dump, { models: ["L4"] })).toBe(1);
});

describe("time-slicing and MPS", () => {
  const labels = { [`${GPU}.memory`]: "15360", [`${GPU}.replicas`]: "4", [`${GPU}.product`]: "Tesla-T4-SHARED" };
  const sliced = (advertised = 4) => host("a", { [GPU]: advertised }, labels);

  test("slices of one card share its memory, and count as Kubernetes counts them", () => {
    expect(copies([sliced()], { resources: { memory: "14Gi" } })).toBe(1);
    expect(readTogether([sliced()], [app(5, { [GPU]: 1 })])).toMatchObject({
      where: Array(4).fill("a:0"),
      unchecked: [],
    });
    expect(readTogether([sliced(7)], [app(9, { [GPU]: 1 })]).where).toHaveLength(7);
  });

  test("a pod with more slices than the node has cards holds them all", () => {
    expect(readTogether([sliced(), runs("old", { [GPU]: 3 })], [app(4, { [GPU]: 1 })]).where).toHaveLength(1);
    expect(readTogether([sliced(), runs("old", { [GPU]: 4 })], [app(4, { [GPU]: 1 })]).where).toHaveLength(0);
    const { where, unchecked } = readTogether([sliced()], [app(3, { [GPU]: 2 })]);
    expect([where.length, unchecked]).toEqual([2, ["time-slices"]]);
  });

  test("renamed slices are not whole cards", () => {
    const dump = [host("a", { [GPU]: 0, [`${GPU}.shared`]: 4 }, labels)];
    expect(readTogether(dump, [app(5, { [`${GPU}.shared`]: 1 })]).where).toHaveLength(4);
    expect(readTogether(dump, [app(1, { [GPU]: 1 })]).where).toEqual([]);
  });
});

describe("MIG", () => {
  const [ONE, TWO, THREE] = ["1g.5gb", "2g.10gb", "3g.20gb"].map((profile) => `nvidia.com/mig-${profile}`);
  const product = { [`${GPU}.product`]: "NVIDIA-A100-SXM4-40GB" };
  const mixed = host("a", { [GPU]: 1, [ONE]: 4, [TWO]: 2, [THREE]: 2 }, product);

  test("under the single strategy, an instance is a card, but not one of its model", () => {
    const dump = [host("a", { [GPU]: 7 }, { [`${GPU}.product`]: "A100-SXM4-40GB-MIG-1g.5gb" })];
    expect([copies(dump, { models: ["A100"] }), copies(dump, { models: ["MIG-1g.5gb"] })]).toEqual([0, 7]);
  });

  test("under the mixed strategy, pods and profiles take the same instances", () => {
    const dump = [mixed, runs("old", { [ONE]: 1 })];
    expect(fleetOf(dump).nodes[0].gpus.map(({ mig }) => mig?.length)).toEqual([undefined, 4, 4]);
    expect([copies(dump, { profile: "1g.5gb" }), copies(dump, {})]).toEqual([3, 1]);
    const { plan, unchecked } = readTogether(dump, [app(4, { [ONE]: 1 })]);
    expect([plan.placements.map(({ mig }) => mig.profile), unchecked]).toEqual([Array(3).fill("1g.5gb"), []]);
  });

  test("several instances of one pod are all counted", () => {
    const { where, unchecked } = readTogether([mixed, runs("old", { [ONE]: 3 })], [app(4, { [ONE]: 1 })]);
    expect([where.length, unchecked]).toEqual([1, ["several-devices"]]);
  });

  test("a profile that the model does not have, or that no node has, is no error", () => {
    const dump = [host("a", { "nvidia.com/mig-1g.33gb": 9, "nvidia.com/mig-1g.5gb.me": 2 }, product)];
    expect(copies(dump, { profile: "1g.33gb" })).toBe(9);
    expect(copies(dump, { profile: "1g.5gb+me" })).toBe(2);
    expect(readTogether(dump, [app(1, { "nvidia.com/mig-2g.99gb": 1 })]).where).toEqual([]);
  });
});

describe("AMD", () => {
  const labels = { "amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM", "amd.com/gpu.vram": "192G" };
  const dump = [host("a", { "amd.com/gpu": 2 }, labels), host("b", { [GPU]: 1 }), runs("old", { "amd.com/gpu": 1 })];

  test("each maker's resource takes only its own cards", () => {
    const manifests = [app(3, { [GPU]: 1 }), app(3, { "amd.com/gpu": 1 }, undefined, "other")];
    expect(readTogether(dump, manifests)).toMatchObject({ where: ["a:1", "b:0"], unchecked: [] });
    expect(copies(dump, { models: ["MI300X"], resources: { memory: "150Gi" } })).toBe(1);
  });

  test("a manifest is read against a saved fleet as against its dump", () => {
    const manifests = [app(1, { [GPU]: 1 }), app(1, { "amd.com/gpu": 1 }, undefined, "other")];
    const { fleet, workloads } = readTogether(dump, manifests);
    expect(new Input(listOf(manifests)).workloads({ savedFleets: () => [fleet.toJSON()] })).toEqual(workloads);
  });

  test("the cards are not written as NVIDIA's", () => {
    const { nodes, running } = readFleet(writeFleet(fleetOf(dump), { format: "kubernetes" }));
    expect([nodes[0].gpus.length, running[0].gpu]).toEqual([
      1,
      { count: 1, require: { "k8s:offered-as": "amd.com/gpu" } },
    ]);
  });

  test("a dump that is read alone says what a manifest cannot know", () => {
    const codes = [];
    fleetOf(dump, ({ code }) => codes.push(code));
    expect(codes).toEqual(["kubernetes-cards-read-apart"]);
  });
});

describe("HAMi", () => {
  const REGISTER = "hami.io/node-nvidia-register";
  const records = "GPU-a,3,16384,100,NVIDIA-Tesla V100,0,true:GPU-b,3,16384,100,NVIDIA-Tesla T4,1,true:";
  const hami = (register = records) => host("a", { [GPU]: 6 }, {}, { [REGISTER]: register });
  const share = (gpumem, gpucores = 0) => ({ [GPU]: 1, "nvidia.com/gpumem": gpumem, "nvidia.com/gpucores": gpucores });
  const holding = (held, metadata = {}) => ({ annotations: { "hami.io/vgpu-devices-allocated": held }, ...metadata });

  test.each([
    ["memory", share(10000, 30), 2],
    ["cores", share(1000, 40), 4],
    ["tasks", share(1000), 6],
    ["all the cores", share(1000, 100), 2],
    ["a percentage", { "nvidia.com/gpumem-percentage": 50 }, 4],
    ["no share", { [GPU]: 1 }, 2],
  ])("%s limits a card", (_, limits, placed) => {
    const { where, unchecked } = readTogether([hami(), host("plain", {})], [app(9, limits)]);
    expect([where.length, unchecked]).toEqual([placed, []]);
  });

  test("the JSON form leaves out the health of a card that has failed", () => {
    const card = { count: 10, devmem: 16384, devcore: 100, type: "NVIDIA-T4" };
    const register = JSON.stringify([
      { id: "GPU-a", ...card },
      { id: "GPU-b", index: 1, health: true, ...card },
    ]);
    expect(readTogether([hami(register)], [app(3, share(8000))]).where).toEqual(["a:1", "a:1"]);
  });

  test("running pods hold the cards that their annotations name, and still equal their manifest", () => {
    const owner = ownedBy("StatefulSet", "app", { app: "app" });
    const old = ["a", "b"].map((id, n) => runs(`app-${n}`, share(6000), holding(`GPU-${id},NVIDIA,6000,0:;`, owner)));
    expect(readTogether([hami(), ...old], [app(1, share(12000))]).where).toEqual([]);
    const same = controller("StatefulSet", "app", { replicas: 2 }, asking(share(6000)));
    expect(readTogether([hami(), ...old], [same]).plan).toMatchObject({ placements: [], evictions: [], unplaced: [] });
  });

  test("a pod holds what HAMi's defaults gave it", () => {
    const old = runs("old", { [GPU]: 1 }, holding("GPU-b,NVIDIA,4000,0:;"));
    expect(readTogether([hami(), old], [app(3, share(12000))]).where).toEqual(["a:0", "a:1"]);
  });

  test.each([
    [{ "nvidia.com/use-gputype": "t4,A100" }, ["a:1"]],
    [{ "nvidia.com/use-gputype": "A100" }, []],
    [{ "nvidia.com/nouse-gputype": "T4" }, ["a:0"]],
    [{ "nvidia.com/nouse-gpuuuid": "GPU-a" }, ["a:1"]],
  ])("%j chooses cards", (annotations, where) => {
    expect(readTogether([hami()], [app(2, { [GPU]: 1 }, annotations)]).where).toEqual(where);
  });

  test("numa-bind keeps the cards in one domain", () => {
    const place = (bind) => readTogether([hami()], [app(1, { [GPU]: 2 }, { "nvidia.com/numa-bind": bind })]).where;
    expect([place("true"), place("false")]).toEqual([[], ["a:0+1"]]);
  });

  test("a quota counts each share as a card", () => {
    const quota = object("ResourceQuota", "cards", { spec: { hard: { [`requests.${GPU}`]: 3 } } });
    expect(readTogether([hami(), quota], [app(6, share(1000))]).where).toHaveLength(3);
  });

  test("an annotation that is not understood is unchecked", () => {
    expect(readTogether([hami("[{")], [app(1, share(1000))])).toMatchObject({ where: [], unchecked: ["unreadable"] });
  });
});

describe("KAI", () => {
  const kai = host("a", { [GPU]: 2 }, { [`${GPU}.memory`]: "16000" });
  const inGroup = (group) => ({ "runai-gpu-group": group });
  const sharer = (name, group, annotations) => runs(name, {}, { labels: inGroup(group), annotations });
  const reservation = (group) =>
    runs(`hold-${group}`, { [GPU]: 1 }, { namespace: "kai-resource-reservation", labels: inGroup(group) });
  const dump = [
    kai,
    ...["x", "y"].map(reservation),
    sharer("one", "x", { "gpu-fraction": "0.25" }),
    sharer("two", "y", { "gpu-memory": "8000" }),
  ];

  test("a shared card is counted once, and each group has its own", () => {
    expect(readTogether(dump, [app(4, {}, { "gpu-fraction": "0.5" })]).where).toEqual(["a:0", "a:1"]);
    expect(readTogether(dump, [app(1, { [GPU]: 1 })]).where).toEqual([]);
  });

  test("a share that is no number is unchecked", () => {
    expect(readTogether([kai], [app(1, {}, { "gpu-fraction": "half" })]).unchecked).toEqual(["kai"]);
  });
});
