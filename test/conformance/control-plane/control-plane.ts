// One control plane, which serves many seeds in turn. Each gets a namespace of its own, and all the nodes.
import { ignoring, KINDS, pathOf } from "./api.js";
import { Extender, UNSTEERED } from "./extender.js";
import { Mirror } from "./mirror.js";
import { Programs } from "./programs.js";
import { isRolledOut, refusalOf } from "./progress.js";
import { startStandIns } from "./stand-ins.js";

const QUIET_MS = 60;
/** This is longer than the Job controller's batching and the scheduler's backoff, which are 1 s each. */
const LONG_QUIET_MS = 2500;

/** These gauges count the work that the scheduler and the controllers have queued or in hand. */
const WORK = [
  /^scheduler_pending_pods\{queue="(active|backoff|gated)"\} [^0]/m,
  /^scheduler_goroutines\{operation="binding"\} [^0]/m,
  /^workqueue_depth\{.*\} [^0]/m,
];

const isBuiltIn = ({ metadata: { name } }) => /^(default$|kube-|system-)/.test(name);

export class ControlPlane {
  programs = new Programs();
  extender = new Extender();
  namespace = "";
  /** While this is set, a stall is believed only after a long quiet. A stall that fails a seed must be certain. */
  isPatient = false;
  private namespaces = 0;

  async start() {
    try {
      Object.assign(this, await this.programs.start(await this.extender.start()));
    } catch (error) {
      this.stop();
      throw error;
    }
    this.mirror = new Mirror(this.api);
    startStandIns(this.api, this.mirror);
    return this;
  }

  stop() {
    this.programs.stop();
    this.extender.stop();
  }

  steer(steering) {
    this.extender.steering = steering;
  }

  pathOf(kind, name) {
    return pathOf(kind, { namespace: this.namespace, name });
  }

  async apply(object) {
    const { kind, metadata, status } = object;
    const placed = {
      ...object,
      metadata: { ...metadata, ...(KINDS[kind].isNamespaced && { namespace: this.namespace }) },
    };
    // Only a creation sets a node's status.
    const reply = await (status ? this.api.send("POST", this.pathOf(kind), placed) : this.api.apply(placed));
    await this.mirror.catchUp(reply);
  }

  async patch(kind, name, changes) {
    await this.mirror.catchUp(await this.api.patch(this.pathOf(kind, name), changes));
  }

  /**
   * Deletes straight from etcd, which skips grace periods and finalizers. Each deletion needs a revision of its own, or
   * a watcher that resumes between two of them would miss the second.
   */
  private async erase({ kind, metadata: { namespace, name } }) {
    const folder = kind === "Node" ? "minions" : KINDS[kind].resource;
    const key = btoa(["/registry", folder, namespace, name].filter(Boolean).join("/"));
    await this.etcd.send("POST", "/v3/kv/deleterange", { key });
  }

  /** Removes the objects that pass the test, and those that a controller still makes before it learns of that. */
  async remove(test) {
    const left = () => Object.keys(KINDS).flatMap((kind) => this.mirror.all(kind).filter(test));
    for (let objects = left(); objects.length > 0; objects = left()) {
      // A burst would overrun the watchers, which the API server then drops.
      for (const object of objects) await this.erase(object);
      while (await this.mirror.changesWithin(QUIET_MS));
    }
  }

  /** Removes whatever is not of this seed. */
  removeStragglers() {
    return this.remove(({ metadata: { namespace = this.namespace } }) => namespace !== this.namespace);
  }

  async reset() {
    this.steer(UNSTEERED);
    await this.remove((object) => !isBuiltIn(object));
    // The API server caches a namespace's quotas and limits, so no name is used twice.
    this.namespace = `seed-${++this.namespaces}`;
    await this.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: this.namespace } });
  }

  /** Says whether the scheduler and the controllers have nothing to do, and nothing has changed meanwhile. */
  private async isIdle(quietMs) {
    const { version } = this.mirror;
    if (await this.mirror.changesWithin(quietMs)) return false;
    const metrics = await Promise.all([this.scheduler, this.controllers].map((api) => api.send("GET", "/metrics")));
    return this.mirror.version === version && !metrics.some((text) => WORK.some((gauge) => gauge.test(text)));
  }

  async untilIdle() {
    while (!(await this.isIdle(QUIET_MS)));
  }

  /** A controller whose pod was refused backs off for ever longer. Touching its object makes it try again at once. */
  private async retryRefusedPods() {
    const changes = { metadata: { annotations: { "conformance/retry": String(this.mirror.version) } } };
    const makers = ["ReplicaSet", "StatefulSet", "DaemonSet", "Job"].flatMap((kind) => this.mirror.all(kind));
    await Promise.all(
      makers.map(({ kind, metadata }) => this.patch(kind, metadata.name, changes).catch(ignoring(404))),
    );
  }

  /**
   * Waits until `unfinished()` lists no workload's name, or until the cluster has stalled, and then returns why. An idle
   * cluster in which each of those workloads has a refused pod has stalled. With no such sign, it takes a long quiet.
   */
  async settle(unfinished) {
    const pods = () =>
      this.mirror
        .all("Pod")
        .map(({ metadata, spec }) => metadata.uid + spec.nodeName)
        .join();
    let podsAtRetry: string | undefined;
    for (let apps = unfinished(); apps.length > 0; apps = unfinished()) {
      const isRefused = apps.every((app) => refusalOf(this.mirror, app));
      if (!(await this.isIdle(isRefused && !this.isPatient ? QUIET_MS : LONG_QUIET_MS))) continue;
      if (podsAtRetry === pods() || this.mirror.all("ResourceQuota").length === 0) {
        return apps.map((app) => `${app}: ${refusalOf(this.mirror, app) ?? "it does not get its pods"}`).join("\n");
      }
      podsAtRetry = pods();
      await this.retryRefusedPods();
    }
    return undefined;
  }

  /** Waits until these workloads are rolled out, and returns why if they never will be. */
  rollOut(workloads) {
    return this.settle(() =>
      workloads.filter((one) => !isRolledOut(this.mirror, one)).map(({ metadata }) => metadata.name),
    );
  }
}
