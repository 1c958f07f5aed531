import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Term } from "../controller/term.js";

const COMMIT_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5];

export class Metrics {
  private readonly registry = new Registry();
  readonly requests = new Counter({
    ...this.named("requests_total", "Requests answered, by route and status."),
    labelNames: ["route", "status"],
  });
  readonly commits = new Histogram({
    ...this.named("commit_duration_seconds", "How long a transaction takes."),
    buckets: COMMIT_BUCKETS,
  });
  private readonly epoch = new Gauge(this.named("epoch", "The primary's epoch, which rises with each takeover."));
  private readonly jobs = new Gauge({ ...this.named("jobs", "Jobs that have not ended."), labelNames: ["state"] });
  private readonly endedJobs = new Counter({
    ...this.named("jobs_ended_total", "Jobs that have ended, over the cluster's life."),
    labelNames: ["result"],
  });
  private readonly nodes = new Gauge({ ...this.named("nodes", "Nodes, by state."), labelNames: ["state"] });
  private readonly connected = new Gauge(this.named("nodes_connected", "Nodes whose agent is connected."));
  private readonly services = new Gauge({ ...this.named("services", "Services, by state."), labelNames: ["state"] });
  private readonly utilization = new Gauge({
    ...this.named("utilization_ratio", "The share of each resource that jobs hold."),
    labelNames: ["resource"],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  text({ epoch, scheduler, nodes: registered }: Term): Promise<string> {
    const { jobs, services, utilization } = scheduler.core.read.status(Date.now());
    const nodes = registered.list();
    this.epoch.set(epoch);
    for (const state of ["waiting", "running"] as const) this.jobs.set({ state }, jobs[state]);
    this.endedJobs.reset();
    for (const result of ["succeeded", "failed", "canceled"] as const) this.endedJobs.inc({ result }, jobs[result]);
    for (const state of ["ready", "cordoned", "unreachable"])
      this.nodes.set({ state }, nodes.filter((node) => node.state === state).length);
    this.connected.set(nodes.filter((node) => node.connected).length);
    for (const state of ["pending", "running", "degraded"])
      this.services.set({ state }, services.filter((service) => service.state === state).length);
    this.utilization.reset();
    for (const [resource, share] of Object.entries(utilization)) this.utilization.set({ resource }, share);
    return this.registry.metrics();
  }

  private named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `fleetfit_${name}`, help, registers: [this.registry] };
  }
}
