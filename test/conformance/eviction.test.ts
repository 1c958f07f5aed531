// Holds the budgets' corner cases against the real eviction API, and runs a printed script through the real kubectl.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CLI } from "../cli/support.js";
import { findProgram } from "../support/programs.js";
import { buildCluster } from "./build-cluster.js";
import { ControlPlane } from "./control-plane/control-plane.js";
import { UNSTEERED } from "./control-plane/extender.js";
import { PROGRAMS } from "./control-plane/programs.js";
import { HOSTNAME, object, selecting, workload } from "./generators/objects.js";

const node = (name) => object("Node", name, { status: { allocatable: { cpu: 8, pods: 99 } } }, { [HOSTNAME]: name });
const podSpec = { containers: [{ name: "main", image: "app:1" }] };
const budget = (name, app, spec) =>
  object("PodDisruptionBudget", name, { spec: { selector: selecting(app), ...spec } });

/** Each case is a workload of three pods, of which `unready` are made so, under these budgets. */
const CASES = [
  { app: "rounds-up", specs: [{ minAvailable: "67%" }] },
  { app: "rounds-up-too", specs: [{ maxUnavailable: "1%" }] },
  { app: "no-limit", specs: [{}] },
  { app: "two", specs: [{ maxUnavailable: 3 }, { minAvailable: 0 }] },
  { app: "no-scale", kind: "Job", specs: [{ maxUnavailable: 3 }] },
  { app: "needs-no-scale", kind: "Job", specs: [{ minAvailable: 2 }] },
  { app: "just-met", unready: 1, specs: [{ maxUnavailable: 1 }] },
  { app: "not-met", unready: 1, specs: [{ minAvailable: 3 }] },
  { app: "always", unready: 1, specs: [{ minAvailable: 3, unhealthyPodEvictionPolicy: "AlwaysAllow" }] },
  { app: "needs-none", unready: 3, specs: [{ maxUnavailable: "100%" }] },
];

describe.skipIf(!PROGRAMS.every((program) => findProgram(program)))("on a real control plane", () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await new ControlPlane().start();
  });
  afterAll(() => plane?.stop());

  function run(program, args) {
    const env = { ...process.env, KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: join(plane.programs.folder, "cache") };
    return promisify(execFile)(program, args, { env }).catch((failure) => failure);
  }
  const drainA = (flag) => run(process.execPath, [CLI, "drain", "--cluster", "--nodes", "a", flag]);

  /** Starts the workloads on the node `a`, and then adds `b`. */
  async function start(running, later) {
    await buildCluster(plane, { base: [node("a")], running, later }, UNSTEERED);
    await plane.apply(node("b"));
  }

  async function isEvictable({ metadata: { name } }) {
    const eviction = {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name },
      deleteOptions: { dryRun: ["All"] },
    };
    return plane.api.send("POST", `${plane.pathOf("Pod", name)}/eviction`, eviction).then(
      () => true,
      (error) => ([429, 500].includes(error.status) ? false : Promise.reject(error)),
    );
  }

  test("a drain moves just the pods that the eviction API lets go", { timeout: 300_000 }, async () => {
    const { mirror } = plane;
    await start(
      CASES.map(({ app, kind = "Deployment" }) =>
        workload(kind, app, podSpec, { [kind === "Job" ? "parallelism" : "replicas"]: 3 }),
      ),
      CASES.flatMap(({ app, specs }) => specs.map((spec, index) => budget(`${app}-${index}`, app, spec))),
    );
    for (const { app, unready } of CASES.filter((each) => each.unready)) {
      const status = { conditions: [{ type: "Ready", status: "False" }] };
      for (const { metadata } of mirror.podsOf(app).slice(0, unready))
        await plane.api.patch(`${plane.pathOf("Pod", metadata.name)}/status`, { status });
      const isCounted = () => mirror.find("PodDisruptionBudget", `${app}-0`).status.currentHealthy === 3 - unready;
      await mirror.until("the budget to count its pods", isCounted);
    }
    const { moves } = JSON.parse((await drainA("--json")).stdout);
    const evictable = [];
    for (const pod of mirror.all("Pod"))
      if (await isEvictable(pod)) evictable.push(`${plane.namespace}/${pod.metadata.name}`);
    expect(moves.map(({ name }) => name).sort()).toEqual(evictable.sort());
    expect(evictable).toHaveLength(8);
  });

  test("the kubectl steps empty the node", { timeout: 300_000 }, async () => {
    const scratch = { ...podSpec, volumes: [{ name: "tmp", emptyDir: {} }] };
    await start(
      [workload("Deployment", "web", scratch, { replicas: 2 })],
      [budget("web", "web", { maxUnavailable: 2 })],
    );
    const { code = 0, stderr } = await run("sh", ["-c", (await drainA("--kubectl")).stdout]);
    expect(code, stderr).toBe(0);
    const isMoved = () => plane.mirror.podsOf("web").filter(({ spec }) => spec.nodeName === "b").length === 2;
    await plane.mirror.until("both pods to run on b", isMoved);
  });
});
