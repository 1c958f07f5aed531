import { describe, expect, test } from "vitest";
import { cel } from "../../../sdk/formats/cel/index.js";
import { createFleet } from "../../../sdk/index.js";
import { controller, node, object, ownedBy, pod } from "./objects.js";
import { readTogether } from "./together.js";

const DRIVER = "gpu.nvidia.com";
const OWN = `device.attributes['${DRIVER}']`;
const ROOT = "resource.kubernetes.io/pcieRoot";

const dra = (kind, name, rest) => object(kind, name, { apiVersion: "resource.k8s.io/v1", ...rest });
const card = (index, model, memory, root = index >> 1) => ({
  name: `gpu-${index}`,
  attributes: { type: { string: "gpu" }, productName: { string: model }, [ROOT]: { string: `pci${root}` } },
  capacity: { memory: { value: memory } },
});
const slice = (nodeName, devices, { driver = DRIVER, generation = 1 } = {}) =>
  dra("ResourceSlice", `${nodeName}-${driver}-${generation}`, {
    spec: { driver, nodeName, pool: { name: nodeName, generation }, devices },
  });
const selecting = (...expressions) => expressions.map((expression) => ({ cel: { expression } }));
const deviceClass = (name, expression) => dra("DeviceClass", name, { spec: { selectors: selecting(expression) } });
const request = (fields = {}, name = "gpu") => ({ name, exactly: { deviceClassName: DRIVER, ...fields } });
const template = (requests, constraints?) =>
  dra("ResourceClaimTemplate", "cards", { spec: { spec: { devices: { requests, constraints } } } });
const FROM_TEMPLATE = { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "cards" }] };
const job = (parallelism, spec = FROM_TEMPLATE) => controller("Job", "train", { parallelism }, spec);

function claim(name, ...devices) {
  const results = devices.map((device) => ({ request: "gpu", driver: DRIVER, pool: "a", device }));
  const status = devices.length > 0 ? { allocation: { devices: { results } } } : {};
  return dra("ResourceClaim", name, { spec: { devices: { requests: [request()] } }, status });
}
const holder = (name, metadata?) => ({
  ...pod(name, { nodeName: "a", ...FROM_TEMPLATE }, metadata),
  status: { resourceClaimStatuses: [{ name: "gpu", resourceClaimName: name }] },
});

const CLUSTER = [
  node("a"),
  node("b"),
  slice(
    "a",
    [3, 1, 0, 2].map((index) => card(index, "NVIDIA H100 80GB HBM3", "81559Mi")),
  ),
  slice("a", [{ name: "channel-0" }], { driver: "compute-domain.nvidia.com" }),
  slice("b", [card(0, "NVIDIA L4", "23034Mi")], { generation: 2 }),
  slice("b", [card(7, "NVIDIA L4", "23034Mi")]),
  deviceClass(DRIVER, `device.driver == '${DRIVER}' && ${OWN}.type == 'gpu'`),
];
const place = (requests, more = [], options?) =>
  readTogether([...CLUSTER, ...more], [template(requests), job(6)], options);

test("the newest slices of a GPU driver are cards, which a device plugin's resource does not get", () => {
  const plain = job(1, { containers: [{ resources: { limits: { "nvidia.com/gpu": 1 } } }] });
  const { fleet, where } = readTogether(CLUSTER, [plain]);
  const copies = (gpu) => createFleet(fleet.toJSON()).capacity({ id: "w", gpu }).copies;
  expect([where, copies({}), copies({ models: ["H100"] })]).toEqual([[], 5, 4]);
});

test.each([
  ["a count", [request({ count: 3 })], ["a:0+1+2"]],
  ["two requests", [request({ count: 2 }), request({}, "more")], ["a:0+1+2"]],
  ["a name", [request({ selectors: selecting(`${OWN}.productName.lowerAscii().matches('l4$')`) })], ["b:0"]],
  ["a name that it builds", [request({ selectors: selecting(`${OWN}['product' + 'Name'].endsWith('L4')`) })], ["b:0"]],
  [
    "a name that it loops to",
    [request({ selectors: selecting(`${OWN}.exists(k, k.startsWith('product') && ${OWN}[k].endsWith('L4'))`) })],
    ["b:0"],
  ],
  ["nothing", [request({ selectors: selecting("false") })], []],
  ["a class that does not exist", [request({ deviceClassName: "other" })], []],
  ["the beta's spelling", [{ name: "gpu", deviceClassName: DRIVER, count: 4 }], ["a:0+1+2+3"]],
])("a claim asks for %s", (_, requests, where) => {
  expect(place(requests)).toMatchObject({ where, unchecked: [] });
});

test("allocated claims hold their devices, and matchAttribute keeps the rest together", () => {
  const dump = [...CLUSTER, holder("old"), claim("old", "gpu-0"), claim("idle", "gpu-3")];
  const pair = (constraints?) => readTogether(dump, [template([request({ count: 2 })], constraints), job(1)]);
  expect(pair()).toMatchObject({ where: ["a:1+2"], unchecked: [] });
  expect(pair([{ matchAttribute: ROOT }])).toMatchObject({ where: [], unchecked: [] });
});

test("a running pod equals its manifest, and takes its claim along when it is drained", () => {
  const dump = [...CLUSTER, holder("web-0", ownedBy("StatefulSet", "web", { app: "web" })), claim("web-0", "gpu-2")];
  const manifests = [template([request()]), controller("StatefulSet", "web", { replicas: 1 }, FROM_TEMPLATE)];
  const { plan, fleet, document } = readTogether(dump, manifests, { disruptsRunning: true });
  expect([plan.placements, document.running[0].at[0].gpus]).toEqual([[], [2]]);
  expect(fleet.drain({ node: "a" }).moves).toHaveLength(1);
});

test("pods that name an allocated claim share its cards, on its node", () => {
  const named = job(2, { resourceClaims: [{ name: "gpu", resourceClaimName: "shared" }] });
  expect(readTogether([...CLUSTER, claim("shared", "gpu-1")], [named])).toMatchObject({
    where: ["a:", "a:"],
    unchecked: [],
  });
  expect(readTogether([...CLUSTER, claim("shared")], [named]).unchecked).toEqual(["shared-claims"]);
});

test("what is left out is unchecked", () => {
  const withoutCel = place([request({ selectors: selecting("false") })], [], { cel: undefined });
  expect([withoutCel.where.length, withoutCel.unchecked]).toEqual([5, ["device-selectors"]]);
  expect(place([request({ selectors: selecting(`${OWN}.colour == 'red'`) })]).unchecked).toEqual(["device-selectors"]);
  const channels = deviceClass("channels", "device.driver == 'compute-domain.nvidia.com'");
  expect(place([request({ deviceClassName: "channels" })], [channels]).unchecked).toEqual(["resource-claims"]);
  expect(place([request({ allocationMode: "All" })]).unchecked).toEqual(["resource-claims"]);
  const named = pod("named", { nodeName: "a", resourceClaims: [{ name: "gpu", resourceClaimName: "unseen" }] });
  expect(place([request()], [named]).unchecked).toEqual(["resource-claims"]);
  const quota = object("ResourceQuota", "cards", {
    spec: { hard: { [`${DRIVER}.deviceclass.resource.k8s.io/devices`]: 1 } },
  });
  expect(place([request()], [quota]).unchecked).toEqual(["namespace-limits"]);
  expect(place([request()], [holder("unseen")]).unchecked).toEqual(["resource-claims"]);
});

describe("CEL", () => {
  const device = {
    driver: DRIVER,
    attributes: {
      [`${DRIVER}/name`]: { string: `${"a".repeat(60)}!` },
      [`${DRIVER}/index`]: { int: 3 },
      [`${DRIVER}/cuda`]: { version: "9.10.0" },
    },
    capacity: { [`${DRIVER}/memory`]: "80Gi" },
  };
  const MEMORY = `device.capacity['${DRIVER}'].memory`;

  test.each([
    [`${MEMORY}.compareTo(quantity('81920Mi')) == 0 && ${MEMORY} == quantity('80Gi')`, true],
    [`${MEMORY}.isLessThan(quantity('85G'))`, false],
    [`${OWN}.cuda.isGreaterThan(semver('9.9.0')) && ${OWN}.cuda.major() == 9`, true],
    [`${OWN}.cuda.isGreaterThan(semver('9.10.0-rc.1'))`, true],
    [`cel.bind(gpu, ${OWN}, gpu.index in [2, 3])`, true],
    [`has(${OWN}.index) && !has(device.attributes["other.example"].index)`, true],
    ["'other.example' in device.attributes", false],
    [`${OWN}.?colour.orValue('') == ''`, true],
    [`${OWN}.name.matches('(?i)^A')`, true],
    [`${OWN}.name.matches('^(a+)+$')`, false],
    ["'.matches('.size() == 9", true],
    [`${OWN}.colour == 'red'`, undefined],
  ])("%s is %s", (expression, verdict) => {
    expect(cel(expression)(device)).toBe(verdict);
  });

  test.each(["device.driver ==", "unknown(1)", "[1].all(a, [1].all(b, [1].all(c, [1].all(d, true))))"])(
    "%s is not understood",
    (expression) => expect(cel(expression)).toBeUndefined(),
  );
});
