// Random use of the whole scheduler, watched from outside: by an executor that keeps its own books, and a listener.
// FLEETFIT_SEEDS=500 runs more seeds.
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { createScheduler } from "../../sdk/scheduler/index.js";
import { ACCOUNTS, PROFILES, QUOTA, RandomCluster, seeds, WORKERS } from "./random-cluster.js";
import { FakeClock, settle } from "./support.js";

const NEXT = {
  none: ["queued"],
  queued: ["matched", "exited"],
  matched: ["created", "exited"],
  created: ["started", "exited"],
  started: ["exited"],
  exited: ["queued"],
};

class World extends RandomCluster {
  faults = [];
  seen = new Set();
  clock = new FakeClock();
  events = [];
  /** These runs, and these provisions, have not settled. */
  runs = new Set();
  boots = new Set();
  phases = new Map();
  jobs = new Map();

  /** A curious world makes read-only calls between its steps. They draw no random numbers. */
  constructor(seed, { isCurious }) {
    super(seed);
    this.isCurious = isCurious;
    this.fleet = createFleet(this.document());
    const provision = ({ node }) => new Promise((resolve, reject) => this.boots.add({ node, resolve, reject }));
    const deprovision = async ({ node }) => {
      this.seen.add("deprovision");
      for (const run of this.runs) {
        if (run.node !== node) continue;
        this.check(run.isLost || run.isPerNode, node, "is given back while it runs", run.key);
        Object.assign(run, { isLost: true, node: "" });
      }
    };
    this.scheduler = createScheduler(this.fleet, {
      executor: { run: (task, context) => this.run(task, context), provision, deprovision },
      idleTimeout: "3s",
      onEvent: this.onEvent,
      logger: { warn: (_, cause) => cause === "planned" || this.faults.push(cause) },
      clock: this.clock,
      accounts: ACCOUNTS,
      profiles: PROFILES,
      preempt: this.preempt,
    });
  }

  check = (holds, ...what) => holds || this.faults.push(what.join(" "));

  run({ workload, replica, task, node, gpus, spec, command: [cpu, memory, user] }, { signal, started }) {
    const key = `${workload} ${replica} ${task}`;
    if (this.chance(0.02)) throw new Error("at once");
    const run = { key, workload, node, gpus, user, signal, started, cpu: Number(cpu), memory: Number(memory) };
    run.isPerNode = spec.replicas === "all";
    const isCurrent = (other) => !other.isLost;
    const twins = [...this.runs].filter((other) => other.key === key && isCurrent(other));
    this.check(twins.length === 0 || workload.startsWith("service"), key, "runs twice");
    const isOnItsNode = (other) => other.isPerNode && other.workload === workload && other.node === node;
    this.check(!run.isPerNode || ![...this.runs].filter(isCurrent).some(isOnItsNode), key, "runs twice on", node);
    if (twins.length > 0) this.seen.add("overlap");
    this.check(![...this.boots].some((boot) => boot.node === node && isCurrent(boot)), node, "is not up");
    this.runs.add(run);
    const sum = (runs, resource) => runs.reduce((total, each) => total + each[resource], 0);
    const here = [...this.runs].filter((other) => other.node === node);
    const cards = here.flatMap((other) => other.gpus);
    this.check(
      sum(here, "cpu") <= 4 && sum(here, "memory") <= 8 && new Set(cards).size === cards.length,
      node,
      "is overfilled",
    );
    this.check(
      sum(
        [...this.runs].filter((other) => other.user === "bob" && isCurrent(other)),
        "cpu",
      ) <= QUOTA,
      "over quota",
    );
    if (this.chance(0.8)) started();
    return new Promise((resolve, reject) => {
      run.end = (code) => this.runs.delete(run) && (code === undefined ? reject(new Error("broke")) : resolve(code));
      if (this.chance(0.5)) signal.addEventListener("abort", () => run.end(143));
    });
  }

  onEvent = (event) => {
    const { sequence, type, job, replica, task, attempt, state } = event;
    this.check(sequence === this.events.push(event), "the event", sequence, "is out of order");
    // A service's replica may have two attempts at once, so each attempt is followed on its own from its match.
    const waiting = `${job} ${replica} ${task}`;
    const key = attempt === undefined ? waiting : `${waiting} ${attempt}`;
    const { phase = "none", exit } = this.phases.get(type === "matched" ? waiting : key) ?? {};
    this.check(NEXT[phase].includes(type), key, "goes from", phase, "to", type);
    const { replicas, tasks, retries } = this.jobs.get(job) ?? {};
    const mayRepeat = job.startsWith("service") || replicas === "all" || tasks || retries;
    const wasInterrupted = exit === "preempted" || exit === "schedule-failed" || (exit === "canceled" && replicas > 1);
    this.check(phase !== "exited" || wasInterrupted || mayRepeat, key, "comes back after", exit);
    this.check(!this.jobs.get(job)?.isDone, key, "has an event after done");
    this.phases.set(key, { phase: type, exit: state });
    if (type === "matched") this.phases.set(waiting, { phase: "exited", exit: "none" });
    if (type === "exited" && this.phases.get(waiting).exit === "none") this.phases.get(waiting).exit = state;
    this.seen.add(state ?? type);
    if (this.chance(0.01)) this.cancel();
    if (this.chance(0.01)) this.scheduler.cancel(job);
    if (this.chance(0.003)) this.loseNode();
    if (this.chance(0.02)) throw "planned";
  };

  cancel() {
    this.scheduler.cancel(`job-${this.serial - Math.floor(this.random() * 12)}`);
  }

  loseNode() {
    const nodes = this.fleet.nodes(WORKERS);
    const node = this.pick(nodes)?.id;
    if (nodes.length < 4) return;
    const isRemoved = this.chance(0.5);
    for (const each of this.runs)
      if (each.node === node) Object.assign(each, { isLost: true }, isRemoved && { node: "" });
    for (const boot of this.boots) if (boot.node === node && isRemoved) boot.isLost = true;
    if (isRemoved) this.scheduler.removeNode(node);
    else this.scheduler.updateNode(node, { state: "unreachable" });
  }

  /** A refusal for its quota is the only one that is expected. */
  attempt(call) {
    try {
      return call();
    } catch (error) {
      this.check(error.code === "not-allowed", error.stack);
    }
  }

  submit() {
    const user = this.pick(["ann", "ann", "bob"]);
    const job = this.workload(`job-${this.serial++}`, user);
    this.jobs.set(job.id, job);
    const done = this.attempt(() => this.scheduler.submit({ ...job }, { user }).done);
    if (done) done.then(() => Object.assign(job, { isDone: true }));
    else this.jobs.delete(job.id);
  }

  reconcile() {
    const user = this.seed % 4 < 2 ? "ann" : "bob";
    const services = this.declaration(user);
    this.attempt(() => this.scheduler.reconcile(services, { user }));
  }

  /** The what-ifs unbind and bind again inside the fleet, and explanations place replicas on trial. */
  readEverything() {
    const { fleet, scheduler } = this;
    fleet.drain({ node: fleet.nodes(WORKERS)[0]?.id ?? "none" });
    fleet.plan({ id: "what-if", priority: 9, replicas: 3, resources: { cpu: 3 } }, { preempt: true });
    for (const { id } of scheduler.queue().slice(0, 2)) scheduler.job(id);
  }

  /** Ends the services, and lets every job run that can. No reservation may outlast that. */
  async runDry() {
    do {
      this.scheduler.reconcile([], { user: "ann" });
      for (const boot of this.boots) if (this.boots.delete(boot)) boot.resolve();
      for (const run of [...this.runs]) run.end(0);
      await this.clock.advance(10_000);
    } while (this.runs.size + this.boots.size > 0);
  }

  async step() {
    const { pick, scheduler } = this;
    const nodes = this.fleet.nodes(WORKERS);
    const endBoot = (boot) => this.boots.delete(boot) && (this.chance(0.7) ? boot.resolve() : boot.reject("planned"));
    const weighted = [
      [scheduler.status().jobs.waiting < 15 ? 30 : 5, () => this.submit()],
      [30, () => pick(this.runs)?.end(pick([0, 0, 0, 0, 1, undefined]))],
      [5, () => pick(this.runs)?.started()],
      [4, () => this.cancel()],
      [10, () => this.clock.advance(pick([100, 1000, 4000]))],
      [2, () => this.loseNode()],
      [4, () => scheduler.updateNode(pick(nodes).id, { state: pick(["ready", "ready", "ready", "cordoned"]) })],
      [2, () => scheduler.drain({ node: pick(nodes).id })],
      [3, () => nodes.length < 7 && scheduler.addNodes(this.node())],
      [5, () => endBoot(pick(this.boots))],
      [5, () => this.reconcile()],
    ];
    await this.pickWeighted(weighted)();
    const settles = this.chance(0.5);
    if (settles) await settle();
    if (!this.isCurious) return;
    if (this.events.length % 4 === 0) this.readEverything();
    if (!settles) return;
    for (const { id, waiting } of scheduler.queue()) {
      this.seen.add(waiting.reason);
      const isUntried = waiting.reason === "behind" && waiting.job === undefined;
      this.check(!isUntried, id, "fits, and nothing is reserved, yet it waits");
    }
  }
}

async function live(seed, options) {
  const world = new World(seed, options);
  for (let step = 0; step < 250 && world.faults.length === 0; step++) await world.step();
  expect(world.faults).toEqual([]);
  await world.runDry();
  // Nothing runs, so no job can be waiting for a reservation, and only a per-node job can be over its quota.
  const isStuck = ({ id, waiting: { reason } }) =>
    reason === "behind" || (reason === "quota" && world.jobs.get(id).replicas !== "all");
  expect(world.scheduler.queue().filter(isStuck)).toEqual([]);
  for (let step = 0; step < 30; step++) await world.step();
  return world;
}

const seen = new Set();

test.each(seeds(18))(
  "random steps keep every promise, and reading changes nothing (seed %i)",
  async (seed) => {
    const world = await live(seed, { isCurious: true });
    expect((await live(seed, { isCurious: false })).events).toEqual(world.events);
    for (const each of world.seen) seen.add(each);

    let isStopped = false;
    world.scheduler.stop().then(() => {
      isStopped = true;
    });
    await settle();
    for (const run of [...world.runs]) {
      expect([run.signal.aborted, isStopped]).toEqual([true, false]);
      run.end(143);
      await settle();
    }
    for (const boot of world.boots) boot.resolve();
    await settle();
    expect([isStopped, world.faults, world.clock.timers.size]).toEqual([true, [], 0]);
    expect([...world.jobs.values()].filter(({ isDone }) => !isDone)).toEqual([]);
    expect([...world.phases].filter(([, { phase }]) => phase !== "exited")).toEqual([]);
    expect(world.fleet.toJSON().running).toEqual([]);
    for (const { free, resources } of world.fleet.nodes(WORKERS)) expect(free).toEqual(resources);
    expect(world.scheduler.status()).toMatchObject({
      jobs: { waiting: 0, running: 0 },
      accounts: [{}, { used: { cpu: 0 } }],
    });
  },
  30_000,
);

test("the seeds together reach every kind of exit and of wait", () => {
  const exits = ["exited", "lost", "canceled", "timed-out", "schedule-failed", "preempted"];
  const waits = ["quota", "behind", "no-capacity", "start", "back-off", "locality"];
  expect([...seen]).toEqual(expect.arrayContaining([...exits, ...waits, "overlap", "deprovision"]));
});
