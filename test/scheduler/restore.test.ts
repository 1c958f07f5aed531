// Two cores get the same random inputs. One is never restarted. The other has its changes written to a store as JSON,
// and at random points is rebuilt from that store. They must never differ.
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { define, defineAll } from "../../sdk/model/define.js";
import { SchedulerCore } from "../../sdk/scheduler/core/core.js";
import { emptyState } from "../../sdk/scheduler/core/records.js";
import { ACCOUNTS, PROFILES, RandomCluster, seeds, WORKERS } from "./random-cluster.js";

const TABLES = Object.keys(emptyState());

class Store {
  tables = new Map(TABLES.map((table) => [table, new Map()]));

  commit(changes) {
    for (const { table, key, record } of changes) {
      if (record) this.tables.get(table).set(key, JSON.stringify(record));
      else this.tables.get(table).delete(key);
    }
  }

  /** The order of the rows must not matter, so they are read backwards. */
  load() {
    const rowsOf = (table) => [...this.tables.get(table).values()].reverse().map((row) => JSON.parse(row));
    return Object.fromEntries(TABLES.map((table) => [table, rowsOf(table)]));
  }
}

/** Spells each record with its keys in order, and sorts each table. */
function canonical(state) {
  const inOrder = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  // A store keeps the events of forgotten jobs, and its nodes' positions have gaps.
  const jobs = new Set(state.jobs.map(({ number }) => number));
  const nodes = state.nodes.toSorted((a, b) => a.position - b.position).map(({ spec }, index) => [index, spec]);
  const tables = { ...state, nodes, events: state.events.filter(({ job }) => jobs.has(job)) };
  return TABLES.map((table) => tables[table].map((record) => JSON.stringify(record, inOrder)).sort());
}

/** A refusal for its quota is the only one that is expected. */
function attempt(core, input, now) {
  try {
    return core.step(input(core), now);
  } catch (error) {
    if (error.code !== "not-allowed") throw error;
    return [{ type: "refused" }];
  }
}

class Twins extends RandomCluster {
  now = 0;
  store = new Store();
  /** The driver owes these inputs, or may send them when it likes. */
  launches = [];
  deadlines = new Map();
  provisions = [];
  runs = [];

  constructor(seed) {
    super(seed);
    const document = this.document();
    this.options = {
      accounts: ACCOUNTS,
      profiles: PROFILES,
      preempt: this.preempt,
      provisions: true,
      history: 10,
      idleMs: 3000,
    };
    this.steadyFleet = createFleet(document);
    this.steady = new SchedulerCore(this.steadyFleet, this.options);
    this.restarted = new SchedulerCore(createFleet(document), { ...this.options, tracksChanges: true });
    this.store.commit(this.restarted.takeChanges());
  }

  crash() {
    const state = this.store.load();
    expect(canonical(state)).toEqual(canonical(this.steady.snapshot()));
    noteCoverage(state);
    this.restarted = SchedulerCore.restore(state, { ...this.options, tracksChanges: true });
    expect(this.answersOf(this.restarted)).toEqual(this.answersOf(this.steady));
    // The driver forgets what it owed, and must be asked for it again.
    const { deadlines } = this;
    this.launches = [];
    this.deadlines = new Map();
    this.provisions = [];
    this.send({ type: "resume" });
    expect(this.deadlines).toEqual(deadlines);
  }

  answersOf({ read }) {
    const jobs = this.steady.snapshot().jobs.map(({ id }) => [read.job(id, this.now), read.key(id, "progress")]);
    return [read.status(this.now), read.queue(this.now), read.outcomes(), read.nextCycleAt, jobs];
  }

  /** `input` may be a function of the core, since each core needs definitions of its own. */
  send(input) {
    const inputFor = typeof input === "function" ? input : () => input;
    const effects = attempt(this.steady, inputFor, this.now);
    const others = attempt(this.restarted, inputFor, this.now);
    if (JSON.stringify(others) !== JSON.stringify(effects)) expect(others).toEqual(effects);
    this.store.commit(this.restarted.takeChanges());
    for (const effect of effects) this.perform(effect);
  }

  perform(effect) {
    if (effect.type === "launchable") this.launches.push(effect.batch);
    if (effect.type === "provision" || effect.type === "deprovision") this.provisions.push(effect);
    const isKnown = ({ task }) => task.attempt === effect.id.attempt && task.index === effect.id.index;
    if (effect.type === "adopt-task") expect(this.runs.some(isKnown)).toBe(true);
    if (effect.type === "run-task" && !this.runs.some(isKnown))
      this.runs.push({ task: effect.id, node: effect.task.node });
    if (effect.type !== "set-deadline") return;
    if (effect.time === undefined) this.deadlines.delete(effect.attempt);
    else this.deadlines.set(effect.attempt, effect.time);
  }

  takeAny(list) {
    return list.splice(Math.floor(this.random() * list.length), 1)[0];
  }

  submit() {
    const user = this.pick(["ann", "ann", "bob"]);
    const workload = this.workload(`job-${this.serial++}`, user);
    this.send(({ profiles }) => ({ type: "submit", definition: define(workload, [], profiles), user }));
  }

  reconcile() {
    const user = this.seed % 4 < 2 ? "ann" : "bob";
    const workloads = this.declaration(user);
    this.send(({ profiles }) => ({ type: "reconcile", definitions: defineAll(workloads, profiles), user }));
  }

  reportProgress({ task }) {
    this.send({ type: "task-created", task });
    if (this.chance(0.8)) this.send({ type: "task-started", task });
    if (this.chance(0.3)) this.send({ type: "task-set-key", task, key: "progress", value: this.random() });
    if (this.chance(0.3)) this.send({ type: "task-reported", task, report: { latency: 5 } });
  }

  endTask() {
    const result = this.pick([{ exitCode: 0 }, { exitCode: 0 }, { exitCode: 0 }, { exitCode: 1 }, { error: "broke" }]);
    this.send({ type: "task-ended", ...this.takeAny(this.runs), result });
  }

  endProvision() {
    const { type, request, provision } = this.takeAny(this.provisions);
    this.send({
      type: `${type}-ended`,
      request,
      node: provision.node,
      error: this.chance(0.3) ? "sold out" : undefined,
    });
  }

  passTime() {
    this.now += this.pick([100, 1000, 4000]);
    const due = [...this.deadlines].filter(([, time]) => time <= this.now);
    for (const [attempt] of due) this.send({ type: "deadline", attempt });
  }

  /** The node may have forgotten some of its tasks. */
  reportNode(node) {
    this.runs = this.runs.filter((run) => run.node !== node || this.chance(0.8));
    const tasks = this.runs.filter((run) => run.node === node).map(({ task }) => task);
    this.send({ type: "node-reported", node, tasks });
  }

  changeNodes() {
    const nodes = this.steadyFleet.nodes(WORKERS);
    const node = this.pick(nodes)?.id;
    const state = this.pick(["ready", "ready", "ready", "cordoned", "unreachable"]);
    if (nodes.length < 4 || (nodes.length < 7 && this.chance(0.2)))
      this.send({ type: "add-nodes", nodes: this.node() });
    else if (this.chance(0.2)) this.send({ type: "remove-node", node });
    else if (this.chance(0.15)) this.send({ type: "node-lost", node });
    else if (this.chance(0.3)) this.send({ type: "drain", node });
    else if (this.chance(0.4)) this.reportNode(node);
    else this.send({ type: "update-node", node, change: { state } });
  }

  step() {
    const hasRuns = Math.min(1, this.runs.length);
    const act = this.pickWeighted([
      [this.steady.read.status(this.now).jobs.waiting < 15 ? 25 : 4, () => this.submit()],
      [25 * hasRuns, () => this.endTask()],
      [20 * hasRuns, () => this.reportProgress(this.pick(this.runs))],
      [4 * Math.min(1, this.provisions.length), () => this.endProvision()],
      [3, () => this.send({ type: "cancel", job: `job-${this.serial - this.pick([1, 3, 6, 10])}` })],
      [8, () => this.passTime()],
      [6, () => this.changeNodes()],
      [6, () => this.reconcile()],
    ]);
    act();
    if (this.chance(0.7)) this.send({ type: "schedule" });
    if (this.chance(0.08)) this.crash();
    if (this.chance(0.8)) for (const batch of this.launches.splice(0)) this.send({ type: "launch", batch });
  }
}

const covered = new Set();

function noteCoverage(state) {
  const { scheduler, queuedJobs, attempts, services, blockedNodes, outcomes } = state;
  const [{ queue, quotaClaims }] = scheduler;
  const kinds = {
    reservation: queue.backfill.reservations,
    nomination: queue.nominations,
    claim: quotaClaims,
    timer: queuedJobs.filter(({ timer }) => timer),
    "job that lacks a partner": queuedJobs.filter(({ equivalenceClass: of }) => of?.isAsleep && of.unmatched),
    "job that lacks quota": queuedJobs.filter(({ equivalenceClass: of }) => of?.isAsleep && !of.unmatched),
    deadline: attempts.filter(({ deadline }) => deadline),
    stopping: attempts.filter(({ state }) => state === "stopping"),
    "blocked update": services.filter(({ updateBlockedBy }) => updateBlockedBy),
    "blocked launch": blockedNodes.flatMap(({ waitingBatches }) => waitingBatches),
    outcome: outcomes,
    outgoing: attempts.filter(({ outgoing }) => outgoing),
    offering: queue.offerings,
    drain: state.drains,
    "lost node": state.lostNodes,
    "launched node": state.launchedNodes,
  };
  for (const [kind, records] of Object.entries(kinds)) if (records.length > 0) covered.add(kind);
}

test.each(seeds(18))(
  "a core that is rebuilt from its stored changes goes on as if it had never stopped (seed %i)",
  (seed) => {
    const twins = new Twins(seed);
    for (let step = 0; step < 250; step++) twins.step();
    expect(twins.restarted.fleet.toJSON()).toEqual(twins.steadyFleet.toJSON());

    twins.crash();
    twins.send({ type: "stop" });
    twins.crash();
    while (twins.runs.length > 0) twins.endTask();
    twins.crash();
    const { jobs, scheduler } = twins.store.load();
    expect([jobs.filter(({ ending }) => !ending), twins.restarted.fleet.toJSON().running]).toEqual([[], []]);
    expect(scheduler).toMatchObject([{ quotaClaims: [], queue: { nominations: [], backfill: { reservations: [] } } }]);
  },
  30_000,
);

test("the restarts together met every kind of record", () => {
  const kinds = ["blocked launch", "blocked update", "claim", "deadline", "nomination", "outcome", "reservation"];
  const ofNodes = ["drain", "launched node", "lost node", "offering"];
  const asleep = ["job that lacks a partner", "job that lacks quota"];
  expect([...covered].sort()).toEqual([...kinds, ...asleep, ...ofNodes, "outgoing", "stopping", "timer"].sort());
});
