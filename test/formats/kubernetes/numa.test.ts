import { expect, test } from "vitest";
import { Input } from "../../../sdk/formats/read.js";
import { createFleet } from "../../../sdk/index.js";
import { container, controller, fleetOf, listOf, node, object, pod, workloadsOf } from "./objects.js";

const GPU = "nvidia.com/gpu";
const SINGLE = { topologyManagerPolicy: "single-numa-node", topologyManagerScope: "pod" };

const host = (name = "a", more = {}) =>
  node(name, {}, { allocatable: { cpu: 32, memory: "64Gi", pods: 110, ...more } });

/** Each zone gives `[allocatable, available]` by resource. */
function topology(zones, attributes = SINGLE, name = "a") {
  return object("NodeResourceTopology", name, {
    apiVersion: "topology.node.k8s.io/v1alpha2",
    attributes: Object.entries(attributes).map(([name, value]) => ({ name, value })),
    zones: zones.map((resources, index) => ({
      name: `node-${index}`,
      type: "Node",
      resources: Object.entries(resources).map(([name, [allocatable, available = allocatable]]) => ({
        name,
        capacity: String(allocatable),
        allocatable: String(allocatable),
        available: String(available),
      })),
    })),
  });
}

const free = (...cores) => cores.map((available) => ({ cpu: [16, available] }));
const guaranteed = (cpu, more = {}) => ({ name: "main", resources: { limits: { cpu, memory: "1Gi", ...more } } });
const app = (containers, replicas = 1, name = "app") => controller("Deployment", name, { replicas }, { containers });
const runs = (name, cpu, more?) => pod(name, { nodeName: "a", containers: [guaranteed(cpu, more)] });

/** Returns the domain of each pod that is placed, and the codes of what was not checked. */
function place(dump, manifests, question = { disruptsRunning: false }) {
  const unchecked = [];
  const onWarning = (warning) => warning.unchecked && unchecked.push(warning.code.replace("kubernetes-", ""));
  const inputs = [...dump, manifests].map((items) => new Input(listOf(items), { onWarning }));
  Input.acquaint(inputs);
  const documents = inputs.slice(0, -1).map((input) => input.fleet(question));
  const [nodes, running] = ["nodes", "running"].map((key) => documents.flatMap((document) => document[key] ?? []));
  const { placements } = createFleet({ nodes, running }, { onWarning }).plan(inputs.at(-1).workloads(question));
  return [placements.map(({ numa }) => numa ?? "any"), ...unchecked];
}

test.each([
  ["a Guaranteed pod takes one zone", [guaranteed(10)], 3, [[0, 1]]],
  ["one that is larger than a zone is refused", [guaranteed(20)], 1, [[]]],
  ["a Burstable pod is not aligned", [container({ cpu: 10 })], 3, [["any", "any", "any"]]],
  ["nor is a fraction of a core", [guaranteed(10.5)], 3, [["any", "any", "any"]]],
  ["one Burstable container makes the pod Burstable", [guaranteed(20), container({ cpu: 1 })], 1, [["any"]]],
  [
    "a sidecar's fraction counts too, with a warning",
    [guaranteed(8), guaranteed("100m")],
    3,
    [[0, 1], "numa-shared-cores"],
  ],
])("under single-numa-node, %s", (_, containers, replicas, expected) => {
  expect(place([[host(), topology(free(16, 16))]], [app(containers, replicas)])).toEqual(expected);
});

test.each([
  [{ topologyManagerPolicy: "none" }, [["any"]]],
  [{ topologyManagerPolicy: "best-effort" }, [["any"]]],
  [{ topologyManagerPolicy: "restricted" }, [[]]],
  [{}, [["any"], "numa-policy"]],
])("with %o, 12 cores on zones that have 8 each available give %j", (attributes, expected) => {
  expect(place([[host(), topology(free(8, 8), attributes)]], [app([guaranteed(12)])])).toEqual(expected);
});

test("restricted lets a pod that no zone could hold span them, which is unchecked", () => {
  const dump = [host(), topology(free(16, 16), { topologyManagerPolicy: "restricted" })];
  expect(place([dump], [app([guaranteed(20)])])).toEqual([["any"], "numa-restricted"]);
});

test("the older topologyPolicies give the policy and the scope", () => {
  const dump = (policy) => [host(), { ...topology(free(16, 16), {}), topologyPolicies: [policy] }];
  const pair = [app([guaranteed(10), guaranteed(10)])];
  expect(place([dump("SingleNUMANodePodLevel")], pair)).toEqual([[]]);
  expect(place([dump("SingleNUMANodeContainerLevel")], pair)).toEqual([[], "numa-scope"]);
});

test("a node with another policy takes the pod that a strict one refuses", () => {
  expect(place([[host(), topology(free(16, 16)), host("b")]], [app([guaranteed(20)], 2)])).toEqual([["any"]]);
});

test("a pod takes the lowest zone that fits, as with the kubelet, though a later pod is then refused", () => {
  const manifests = [app([guaranteed(4)], 1, "first"), app([guaranteed(8)], 1, "second")];
  expect(place([[host(), topology(free(8, 4))]], manifests)).toEqual([[0]]);
});

test("devices are aligned in every class, and a Burstable pod's cores are not", () => {
  const zones = [
    { cpu: [16], [GPU]: [2, 1] },
    { cpu: [16], [GPU]: [2], "example.com/nic": [1] },
  ];
  const dump = [[host("a", { [GPU]: 4, "example.com/nic": 1 }), topology(zones)]];
  expect(place(dump, [app([container({ cpu: 20, [GPU]: 2 })])])).toEqual([[1]]);
  expect(place(dump, [app([container({ [GPU]: 1 })], 4)])).toEqual([[0, 1, 1]]);
  expect(place(dump, [app([container({ [GPU]: 1, "example.com/nic": 1 })], 2)])).toEqual([[1]]);
});

test("running pods are found in the zones that show their use, and count once", () => {
  const dump = [host(), topology(free(10, 7)), runs("p", 5), runs("q", 4), runs("r", 3), runs("s", 3)];
  const fleet = createFleet(fleetOf(dump));
  expect(fleet.nodes()[0].numa.map(({ free }) => free.cpu)).toEqual([10, 7]);
  expect(fleet.toJSON().running.map(({ at }) => at[0].numa)).toEqual([1, 1, 0, 0]);
  expect(place([dump], [app([guaranteed(7)], 3)])).toEqual([[0, 1]]);
  expect(place([dump], [], { disruptsRunning: true })).toEqual([[], "numa-running"]);
});

test.each([
  ["zones that lag behind the pods", [[host(), topology(free(16, 16)), runs("p", 10)]], [[1], "numa-stale"]],
  ["zones larger than their node", [[host("a", { cpu: 25 }), topology(free(16, 16))]], [[1], "numa-zones"]],
  ["a device that the node lacks", [[host(), topology([{ cpu: [16], [GPU]: [1] }])]], [[0], "numa-resources"]],
  ["pods in another file", [[host(), topology(free(16, 6))], [runs("p", 10)]], [[0], "numa-pods-apart"]],
])("%s are unchecked", (_, dump, expected) => {
  expect(place(dump, [app([guaranteed(10)], 2)])).toEqual(expected);
});

test("without a topology that can refuse it, a pod is read as before", () => {
  const [workload] = workloadsOf([app([guaranteed(4)]), topology(free(16, 16), { topologyManagerPolicy: "none" })]);
  expect(workload.numa).toBeUndefined();
});
