// The queue skips the jobs that cannot start. These tests count what it tries, and check that it skips no other job.
import { afterEach, describe, expect, test, vi } from "vitest";
import { Placer } from "../../sdk/handle/placer.js";
import { createFleet } from "../../sdk/index.js";
import { define } from "../../sdk/model/define.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { Accounts } from "../../sdk/scheduler/core/accounts.js";
import { Queue } from "../../sdk/scheduler/queue/queue.js";

const upTo = (random, count) => Math.floor(random() * count);
const anySize = (random) => ({ cpu: 2 + upTo(random, 3), memory: 2 ** 30 + upTo(random, 2 ** 32) });

const KINDS = {
  "pairs that keep apart": (random, id) => ({
    replicas: 2,
    resources: anySize(random),
    labels: { id },
    apart: [{ workloads: { id } }],
  }),
  "alike jobs that repel each other": (_, id) => ({
    resources: { cpu: 1 },
    labels: { id, app: "one" },
    apart: [{ workloads: { app: "one" } }],
  }),
  "unlike jobs that repel each other": (random, id) => ({
    resources: anySize(random),
    labels: { id, app: "one" },
    apart: [{ workloads: { app: "one" } }],
  }),
  "jobs under a quota of the fleet": (random, id) => ({ resources: anySize(random), labels: { id, team: "data" } }),
  "rack gangs": (random) => ({ replicas: 3, resources: anySize(random), gang: { topology: "rack" } }),
  "jobs under a quota": (random) => ({ resources: anySize(random), account: "team" }),
};

const overRacks = (workloads) => ({ spread: [{ topology: "rack", workloads }] });

/** While only these are submitted, `db` fills its node and the rack `r0` is full, so they wait whatever else ends. */
const HELD_BACK = {
  "jobs that must be with a partner": (random) => ({
    resources: anySize(random),
    with: [{ workloads: { app: "db" } }],
  }),
  "jobs whose own partners do not run": (random, id) => ({
    resources: anySize(random),
    with: [{ workloads: { serves: id } }],
  }),
  "jobs that share a spread": (random) => ({
    resources: anySize(random),
    labels: { app: "even" },
    ...overRacks({ app: "even" }),
  }),
  "gangs that spread": (random) => ({ replicas: 3, gang: true, resources: anySize(random), ...overRacks() }),
  "gangs that spread by their own labels": (random, id) => ({
    replicas: 3,
    gang: true,
    resources: anySize(random),
    labels: { id },
    ...overRacks({ id }),
  }),
};

function drive(seed, preempt) {
  const random = seededRandom(seed);
  const nodes = Array.from({ length: 9 }, (_, index) => ({
    id: `n${index}`,
    resources: { cpu: 8, memory: "12Gi" },
    labels: { rack: `r${index % 3}` },
  }));
  const teams = ["team", ...Array.from({ length: 100 }, (_, index) => `team-${index}`)];
  const quotas = new Accounts(teams.map((name) => ({ name, users: ["ann"], quota: { cpu: 16, memory: "16Gi" } })));
  const fleet = createFleet({ nodes, quotas: [{ name: "data", workloads: { team: "data" }, max: { cpu: 16 } }] });
  const queue = new Queue(fleet, { quotas, preempt });
  const jobs = [];
  let running = [];
  function finish(job, replica) {
    running = running.filter((each) => each.job !== job || each.replica !== replica);
    queue.finish(job, replica);
  }
  function match() {
    for (let decisions = queue.match(0); decisions.length > 0; decisions = queue.match(0)) {
      for (const { kind, job, replicas, placements } of decisions) {
        if (kind === "match") running.push(...placements.map(({ replica }) => ({ job, replica })));
        if (kind !== "preempt") continue;
        for (const replica of replicas) finish(job, replica);
        queue.requeue(job, replicas, 0);
      }
    }
  }
  return {
    random,
    queue,
    quotas,
    match,
    finish,
    waiting: () => jobs.filter((job) => job.waiting.length > 0),
    submit(make, more = {}) {
      const id = `job-${jobs.length}`;
      jobs.push(queue.submit(define({ id, ...make(random, id), ...more }), undefined, 0));
      return jobs.at(-1);
    },
    /** Returns false if nothing runs. */
    finishOne() {
      const { job, replica } = running[upTo(random, running.length)] ?? {};
      if (job) finish(job, replica);
      return job !== undefined;
    },
  };
}

afterEach(() => vi.restoreAllMocks());

describe.each([
  ["gang", { replicas: 2, gang: true }, { cpu: 4 }],
  ["job under a quota", { account: "team" }, { cpu: 7 }],
])("a %s that waits", (_, fields, large) => {
  test("does not hold up a smaller one, nor a larger one once it has left", () => {
    const quotas = new Accounts([{ name: "team", users: ["ann"], quota: { cpu: 8 } }]);
    const queue = new Queue(createFleet({ nodes: [{ id: "n", resources: { cpu: 8, memory: 8 } }] }), { quotas });
    const submit = (id, resources, more = fields) => queue.submit(define({ id, resources, ...more }), undefined, 0);
    const match = () => queue.match(0).map(({ job }) => job.id);
    const running = submit("running", { cpu: 3 }, { account: "team" });
    const first = submit("first", large);
    submit("larger", { ...large, memory: 1 });
    const smaller = submit("smaller", { cpu: 1 });
    expect(match()).toEqual(["running", "smaller"]);
    queue.cancel(first);
    queue.finish(running, 0);
    while (smaller.held > 0) queue.finish(smaller, smaller.held - 1);
    expect(match()).toEqual(["larger"]);
  });
});

describe.each(Object.entries(KINDS))("%s", (_, make) => {
  function triesOfEnds(waiting) {
    const { submit, match, finishOne, quotas } = drive(1, true);
    for (let count = 0; count < waiting; count++) submit(make);
    const end = () => {
      finishOne();
      match();
    };
    match();
    end();
    // Every try asks for the job's allowance first.
    const tries = vi.spyOn(quotas, "allowance");
    const placings = vi.spyOn(Placer.prototype, "place").mockClear();
    for (let count = 0; count < 40; count++) end();
    expect(placings).toHaveBeenCalled();
    return tries.mock.calls.length;
  }

  test("ten times the queue takes at most twice the tries", () => {
    expect(triesOfEnds(1000)).toBeLessThanOrEqual(2 * triesOfEnds(100));
  });
});

/** Counts the tries while small jobs start and end beside those that wait. */
function triesBeside({ submit, match, finish, quotas }) {
  match();
  const tries = vi.spyOn(quotas, "allowance");
  for (let count = 0; count < 20; count++) {
    const job = submit(() => ({ resources: { cpu: 0.1 } }), { priority: 1 });
    match();
    expect(job.held).toBe(1);
    finish(job, 0);
    match();
  }
  return tries.mock.calls.length;
}

test.each(Object.entries(HELD_BACK))("ten times the %s take at most twice the tries", (_, make) => {
  const triesWith = (count) => {
    const driver = drive(1, false);
    driver.submit(() => ({ replicas: 3, resources: { cpu: 8 }, labels: { app: "db" }, require: { rack: "r0" } }));
    for (let each = 0; each < count; each++) driver.submit(make);
    const tries = triesBeside(driver);
    expect(driver.waiting().length).toBeGreaterThanOrEqual(count - 2);
    return tries;
  };
  expect(triesWith(2000)).toBeLessThanOrEqual(2 * triesWith(200));
});

test("a job that waits for quota is not tried until its account changes", () => {
  const driver = drive(1, false);
  const charged = (account) => driver.submit(() => ({ resources: { cpu: 1, memory: "9Gi" }, account }));
  const pairs = [1, 2, 3, 4, 5].map((team) => [charged(`team-${team}`), charged(`team-${team}`)]);
  expect(triesBeside(driver)).toBe(20);
  driver.finish(pairs[2][0], 0);
  driver.match();
  expect(pairs.map(([, second]) => second.held)).toEqual([0, 0, 1, 0, 0]);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])("no job waits that `with` or `spread` would let start: seed %i", (seed) => {
  const { random, queue, submit, match, finishOne, waiting } = drive(seed, seed % 2 === 0);
  const partner = () => {
    const id = waiting()[upTo(random, waiting().length)]?.id ?? "";
    const labels = [{ app: "db" }, { serves: id }, { id }][upTo(random, 3)];
    return { resources: { cpu: 1 + upTo(random, 8) }, labels };
  };
  const kinds = [...Object.values(HELD_BACK), partner, partner, partner];
  for (let step = 0; step < 400; step++) {
    const jobs = waiting();
    const choice = random();
    if (choice < 0.5) submit(kinds[upTo(random, kinds.length)], { priority: upTo(random, 2) });
    else if (jobs.length > 25 && choice < 0.7) queue.cancel(jobs[upTo(random, jobs.length)]);
    else finishOne();
    match();
    expect(queue.explain(waiting(), 0)).not.toContainEqual({ reason: "behind" });
  }
  while (finishOne()) match();
  expect(queue.explain(waiting(), 0).filter(({ reason }) => reason !== "no-capacity")).toEqual([]);
  expect(waiting().filter(({ definition }) => !definition.spec.with)).toEqual([]);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])("no job waits that fits and that nothing holds back: seed %i", (seed) => {
  const { random, queue, submit, match, finishOne, waiting } = drive(seed, seed % 2 === 0);
  const bystander = () => ({ resources: { cpu: 1 }, labels: { app: random() < 0.5 ? "one" : "other" } });
  const kinds = [...Object.values(KINDS), bystander];
  for (let step = 0; step < 300; step++) {
    const jobs = waiting();
    if (jobs.length < 25) submit(kinds[upTo(random, kinds.length)], { priority: upTo(random, 2) });
    else if (random() < 0.2) queue.cancel(jobs[upTo(random, jobs.length)]);
    else finishOne();
    match();
    expect(queue.explain(waiting(), 0)).not.toContainEqual({ reason: "behind" });
  }
  while (finishOne()) match();
  expect(waiting().map(({ id }) => id)).toEqual([]);
});
