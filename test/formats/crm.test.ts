import { describe, expect, test } from "vitest";
import { readFleet, readWorkloads, writeWorkloads } from "../../sdk/formats/index.js";
import { inspect } from "../../sdk/formats/inspect.js";
import { createFleet } from "../../sdk/index.js";
import { refusal, withWarnings } from "./support.js";

const HEAD = "apiVersion: mxl.media.fn/v1alpha1\nkind: MxlMediaFunctionParameters\nmetadata: { name: mixer }\n";
const manifest = (requirements, more = "") => `${HEAD}spec:\n  role: mix\n  requirements: ${requirements}\n${more}`;
const read = (text) => withWarnings((onWarning) => readWorkloads(text, { onWarning }));

const CURRENT = manifest(`
    cpu: { cpu: 1.25, features: [null, AVX2] }
    memory:
      - { size: 1Gi, throughput: { read: 1Gi, write: 1Gi, total: 3Gi } }
      - { type: ram, size: 512Mi, throughput: { read: 512MBi, write: 512Mi } }
      - { type: pmem, size: 2Gi }
    network:
      inputs:
        - { first: null, transport: { selected: RDMA }, bandwidth: 0.07GB/S }
        - { name: second, transport: { selected: TCP }, bandwidth: 0.000001Mbps }
      outputs: { main: { bandwidth: 2Gb/s } }
    host_capabilities:
      cpu: { number_of_cores: 16, features: [AVX2] }
      memory: [{ size: 32Gi, throughput: { total: 50GB/s } }, { size: 8GB }, { type: cache, size: 1Mi }]
      network: [{ bandwidth: 8Gbps, features: [rdma] }, { bandwidth: { input: 1GB/s, output: { min: 1, max: 2 } } }]
      gpu: [{ generation: Ampere, memory: 16Gi }]`);

describe("a manifest", () => {
  test("of the current dialect is summed exactly", () => {
    const { result, warnings } = read(CURRENT);
    expect(result).toMatchObject([
      {
        id: "mixer",
        resources: { cpu: 1.25, memory: "1536Mi", "memory-pmem": "2Gi" },
        optionalResources: { "memory-bandwidth": "4Gi", "network-in": 70_000_001, "network-out": 250_000_000 },
        capabilities: ["AVX2", "rdma"],
        labels: { role: "mix" },
      },
    ]);
    expect([result[0].gpu, warnings]).toEqual([undefined, [expect.stringContaining("MBi")]]);
  });

  test.each([
    "{ cpu: 300m, memory: 1Gi, cpu_class: fast }",
    "{ cpuLimit: 0.3, memoryRequired: 1024Mi, cpuClass: fast }",
    "{ cpu_limit: 300m, memory_required: 1Gi, cpuClass: fast }",
  ])("of an older dialect, %s, is read with a warning", (compute) => {
    const { result, warnings } = read(manifest(`{ compute: ${compute} }`));
    expect(result).toMatchObject([
      { resources: { cpu: 0.3, memory: "1Gi" }, prefer: [{ where: { cpu_class: "fast" } }] },
    ]);
    expect(warnings).toEqual([expect.stringContaining("older dialect")]);
  });

  test("gives its host as a fleet, without ranges and free text", () => {
    const { result, warnings } = withWarnings((onWarning) => readFleet(CURRENT, { onWarning }));
    expect(result.nodes).toEqual([
      {
        id: "mixer-reference",
        resources: {
          cpu: 16,
          memory: "32Gi",
          "memory-bandwidth": "48828125Ki",
          "network-in": "1953125Ki",
          "network-out": 1e9,
        },
        gpus: [{ model: "Ampere", resources: { memory: "16Gi" } }],
        capabilities: ["AVX2", "rdma"],
      },
    ]);
    expect(warnings).toEqual(['"8GB"', "are summed", "a range"].map((words) => expect.stringContaining(words)));
    expect(refusal(() => readFleet(manifest("{}"))).message).toContain("number_of_cores");
  });

  test("keeps through a conversion what placement ignores", () => {
    const workloads = readWorkloads(`${CURRENT}\n  flow: { label: news }\n  args: plain\n`);
    const { result, warnings } = withWarnings((onWarning) => writeWorkloads(workloads, { format: "crm", onWarning }));
    expect([readWorkloads(result), warnings]).toEqual([workloads, []]);
    expect(readFleet(result)).toEqual(readFleet(CURRENT));
  });

  test.each([
    [
      `${HEAD.replace(/kind: .*/, "kind: MediaFunctionManifestParent")}spec: { fallback_manifest: s.yaml }`,
      /profile.*s\.yaml/,
    ],
    [manifest("{}").replace("Parameters", "Params"), /line 2: kind/],
    [manifest("{}").replace("name: mixer", ""), /metadata\.name/],
    [HEAD, /spec: it is missing/],
    [`${manifest("{}")}---\n${manifest("{}")}`, /document 2, line 10: metadata\.name: duplicate name "mixer"/],
    [
      manifest("{}", "  inputs: [{ requirements: {} }]"),
      /line 7: spec\.inputs\[0\]\.requirements: .* spec\.requirements/,
    ],
    [manifest("{}", "  compute: {}"), /spec\.compute: .* spec\.requirements\.compute/],
    [manifest("{ compute: { cpu: 1 }, memory: [] }"), /"compute" and "memory"/],
    [manifest("{ compute: { cpu: 1, cpuLimit: 1 } }"), /"cpu" and "cpuLimit"/],
    [manifest("{ cpu: 2 }"), /2 is not a map/],
    [manifest("{ cpu: { cpu: -1.50 } }"), /"-1.50" is negative/],
    [manifest("{ memory: [{ type: flash, size: 1Gi }] }"), /"flash"/],
    [manifest("{ memory: [{ throughput: { read: fast, total: 1Gi } }] }"), /"fast" is not a rate/],
    [manifest("{ host_capabilities: { a: 1, a: 2 } }"), /duplicate key "a"/],
  ])("is refused, case %#", (text, message) => {
    expect(refusal(() => readWorkloads(text)).message).toMatch(message);
  });

  test("has all its problems found at once", () => {
    const { errors, warnings } = inspect(
      manifest(`
    cpu: { cpu: lots }
    memory: [{ size: 1G, size: 1.5Gi }]
    timing: { budget: 1 }
  other: { requirements: {} }`),
    );
    expect(errors.map(({ line, code }) => `${line} ${code}`)).toEqual([
      "7 invalid-value",
      "8 syntax",
      "10 unknown-key",
    ]);
    expect(warnings.map(({ line, code }) => `${line} ${code}`)).toEqual([
      "8 outside-schema",
      "9 not-honoured",
      "10 not-honoured",
    ]);
  });
});

describe("profiling results", () => {
  const METRICS = `category,metric,unit,value,scope,session,role
CPU,FFmpeg CPU demand,cores,1.5,process,1,scaler
Prometheus,workload_cpu_cores,native,avg=2.0;min=1;max=9,"{""role"": ""scaler""}",1,
Prometheus,workload_memory_bytes,native,avg=104857601.9;min=1;max=9e9,{},1,scaler
Prometheus,workload_cpu_cores,native,0.1,"{""exported_pod"": ""a-decoder-0""}",1,
Prometheus,workload_memory_bytes,native,1,"{""pod"": ""a-decoder-0""}",1,
`;
  const sizes = (options) => readWorkloads(METRICS, options).map(({ id, resources }) => [id, resources]);

  test("give each service its peak, with headroom", () => {
    expect(sizes()).toEqual([
      ["scaler", { cpu: 2.4, memory: "128Mi" }],
      ["decoder", { cpu: 0.12, memory: "8Mi" }],
    ]);
    expect(sizes({ headroom: { cpu: 1, memory: 2 } })[0]).toEqual(["scaler", { cpu: 2, memory: "208Mi" }]);
  });

  test("become manifests that state the headroom and do not apply it again", () => {
    const text = writeWorkloads(readWorkloads(METRICS), { format: "crm" });
    expect(text).toContain("headroom: 2 cores measured x 1.2, 101Mi measured x 1.25");
    expect(read(text)).toMatchObject({ result: [{ resources: { cpu: 2.4 } }, {}], warnings: [] });
  });

  test("need both figures, and headroom of at least 1", () => {
    expect(refusal(() => readWorkloads(METRICS.split("\n", 2).join("\n"))).message).toContain("no figure for memory");
    expect(refusal(() => sizes({ headroom: { cpu: 0.2 } })).path).toBe("options.headroom.cpu");
  });
});

describe("NUMA domains", () => {
  const host = (network = "[]", more = "") =>
    manifest(`
    host_capabilities:
      cpu: { numa_nodes: 2, number_of_cores: 32 }
      memory: [{ node: 0, size: 64Gi, throughput: { total: 50Gi } }, { node: 1, size: 64Gi, throughput: { total: 40Gi } }${more}]
      network: ${network}`);
  const busy = (total) => manifest(`{ cpu: { cpu: 1 }, memory: [{ size: 1Gi, throughput: { total: ${total} } }] }`);
  const flow = (rate) =>
    manifest(`{ cpu: { cpu: 1 }, memory: [{ size: 1Gi }], network: { inputs: { a: { bandwidth: ${rate} } } } }`);
  function copies(fleet, function_) {
    const { result, warnings } = withWarnings((onWarning) => readFleet(fleet, { onWarning }));
    return [createFleet(result).capacity(readWorkloads(function_)).copies, ...warnings];
  }

  test("a function's memory bandwidth comes from one domain", () => {
    expect([copies(host(), busy("30Gi")), copies(host(), busy("60Gi"))]).toEqual([[2], [0]]);
  });

  test("a function that states no rate may span domains", () => {
    expect(copies(host(), manifest("{ cpu: { cpu: 20 }, memory: [{ size: 1Gi }] }"))).toEqual([1]);
  });

  test.each([
    ["[{ node: 0, bandwidth: 3GB/s }, { node: 1, bandwidth: 3GB/s }]", [2]],
    ["[{ node: 1, bandwidth: 4GB/s }]", [2]],
    ["[{ bandwidth: 6GB/s }]", [3]],
    ["[{ bandwidth: 3GB/s }, { bandwidth: 3GB/s }]", [2, expect.stringContaining("each domain gets one")]],
    ["[{ node: 0, bandwidth: 3GB/s }, { node: 0, bandwidth: 3GB/s }]", [3, expect.stringContaining("are summed")]],
  ])("flows of 2 GB/s on the NICs %s", (network, expected) => {
    expect(copies(host(network), flow("2GB/s"))).toEqual(expected);
  });

  test("memory in no domain makes the resource the whole host's, with a warning", () => {
    const fleet = host("[]", ", { size: 1Gi, throughput: { total: 1Gi } }");
    expect(copies(fleet, busy("60Gi"))).toEqual([1, expect.stringContaining("names no NUMA node")]);
  });
});
