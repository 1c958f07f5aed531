import fc from "fast-check";
import { expect, test } from "vitest";
import { convert } from "../../sdk/formats/convert.js";
import {
  decodeNeeds,
  encodeNeeds,
  readFleet,
  readWorkloads,
  writeFleet,
  writeWorkloads,
} from "../../sdk/formats/index.js";
import { toQuantity } from "../../sdk/model/quantity.js";
import { refusal, withWarnings } from "./support.js";

function check(arbitrary, assertion) {
  fc.assert(
    fc.property(arbitrary, (value) => void assertion(value)),
    { seed: 3, numRuns: 200 },
  );
}

const plain = (value) => JSON.parse(JSON.stringify(value));
const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys });
const entries = (entry) => fc.uniqueArray(entry, { selector: ({ id }) => id, minLength: 1, maxLength: 4 }).map(plain);

const word = fc.oneof(
  fc.stringMatching(/^[a-z][\w./-]{0,6}$/),
  fc.constantFrom("007", "1.10", "true", "null", "__proto__"),
);
const awkward = fc.oneof(
  word,
  fc.constantFrom("=1+1", "#1", "'x", "-x", "a,b", 'a"b', "a;b", "a\nb", "a: b", "é😀", "Total", "a b"),
);
const words = fc.uniqueArray(word, { minLength: 1, maxLength: 3 });
const labels = fc.dictionary(word, awkward, { minKeys: 1, maxKeys: 3 });
const cpu = fc.nat(500_000).map((units) => toQuantity(units, "cpu"));
const size = (step) => fc.nat(2 ** 20).map((steps) => toQuantity(steps * step, "memory"));
const resources = some({ cpu, memory: fc.oneof(size(1), size(2 ** 20)), "acme.io/FPGA": cpu }, ["cpu"]);
const cards = fc.integer({ min: 1, max: 8 });

const node = some(
  {
    id: awkward,
    count: fc.nat(9),
    resources,
    gpus: fc.tuple(some({ count: cards, model: awkward, resources: fc.record({ memory: size(1) }) }, ["count"])),
    labels,
    capabilities: words,
    taints: fc.array(some({ key: word, value: word, effect: fc.constant("NoExecute") }, ["key"]), { minLength: 1 }),
    pool: word,
    state: fc.constantFrom("ready", "cordoned"),
    hotSpare: fc.boolean(),
    costPerHour: cpu,
  },
  ["id"],
);
const job = some(
  {
    id: awkward,
    replicas: fc.oneof(fc.nat(5000), fc.constant("all")),
    resources,
    gpu: some({ count: cards, share: fc.nat(1000).map((units) => units / 1000), models: words }, ["count"]),
    labels,
    require: fc.dictionary(word, words, { minKeys: 1, maxKeys: 2 }),
    pools: words,
    priority: fc.integer(),
    start: fc.nat(),
    duration: fc.nat(),
  },
  ["id"],
);

function throughText(write, read, value, format) {
  const { result, warnings } = withWarnings((onWarning) => write(value, { format, onWarning }));
  expect(warnings).toEqual([]);
  return read(result);
}

test.each(["fleetfit", "csv"])("%s keeps nodes and jobs", (format) => {
  check(entries(node), (nodes) => expect(throughText(writeFleet, readFleet, { nodes }, format)).toEqual({ nodes }));
  check(entries(job), (jobs) => expect(throughText(writeWorkloads, readWorkloads, jobs, format)).toEqual(jobs));
});

test("a manifest keeps a media function", () => {
  const mediaFunction = some(
    {
      id: awkward,
      resources: some({ cpu, memory: size(2 ** 20), "memory-hbm": size(2 ** 20) }, ["cpu"]),
      optionalResources: some({ "memory-bandwidth": size(1), "network-in": size(1) }, ["memory-bandwidth"]),
      capabilities: words,
      labels: fc.tuple(labels, awkward).map(([others, role]) => ({ ...others, role })),
    },
    ["id", "labels"],
  );
  check(entries(mediaFunction), (workloads) => {
    const copies = throughText(writeWorkloads, readWorkloads, workloads, "crm");
    const aligned = workloads.map((each) => (each.optionalResources ? { ...each, numa: "single" } : each));
    expect(copies.map(({ annotations, ...copy }) => copy)).toEqual(aligned);
  });
});

test("a token survives as a workload in our own format", () => {
  const terms = fc.array(fc.constantFrom("cuda", "wasm", "host:a", "host:a.b", "arch:x", "system:3"), { maxLength: 3 });
  const text = fc.constantFrom(null, "", "a", "a,b", "a=b");
  const record = some({
    b: fc.array(fc.constantFrom("cuda", "metal", "wasm", "native", "rocm", ""), { maxLength: 3 }),
    ...{ ar: text, co: text, g: text, pf: terms, av: terms, gm: terms, fd: words },
    ...{ mm: fc.nat(), mem: fc.nat(), vb: fc.nat(), gs: fc.nat(3), pr: fc.integer(), w: cards },
    r: fc.constantFrom("all", 0, 1, 5),
    sp: fc.constantFrom("pack", "spread"),
    cpu: fc.float({ min: -4, max: 4096, noNaN: true }),
    mg: fc.constantFrom("state", "restart", "never"),
    ls: fc.boolean(),
  });
  check(record.map(encodeNeeds), (token) => {
    const workloads = readWorkloads(convert(token, { to: "fleetfit" }).text);
    expect(throughText(writeWorkloads, (line) => decodeNeeds(line.trim()), workloads, "needs")).toEqual(
      decodeNeeds(token),
    );
  });
});

const RICH = {
  id: "w",
  replicas: 2,
  resources: { cpu: "500m", memory: "1M" },
  gpu: { share: 0.5 },
  labels: { team: "ml" },
  gang: false,
  priority: 2,
  spread: [{ topology: "zone" }],
};

test.each([
  ["fleetfit", []],
  ["csv", ["spread"]],
  ["crm", ["replicas", "resources.memory", "gpu", "priority", "spread"]],
  ["needs", ["resources.memory", "gpu", "labels.team", "spread", "replicas"]],
])("%s names each field that it loses", (format, fields) => {
  const { warnings } = withWarnings((onWarning) => writeWorkloads([RICH], { format, onWarning }));
  expect(warnings.map((message) => /cannot hold (\S+)/.exec(message)[1])).toEqual(fields);
});

test("a table names what it loses of a fleet, once for all nodes", () => {
  const nodes = ["a", "b"].map((id) => ({ id, gpus: [{ model: "T4" }, { model: "L4" }] }));
  const fleet = { nodes, running: [{ id: "w", at: [] }] };
  expect(withWarnings((onWarning) => writeFleet(fleet, { format: "csv", onWarning })).warnings).toEqual([
    'a table cannot hold gpus as given for "a" and 1 more',
    "a table of nodes cannot hold running, which are left out",
  ]);
});

test("a table holds no formula", () => {
  expect(writeFleet({ nodes: [{ id: "=A1" }] }, { format: "csv" })).toBe(`id,cpu\n"'=A1",\n`);
});

test("a manifest is written for each task", () => {
  const text = writeWorkloads([{ id: "w", tasks: [{ name: "a" }, { name: "b" }] }], { format: "crm" });
  expect(readWorkloads(text).map(({ id }) => id)).toEqual(["w-a", "w-b"]);
});

test("convert leaves out, with a warning, the kind that the target cannot hold", () => {
  const both = "nodes: [{ id: n }]\nworkloads: [{ id: w }]";
  const { result, warnings } = withWarnings((onWarning) => convert(both, { to: "needs", onWarning }));
  expect([result.contents, warnings]).toEqual([{ workloads: [{ id: "w" }] }, [expect.stringContaining("fleet")]]);
  expect(refusal(() => convert("nodes: []", { to: "crm" })).message).toContain("cannot hold a fleet");
  expect(convert("id,cpu\na,1", { to: "crm" }).contents).toEqual({ workloads: [{ id: "a", resources: { cpu: 1 } }] });
  expect(refusal(() => writeFleet({}, { format: "crm" })).message).toContain("cannot hold a fleet");
});
