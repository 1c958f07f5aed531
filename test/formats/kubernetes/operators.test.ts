import { describe, expect, test } from "vitest";
import { Input } from "../../../sdk/formats/read.js";
import { createFleet } from "../../../sdk/index.js";
import { container, controller, listOf, node, object, ownedBy, pod, workloadsOf } from "./objects.js";

const template = (cpu = 1) => ({ spec: { containers: [container({ cpu })] } });
const custom = (apiVersion, kind, spec, metadata = {}) => object(kind, "x", { apiVersion, spec }, metadata);
const running = (name, kind, owner, labels, spec = {}) =>
  pod(name, { nodeName: "a", ...spec }, ownedBy(kind, owner, labels));
const counts = (items) => Object.fromEntries(workloadsOf(items).map(({ id, replicas }) => [id.slice(8), replicas]));

const raySpec = {
  headGroupSpec: { template: template() },
  workerGroupSpecs: [{ groupName: "gpu", replicas: 9, maxReplicas: 1, numOfHosts: 2, template: template() }],
};
const rayPods = (cluster) => [
  running("h", "RayCluster", cluster, { "ray.io/node-type": "head", "ray.io/group": "headgroup" }),
  ...["w0", "w1"].map((name) => running(name, "RayCluster", cluster, { "ray.io/group": "gpu" })),
];
const lws = (name, owner, index) =>
  running(name, "StatefulSet", owner, {
    "leaderworkerset.sigs.k8s.io/name": "x",
    "leaderworkerset.sigs.k8s.io/worker-index": String(index),
  });
const twice = (make) => [make(0), make(1)];

// Each row has a manifest, the workloads that it makes, and those workloads' pods as a cluster would list them.
const CASES = [
  [
    custom("argoproj.io/v1alpha1", "Rollout", { replicas: 2, template: template() }),
    { "Rollout/x": 2 },
    twice((i) => running(`p${i}`, "ReplicaSet", "x-5f", { "rollouts-pod-template-hash": "5f" })),
  ],
  [custom("ray.io/v1", "RayCluster", raySpec), { "RayCluster/x/headgroup": 1, "RayCluster/x/gpu": 2 }, rayPods("x")],
  [
    custom("ray.io/v1", "RayService", { rayClusterConfig: raySpec }),
    { "RayService/x/headgroup": 1, "RayService/x/gpu": 2 },
    rayPods("x-raycluster-k2m9x"),
  ],
  [
    custom("ray.io/v1", "RayJob", { rayClusterSpec: raySpec, submitterPodTemplate: template() }),
    { "RayJob/x/headgroup": 1, "RayJob/x/gpu": 2, "RayJob/x/submitter": 1 },
    [...rayPods("x-k2m9x"), running("s", "Job", "x")],
  ],
  [
    custom("jobset.x-k8s.io/v1alpha2", "JobSet", {
      replicatedJobs: [
        { name: "w", replicas: 2, template: { spec: { parallelism: 3, completions: 1, template: template() } } },
      ],
    }),
    { "JobSet/x/w": 2 },
    twice((i) =>
      running(`p${i}`, "Job", `x-w-${i}`, {
        "jobset.sigs.k8s.io/jobset-name": "x",
        "jobset.sigs.k8s.io/replicatedjob-name": "w",
        "jobset.sigs.k8s.io/job-index": String(i),
      }),
    ),
  ],
  [
    custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", {
      leaderWorkerTemplate: { size: 3, workerTemplate: template() },
    }),
    { "LeaderWorkerSet/x/leader": 1, "LeaderWorkerSet/x/worker": 2 },
    [lws("x-0", "x", 0), lws("x-0-1", "x-0", 1), lws("x-0-2", "x-0", 2)],
  ],
  [
    custom("kubeflow.org/v1", "PyTorchJob", { pytorchReplicaSpecs: { Worker: { replicas: 2, template: template() } } }),
    { "PyTorchJob/x/worker": 2 },
    twice((i) => running(`p${i}`, "PyTorchJob", "x", { "training.kubeflow.org/replica-type": "worker" })),
  ],
  [
    custom("kubeflow.org/v2beta1", "MPIJob", { mpiReplicaSpecs: { Launcher: { template: template() } } }),
    { "MPIJob/x/launcher": 1 },
    [
      running("l", "Job", "x-launcher", {
        "training.kubeflow.org/job-name": "x",
        "training.kubeflow.org/job-role": "launcher",
      }),
    ],
  ],
  [
    custom("batch.volcano.sh/v1alpha1", "Job", { tasks: [{ name: "w", replicas: 2, template: template() }] }),
    { "Job/x/w": 2 },
    twice((i) => running(`p${i}`, "Job", "x", { "volcano.sh/job-name": "x", "volcano.sh/task-spec": "w" })),
  ],
  [
    custom("monitoring.coreos.com/v1", "Prometheus", { shards: 2, resources: { requests: { cpu: 1 } } }),
    { "Prometheus/x": 2 },
    ["prometheus-x", "prometheus-x-shard-1"].map((owner) =>
      running(`${owner}-0`, "StatefulSet", owner, { prometheus: "x" }),
    ),
  ],
  [
    custom("apps.kruise.io/v1alpha1", "CloneSet", { replicas: 2, template: template() }),
    { "CloneSet/x": 2 },
    twice((i) => running(`p${i}`, "CloneSet", "x", { "apps.kruise.io/cloneset-instance-id": String(i) })),
  ],
];

describe.each(CASES.map(([manifest, ...rest]) => [manifest.kind, manifest, ...rest]))(
  "%s",
  (_, manifest, expected, pods) => {
    test("makes its pods", () => expect(counts([manifest])).toEqual(expected));

    test("that runs already is not counted again", () => {
      const [dump, chart] = [[node("a"), ...pods], [manifest]].map((items) => new Input(listOf(items)));
      Input.acquaint([dump, chart]);
      const { placements, evictions, unplaced } = createFleet(dump.fleet()).plan(chart.workloads());
      expect([placements, evictions, unplaced]).toEqual([[], [], []]);
    });

    test("stands for its own pods in one file", () => expect(counts([manifest, ...pods])).toEqual(expected));
  },
);

test("a Rollout borrows the template of its workloadRef", () => {
  const lender = controller("Deployment", "web", { replicas: 0 }, template(3).spec);
  const rollout = custom("argoproj.io/v1alpha1", "Rollout", {
    replicas: 4,
    workloadRef: { kind: "Deployment", name: "web" },
  });
  expect(workloadsOf([lender, rollout])[1]).toMatchObject({ replicas: 4, resources: { cpu: 3 } });
});

test.each([
  [undefined, 0],
  [2, 2],
])("a Volcano Job of three large pods with minAvailable %s starts %i", (minAvailable, placed) => {
  const job = custom("batch.volcano.sh/v1alpha1", "Job", {
    minAvailable,
    tasks: [{ replicas: 3, template: template(4) }],
  });
  const fleet = createFleet({ nodes: [{ id: "a", resources: { cpu: 8 } }] });
  expect(fleet.plan(workloadsOf([job])).summary.placed).toBe(placed);
});

test("a Job that is suspended for Kueue is judged as it will run", () => {
  const job = controller("Job", "x", { suspend: true, parallelism: 4 });
  job.metadata.labels = { "kueue.x-k8s.io/queue-name": "research" };
  expect(counts([job])).toEqual({ "Job/x": 4 });
});

test("an operator's own containers count", () => {
  const alertmanager = custom("monitoring.coreos.com/v1", "Alertmanager", {});
  const ray = custom("ray.io/v1", "RayCluster", { ...raySpec, enableInTreeAutoscaling: true });
  expect(workloadsOf([alertmanager, ray]).map(({ resources }) => resources)).toEqual([
    { cpu: 0.01, memory: "250Mi" },
    { cpu: 1.5, memory: "512Mi" },
    { cpu: 1 },
  ]);
});
