// Work for the scheduler that grows with its fleet, and that it does in many small steps.
import { createFleet, type FleetDocument, type NodeSpec, type Workload } from "../../sdk/index.js";
import { define, defineAll } from "../../sdk/model/define.js";
import { scramble } from "../../sdk/model/hash.js";
import { type CoreOptions, SchedulerCore } from "../../sdk/scheduler/core/core.js";
import type { Effect, Input } from "../../sdk/scheduler/core/messages.js";
import type { TaskId } from "../../sdk/scheduler/core/records.js";
import { times } from "./fleets.js";

/** Drives a core whose tasks start and stop at once, and whose nodes come up at once. */
class Driver {
  private readonly running = new Map<number, { task: TaskId; node: string }>();
  private readonly core: SchedulerCore;

  constructor(document: FleetDocument, options?: Partial<CoreOptions>) {
    this.core = new SchedulerCore(createFleet(document), { provisions: false, ...options });
  }

  /** Sends the inputs, and then all that follows from them. */
  send(inputs: Input[]): void {
    for (let due = inputs; due.length > 0; ) {
      const effects = due.flatMap((input) => this.core.step(input, 0));
      due = effects.flatMap((effect) => this.perform(effect) ?? []);
      if (effects.some(({ type }) => type === "needs-cycle")) due.push({ type: "schedule" });
    }
  }

  declare(services: Workload[], revision: string): void {
    const definitions = defineAll(services.map((service) => ({ ...service, revision })));
    this.send([{ type: "reconcile", definitions, user: undefined }]);
  }

  submit(jobs: Workload[]): void {
    this.send(jobs.map((job) => ({ type: "submit", definition: define(job), user: job.account })));
  }

  /** Ends the tasks one by one, with those that start meanwhile. */
  finishAll(): void {
    for (const run of this.running.values()) this.send([{ type: "task-ended", ...run, result: { exitCode: 0 } }]);
  }

  private perform(effect: Effect): Input | undefined {
    switch (effect.type) {
      case "launchable":
        return { type: "launch", batch: effect.batch };
      case "run-task":
        this.running.set(effect.id.attempt, { task: effect.id, node: effect.task.node });
        return { type: "task-started", task: effect.id };
      case "stop-task":
        return { type: "task-ended", task: effect.id, node: effect.node, result: { exitCode: 0 } };
      case "provision":
        return { type: "provision-ended", request: effect.request, node: effect.provision.node, error: undefined };
      default:
        return undefined;
    }
  }
}

/** A case is given nodes of 8 cores, and returns the work to time. */
type Case = (nodes: NodeSpec[]) => () => void;

function updating(servicesOn: (nodes: number) => Workload[]): Case {
  return (nodes) => {
    const driver = new Driver({ nodes });
    driver.declare(servicesOn(nodes.length), "old");
    return () => driver.declare(servicesOn(nodes.length), "new");
  };
}

const unlikeJobs = (count: number, more?: (index: number) => Partial<Workload>): Workload[] =>
  times(count, (index) => ({
    id: `job-${index}`,
    resources: { cpu: 4, memory: 2 ** 32 + scramble(index) },
    ...more?.(index),
  }));

export const GROWING: Record<string, Case> = {
  "updating a service, one replica at a time": updating((replicas) => [{ id: "web", replicas }]),
  "updating a service that fills the fleet": updating((replicas) => [{ id: "web", replicas, resources: { cpu: 8 } }]),
  "updating a daemon, one node at a time": updating(() => [{ id: "agent", replicas: "all", daemon: true }]),
  "updating many services at once": updating((nodes) => times(nodes, (index) => ({ id: `web-${index}`, replicas: 2 }))),
  "draining a quarter of the nodes": (nodes) => {
    const driver = new Driver({ nodes });
    driver.declare([{ id: "web", replicas: nodes.length, resources: { cpu: 4 } }], "old");
    return () => driver.send(nodes.slice(0, nodes.length / 4).map(({ id }) => ({ type: "drain", node: id })));
  },
  "nodes join one by one, while jobs wait": ([first, ...others]) => {
    const driver = new Driver({ nodes: [first] });
    driver.submit(unlikeJobs(3 * others.length));
    return () => {
      for (const nodes of others) driver.send([{ type: "add-nodes", nodes }]);
    };
  },
  "many accounts each wait for their quota": (nodes) => {
    const accounts = nodes.map(({ id }) => ({ name: id, users: [id], quota: { cpu: 4 } }));
    const driver = new Driver({ nodes }, { accounts });
    driver.submit(unlikeJobs(3 * nodes.length, (index) => ({ account: nodes[index % nodes.length].id })));
    return () => driver.finishAll();
  },
  "jobs end on provisioned nodes": ({ 0: { resources = {} }, length }) => {
    const tiers = [{ name: "cloud", maxNodes: length, candidateInstanceTypes: [{ instanceType: "m", resources }] }];
    const driver = new Driver({ pools: [{ name: "default", tiers }] }, { provisions: true, idleMs: 60_000 });
    driver.submit(times(2 * length, (index) => ({ id: `job-${index}`, resources: { cpu: 4 } })));
    return () => driver.finishAll();
  },
};
