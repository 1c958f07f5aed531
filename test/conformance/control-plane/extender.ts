// A scheduler extender, through which the suite chooses among the nodes that kube-scheduler has found feasible.
// It can only narrow that choice, so every placement that it makes is one that the real filters allow.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { LOOPBACK } from "./api.js";

/** Narrows the nodes on which a pod fits, and those on which it would fit by preempting. */
export interface Steering {
  place(pod, nodes: string[]): string[];
  preempt(pod, nodes: string[]): string[];
}

/** One pod of the workload `app` goes to `node`. `pod` is given where the name is known beforehand. */
export interface Step {
  app: string;
  pod?: string;
  node: string;
}

export const UNSTEERED: Steering = { place: (_, nodes) => nodes, preempt: (_, nodes) => nodes };

/** Sends each pod to a random node, without preempting, and records the steps. */
export class Scatter implements Steering {
  /** These are by pod, since a pod comes again if its binding failed. */
  private taken = new Map<string, Step>();

  constructor(private random) {}

  place({ metadata }, nodes) {
    const node = this.random.pick(nodes.toSorted());
    const hasFixedName = metadata.ownerReferences?.[0].kind === "StatefulSet";
    this.taken.set(metadata.uid, { app: metadata.labels.app, pod: hasFixedName ? metadata.name : undefined, node });
    return [node];
  }

  preempt = () => [];

  /** Returns the steps that these pods took, in the order in which they took them. */
  stepsOf(pods) {
    const uids = new Set(pods.map(({ metadata }) => metadata.uid));
    return [...this.taken].filter(([uid]) => uids.has(uid)).map(([, step]) => step);
  }
}

/** Gives each pod the first of its workload's remaining steps that is feasible. A pod that has none waits. */
export class Route implements Steering {
  private takers = new Map<Step, string>();

  constructor(
    private steps: Step[],
    private mustWait = (_pod) => false,
  ) {}

  private nextStep(pod, nodes) {
    if (this.mustWait(pod)) return undefined;
    const { labels, name, uid } = pod.metadata;
    // A pod comes again if its binding failed.
    for (const [step, taker] of this.takers) if (taker === uid) this.takers.delete(step);
    const isOpen = (step) => step.app === labels.app && (step.pod ?? name) === name && !this.takers.has(step);
    return this.steps.find((step) => isOpen(step) && nodes.includes(step.node));
  }

  place(pod, nodes) {
    const step = this.nextStep(pod, nodes);
    if (step) this.takers.set(step, pod.metadata.uid);
    return step ? [step.node] : [];
  }

  preempt(pod, nodes) {
    const step = this.nextStep(pod, nodes);
    return step ? [step.node] : [];
  }

  get untaken() {
    return this.steps.filter((step) => !this.takers.has(step));
  }
}

export class Extender {
  steering = UNSTEERED;
  private server = createServer(async (request, response) => {
    const body = await json(request);
    response.end(JSON.stringify(request.url === "/filter" ? this.filter(body) : this.preempt(body)));
  });

  private filter({ Pod, NodeNames }) {
    const kept = this.steering.place(Pod, NodeNames);
    const refused = NodeNames.filter((node) => !kept.includes(node)).map((node) => [node, "not in the plan"]);
    return { NodeNames: kept, FailedAndUnresolvableNodes: Object.fromEntries(refused) };
  }

  private preempt({ Pod, NodeNameToMetaVictims: victims }) {
    const kept = this.steering.preempt(Pod, Object.keys(victims));
    return { NodeNameToMetaVictims: Object.fromEntries(kept.map((node) => [node, victims[node]])) };
  }

  /** Returns the extender's entry for the scheduler's configuration. */
  async start() {
    await once(this.server.listen(0, LOOPBACK), "listening");
    this.server.keepAliveTimeout = 0;
    const urlPrefix = `http://${LOOPBACK}:${this.server.address().port}`;
    return { urlPrefix, filterVerb: "filter", preemptVerb: "preempt", nodeCacheCapable: true, httpTimeout: "60s" };
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}
