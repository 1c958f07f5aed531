import { describe, expect, test } from "vitest";
import { readFleet, readWorkloads } from "../../../sdk/formats/index.js";
import { inspect } from "../../../sdk/formats/inspect.js";
import { refusal, withWarnings } from "../support.js";
import {
  awayFrom,
  container,
  controller,
  fleetOf,
  is,
  listOf,
  near,
  node,
  object,
  onNodes,
  ownedBy,
  PREFERRED,
  pod,
  term,
  workloadsOf,
  ZONE,
} from "./objects.js";

const read = (spec) => workloadsOf([pod("p", spec)])[0];
const sidecar = (requests, rest = {}) => container(requests, { restartPolicy: "Always", ...rest });
const idsOf = (workloads) => workloads.map(({ id }) => id);

describe("a pod's request", () => {
  test.each([
    ["containers add up", { containers: [container({ cpu: "100m" }), container({ cpu: 0.2 })] }, { cpu: 0.3 }],
    [
      "a limit stands in",
      { containers: [{ resources: { limits: { cpu: 2, memory: "1Gi" }, requests: { cpu: 0 } } }] },
      { memory: "1Gi" },
    ],
    [
      "an init container counts the sidecars before it",
      { initContainers: [sidecar({ cpu: 1 }), container({ cpu: 5 }), sidecar({ cpu: 2 })] },
      { cpu: 6 },
    ],
    [
      "all sidecars run beside the containers",
      { initContainers: [container({ cpu: 3 }), sidecar({ cpu: 2.5 })] },
      { cpu: 3.5 },
    ],
    [
      "a pod-level request replaces all but overhead",
      { resources: { requests: { cpu: 4 } }, overhead: { cpu: "250m" } },
      { cpu: 4.25 },
    ],
    [
      "a pod-level limit fills in what no container names",
      { resources: { limits: { cpu: 4, memory: "1Gi" } } },
      { cpu: 1, memory: "1Gi" },
    ],
    [
      "cores round up one by one",
      { containers: [container({ cpu: "0.0004" }), container({ cpu: "0.0004" })] },
      { cpu: 0.002 },
    ],
    [
      "bytes round up once",
      { containers: [container({ memory: "1500m" }), container({ memory: "500m" })] },
      { memory: 2 },
    ],
    [
      "large sizes stay exact",
      { containers: [container({ memory: "16Ti" }), container({ memory: 1 })] },
      { memory: 2 ** 44 + 1 },
    ],
  ])("%s", (_, spec, resources) => expect(read(spec).resources).toEqual(resources));

  test("NVIDIA's resource is whole cards", () => {
    expect(read({ containers: [container({ "nvidia.com/gpu": 2 })] }).gpu).toEqual({ count: 2 });
    const labels = { "nvidia.com/gpu.product": "T4", "nvidia.com/gpu.memory": "15360" };
    const [{ gpus, resources }] = fleetOf([node("a", labels, { allocatable: { "nvidia.com/gpu": "4" } })]).nodes;
    expect([gpus, resources]).toEqual([[{ count: 4, model: "T4", resources: { memory: "15360Mi" } }], { pods: 0 }]);
  });

  test("host ports come from containers and sidecars", () => {
    const ports = (containerPort, rest = {}) => ({ ports: [{ containerPort, ...rest }] });
    const spec = {
      containers: [ports(1), ports(2, { hostPort: 2, protocol: "UDP", hostIP: "10.0.0.1" })],
      initContainers: [ports(3), sidecar({}, ports(4))],
    };
    expect(read(spec).ports).toEqual([{ port: 2, protocol: "UDP", address: "10.0.0.1" }]);
    expect(read({ ...spec, hostNetwork: true }).ports.map(({ port }) => port)).toEqual([4, 1, 2]);
  });
});

describe("controllers", () => {
  const cron = (spec) =>
    object("CronJob", "w", {
      spec: { jobTemplate: { spec: controller("Job", "w", { parallelism: 2 }).spec }, ...spec },
    });

  test.each([
    [controller("Deployment", "w"), 1],
    [controller("StatefulSet", "w", { replicas: 0 }), 0],
    [controller("DaemonSet", "w"), "all"],
    [controller("Job", "w", { completions: 9 }), 1],
    [controller("Job", "w", { parallelism: 5, completions: 3 }), 3],
    [{ ...controller("Job", "w", { parallelism: 5, completions: 6 }), status: { succeeded: 4 } }, 2],
    [{ ...controller("Job", "w"), status: { conditions: [{ type: "Failed", status: "True" }] } }, 0],
    [controller("Job", "w", { suspend: true }), 0],
    [cron({}), 2],
    [cron({ suspend: true }), 0],
  ])("replicas, case %#", (manifest, replicas) => {
    expect(workloadsOf([manifest])).toMatchObject([{ id: `default/${manifest.kind}/w`, replicas }]);
  });

  test("priority comes from the class, the default class or the system", () => {
    const named = (name) => controller("Deployment", name || "plain", {}, { priorityClassName: name });
    const classes = [
      object("PriorityClass", "high", { value: 900 }),
      object("PriorityClass", "usual", { value: 5, globalDefault: true }),
    ];
    const items = [...["high", "", "system-node-critical", "absent"].map(named), ...classes];
    const { result, warnings } = withWarnings((warn) => workloadsOf(items, warn));
    expect(result.map(({ priority }) => priority)).toEqual([900, 5, 2_000_001_000, undefined]);
    expect(warnings).toEqual([
      expect.stringMatching(/priorityClassName.*1 workload \("default\/Deployment\/absent"\)/),
    ]);
  });

  test("what a listed controller made is not counted again", () => {
    const replicaSet = controller("ReplicaSet", "web-abc");
    Object.assign(replicaSet.metadata, ownedBy("Deployment", "web"));
    const items = [
      pod("web-abc-1", { nodeName: "a" }, ownedBy("ReplicaSet", "web-abc")),
      replicaSet,
      controller("Deployment", "web"),
    ];
    expect(idsOf(workloadsOf(items))).toEqual(["default/Deployment/web"]);
  });

  test("a cluster's pods are workloads free to go anywhere", () => {
    const pods = ["a", "b"].map((nodeName, index) => pod(`db-${index}`, { nodeName }, ownedBy("StatefulSet", "db")));
    const [workload, ...others] = workloadsOf(pods);
    expect([workload.id, workload.replicas, workload.require, others]).toEqual([
      "default/StatefulSet/db",
      2,
      undefined,
      [],
    ]);
  });

  test("preferred terms are soft", () => {
    const nodeAffinity = { [PREFERRED]: [{ weight: 30, preference: { matchExpressions: [is("disk", "In", "ssd")] } }] };
    const podAntiAffinity = {
      [PREFERRED]: [{ weight: 9, podAffinityTerm: term({ app: "x" }, { topologyKey: ZONE }) }],
    };
    expect(read({ affinity: { nodeAffinity, podAntiAffinity } })).toMatchObject({
      prefer: [{ where: { disk: "ssd" }, weight: 30 }],
      apart: [{ workloads: { app: "x", "k8s:namespace": "default" }, topology: "zone", hard: false }],
    });
  });
});

describe("running pods", () => {
  const idOf = (metadata, ...others) =>
    fleetOf([node("a"), pod("p", { nodeName: "a" }, metadata), ...others]).running[0].id;

  test("belong to the object that users write", () => {
    expect(idOf(ownedBy("ReplicaSet", "web-5f7", { "pod-template-hash": "5f7" }))).toBe("default/Deployment/web");
    expect(idOf(ownedBy("ReplicaSet", "web-5f7"))).toBe("default/ReplicaSet/web-5f7");
    expect(idOf(ownedBy("Job", "backup-29411520"))).toBe("default/CronJob/backup");
    expect(idOf(ownedBy("Job", "backup-20251231"))).toBe("default/Job/backup-20251231");
    expect(idOf(ownedBy("Job", "run-29411520"), controller("Job", "run-29411520"))).toBe("default/Job/run-29411520");
    expect(idOf({ namespace: "lab" })).toBe("lab/Pod/p");
  });

  test("of a StatefulSet keep their ordinals and their shared labels", () => {
    const member = (index) =>
      pod(
        `db-${index}`,
        { nodeName: "a" },
        ownedBy("StatefulSet", "db", { app: "db", "apps.kubernetes.io/pod-index": `${index}` }),
      );
    const [{ at, labels }] = fleetOf([node("a"), member(10), member(2)]).running;
    expect(at.map(({ replica }) => replica)).toEqual([2, 10]);
    expect(labels).toEqual({ app: "db", "k8s:namespace": "default" });
  });

  test("stay one workload through a rollout, unless their needs differ", () => {
    const revision = (name, hash, cpu, creationTimestamp) =>
      pod(
        name,
        { nodeName: "a", containers: [container({ cpu })] },
        { creationTimestamp, ...ownedBy("ReplicaSet", `web-${hash}`, { "pod-template-hash": hash }) },
      );
    const old = [
      node("a"),
      revision("p", "old", "1", "2030-01-01T00:00:00Z"),
      revision("q", "old", "1", "2030-01-01T00:00:00Z"),
    ];
    const sets = (cpu) =>
      fleetOf([...old, revision("r", "new", cpu, "2030-02-01T00:00:00Z")]).running.map(({ id, resources, at }) => [
        id,
        resources.cpu,
        at.length,
      ]);
    expect(sets("1000m")).toEqual([["default/Deployment/web", 1, 3]]);
    expect(sets("2")).toEqual([
      ["default/Deployment/web", 2, 1],
      ["default/Deployment/web~2", 1, 2],
    ]);
  });

  test("that are finished, unbound or on an absent node hold nothing", () => {
    const items = [
      node("a"),
      pod("done", { nodeName: "a" }, { phase: "Succeeded" }),
      pod("waits"),
      pod("lost", { nodeName: "z" }),
    ];
    const { result, warnings } = withWarnings((warn) => fleetOf(items, warn));
    expect(result.running).toBeUndefined();
    expect(warnings).toEqual([
      expect.stringContaining("default/Pod/waits"),
      expect.stringContaining("default/Pod/lost"),
    ]);
    expect(idsOf(workloadsOf(items))).toEqual(["default/Pod/waits"]);
  });
});

test("each constraint that is not evaluated gives one warning with a count", () => {
  const claim = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
  const items = [
    controller("Deployment", "a", {}, claim),
    controller("StatefulSet", "b", { volumeClaimTemplates: [{}] }, { resourceClaims: [{ name: "card" }] }),
    controller("Deployment", "c", {}, { volumes: [{ name: "settings", configMap: {} }] }),
    object("PodDisruptionBudget", "c", { spec: { selector: { matchLabels: { app: "c" } } } }),
  ];
  expect(withWarnings((warn) => workloadsOf(items, warn)).warnings).toEqual([
    expect.stringMatching(/^volumes.* 2 workloads/),
    expect.stringMatching(/^resource claims.* 1 workload /),
    expect.stringMatching(/^a PodDisruptionBudget.* 1 workload /),
  ]);
});

describe("files", () => {
  test("Helm's empty documents, empty values and other kinds are passed over", () => {
    const text = `---
# Source: chart/templates/hpa.yaml
---
{ apiVersion: example.org/v1, kind: Job, metadata: { name: other } }
---
{ apiVersion: v1, kind: ConfigMap, metadata: { name: settings } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: "", annotations: }
spec:
  replicas:
  template:
    metadata: { labels: { app: web, blank: } }
    spec:
      nodeSelector: {}
      affinity: { podAffinity: , nodeAffinity: {} }
      tolerations: [{ operator: Exists, effect: "" }]
      containers: [{ name: web, ports: , resources: { limits: , requests: { cpu: 1, memory: } } }]
`;
    expect(withWarnings((onWarning) => readWorkloads(text, { onWarning }))).toEqual({
      result: [
        {
          id: "default/Deployment/web",
          replicas: 1,
          labels: { app: "web", "k8s:namespace": "default" },
          resources: { cpu: 1 },
          optionalResources: { pods: 1 },
          tolerations: [{ operator: "Exists" }],
          autoscale: {},
          revision: { template: expect.any(String) },
          rollout: { maxSurge: "25%", maxUnavailable: "25%" },
        },
      ],
      warnings: [],
    });
  });

  test("a typed list gives its items their kind", () => {
    const items = [{ ...node("a"), kind: undefined }];
    expect(readFleet(JSON.stringify({ apiVersion: "v1", kind: "NodeList", items }))).toEqual(fleetOf([node("a")]));
  });

  test("an error names the file, the document, the line, the path and the value", () => {
    const text =
      "kind: Service\napiVersion: v1\n---\nkind: Pod\nmetadata: { name: p }\nspec:\n  containers:\n    - resources: { limits: { memory: 2GB } }\n";
    expect(refusal(() => readWorkloads(text, { name: "app.yaml" })).message).toBe(
      'app.yaml, document 2, line 8: spec.containers[0].resources.limits.memory: "2GB" is not a quantity; write 2Gi (powers of 1024) or 2G (of 1000)',
    );
  });

  test.each([
    [[pod("p", { containers: [{ resources: { request: {} } }] })], /resources\.request: unknown key.*requests/],
    [[pod("p", { containers: [{ limits: { cpu: 1 } }] })], /limits: .*move it under resources/],
    [[controller("Deployment", "w", { nodeSelector: { a: "b" } })], /spec\.nodeSelector: .*template\.spec/],
    [[controller("Deployment", "w", { replicas: -1 })], /spec\.replicas: -1/],
    [[object("Deployment", "w", { spec: {} })], /"template" is missing/],
    [[pod("p", onNodes({ matchExpressions: [is("a", "in", "b")] }))], /operator: "in"/],
    [[pod("p", onNodes({ matchExpressions: [is("a", "In")] }))], /In and NotIn take values/],
    [[pod("p", awayFrom({ labelSelector: {} }))], /"topologyKey" is missing/],
    [
      [pod("p", near(...Array(20).fill(term({}, { namespaces: ["a"], namespaceSelector: {} }))))],
      /more than the limit/,
    ],
    [[pod(undefined)], /metadata\.name: "name" is missing/],
    [[pod("p"), pod("p")], /items\[1\]\.metadata\.name: duplicate pod/],
    [[controller("deployment", "w")], /"deployment" is not a kind.*Deployment/],
    [[{ ...controller("Deploymnet", "w"), apiVersion: "apps/v1" }], /"Deploymnet" is not a kind.*Deployment/],
    [[{ metadata: {} }], /"kind" is missing/],
  ])("bad input is refused, case %#", (items, message) => {
    expect(refusal(() => workloadsOf(items)).message).toMatch(message);
  });

  test("manifests are no fleet", () => {
    expect(refusal(() => fleetOf([controller("Deployment", "w")])).message).toMatch(/no Nodes or Pods/);
  });

  test("validation reports every bad object", () => {
    const bad = (name) => pod(name, { nodeName: "a", overhead: { cpu: "lots" } });
    const { errors } = inspect(listOf([node("a"), bad("p"), bad("q")]));
    expect(errors.map(({ path }) => path)).toEqual(["items[1].spec.overhead.cpu", "items[2].spec.overhead.cpu"]);
  });
});
