import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { define } from "../../sdk/model/define.js";
import { compareKeys, PriorityQueue } from "../../sdk/scheduler/queue/priority-queue.js";
import { Queue } from "../../sdk/scheduler/queue/queue.js";

const cores = (id, cpu, more = {}) => ({ id, resources: { cpu }, ...more });

function drive(document, options = {}) {
  const fleet = createFleet(Array.isArray(document) ? { nodes: document } : document);
  const queue = new Queue(fleet, options);
  const jobs = new Map();
  const describeDecision = (decision) => {
    if (decision.kind === "provision") return `provision ${decision.provision.node}`;
    const { id } = decision.job.definition;
    if (decision.kind === "match") return `${id} on ${decision.placements.map(({ node }) => node)}`;
    return `${decision.kind} ${id}`;
  };
  return {
    fleet,
    queue,
    jobs,
    submit(...workloads) {
      for (const workload of workloads) jobs.set(workload.id, queue.submit(define(workload), undefined, 0));
    },
    match: (now = 0) => queue.match(now).map(describeDecision),
    finish: (id, replica = 0) => queue.finish(jobs.get(id), replica),
    why: (id, now = 0) => queue.explain([jobs.get(id)], now)[0],
  };
}

describe("order", () => {
  test("is priority, then arrival, across jobs that ask for different things", () => {
    const { submit, match, finish } = drive([cores("a", 4)]);
    submit(cores("first", 3), cores("second", 4), cores("third", 3), cores("urgent", 4, { priority: 1 }));
    for (const id of ["urgent", "first", "second", "third"]) {
      expect(match()).toEqual([`${id} on a`]);
      finish(id);
    }
  });

  test("replicas start as they fit, and a gang only whole", () => {
    const { submit, match, finish, why } = drive([cores("a", 3)]);
    submit(cores("many", 2, { replicas: 2 }), cores("gang", 1, { replicas: 3, gang: true }));
    expect(match()).toEqual(["many on a"]);
    expect(why("gang").reasons.map(({ reason }) => reason)).toEqual(["insufficient-resource", "gang-incomplete"]);
    finish("many", 0);
    expect(match()).toEqual(["many on a"]);
    finish("many", 1);
    expect(match()).toEqual(["gang on a,a,a"]);
  });

  test("a task that names no cores takes one", () => {
    const { submit, match, fleet } = drive([cores("a", 4)]);
    submit({ id: "bare" }, cores("free", 0), {
      id: "pair",
      tasks: [{ name: "x" }, { name: "y", resources: { cpu: 0.5 } }],
    });
    match();
    expect(fleet.nodes()[0].free.cpu).toBe(1.5);
  });

  test("a job that something running keeps away does not hold up its like", () => {
    const { submit, match, finish } = drive([cores("a", 4)]);
    submit(cores("shy", 1, { apart: [{ workloads: { workload: "loud" } }] }), cores("loud", 1), cores("quiet", 1));
    expect(match()).toEqual(["shy on a", "quiet on a"]);
    finish("shy");
    expect(match()).toEqual(["loud on a"]);
  });

  test("a follower starts when its partner does", () => {
    const { submit, match } = drive([cores("a", 4)]);
    submit(cores("follower", 1, { with: [{ workloads: { workload: "partner" } }] }));
    expect(match()).toEqual([]);
    submit(cores("partner", 1));
    expect(match()).toEqual(["partner on a", "follower on a"]);
  });
});

describe("backfill", () => {
  test("idle room is anyone's, but what comes free is kept for the job in front", () => {
    const { submit, match, finish, why, fleet } = drive([cores("a", 4)]);
    submit(cores("old", 2), cores("large", 4), cores("small", 2), cores("later", 2));
    expect(match()).toEqual(["old on a", "small on a"]);
    finish("old");
    expect(match()).toEqual([]);
    expect(why("later")).toEqual({ reason: "behind", job: "large" });
    expect(fleet.nodes()[0].free.cpu).toBe(2);
    finish("small");
    expect(match()).toEqual(["large on a"]);
  });

  test("a reservation takes only what the job needs, and goes with the job", () => {
    const { submit, match, finish, queue, jobs } = drive([cores("a", 4, { gpus: [{}] })]);
    submit({ id: "card", gpu: {} }, { id: "next", gpu: {} }, cores("x", 3), cores("y", 2), cores("z", 1));
    match();
    finish("x");
    expect(match()).toEqual(["y on a"]);
    queue.cancel(jobs.get("next"));
    expect(match()).toEqual(["z on a"]);
  });

  test("a reservation is given up when the job's partner has gone", () => {
    const { submit, match, finish, queue, jobs } = drive([cores("a", 4)]);
    jobs.set("partner", queue.submit(define(cores("partner", 1)), undefined, 0, { isService: true }));
    submit(cores("old", 1), cores("other", 2));
    submit(cores("follower", 3, { with: [{ workloads: { workload: "partner" } }] }), cores("later", 2));
    match();
    finish("other");
    expect(match()).toEqual([]);
    finish("partner");
    expect(match()).toEqual(["later on a"]);
  });

  test("a reservation is given up when a service takes its room", () => {
    const { submit, match, finish, queue } = drive([cores("a", 4)]);
    submit(cores("old", 1), cores("other", 3), cores("large", 4), cores("later", 1));
    match();
    finish("other");
    expect(match()).toEqual([]);
    queue.submit(define(cores("service", 1, { priority: 1 })), undefined, 0, { isService: true });
    expect(match()).toEqual(["service on a", "later on a"]);
  });

  test.each([
    ["a large job", cores("large", 8), []],
    ["a gang", cores("large", 6, { replicas: 3, gang: true }), []],
    ["a large job, where some jobs never end", cores("large", 8), [0, 8, 16]],
  ])("an endless stream of small jobs does not starve %s", (_, large, endless) => {
    const { submit, match, finish } = drive([cores("n", 8, { count: 4 })]);
    for (let index = 0; index < 32; index++) submit(cores(`s${index}`, 1));
    const running = match().filter((_, index) => !endless.includes(index));
    submit(large);
    let ended = 0;
    for (; !running.some((line) => line.startsWith("large")) && ended < 1000; ended++) {
      submit(cores(`t${ended}`, 1));
      finish(running.splice((ended * 7) % Math.min(running.length, 10), 1)[0].split(" ")[0]);
      running.push(...match());
    }
    expect(ended).toBeLessThan(150);
  });
});

describe("time", () => {
  const racked = (id, rack) => cores(id, 1, { labels: { rack } });
  const near = (id, hard = false) => cores(id, 1, { locality: [{ places: [{ level: "host", name: "data" }], hard }] });

  test("a job waits for its host, then its rack, then takes anything; a hard one keeps waiting", () => {
    const { submit, match, why, queue } = drive([
      racked("far", "r2"),
      racked("data", "r1"),
      racked("near", "r1"),
      racked("idle", "r3"),
    ]);
    submit(near("a"), near("b"), near("c"), near("hard", true));
    expect(match()).toEqual(["a on data"]);
    expect([queue.wakeAt, why("b")]).toEqual([1000, { reason: "locality", until: 1000 }]);
    expect([match(999), match(1000), match(2000)]).toEqual([[], ["b on near"], ["c on far"]]);
    expect([queue.wakeAt, why("hard").reason]).toEqual([Infinity, "no-capacity"]);
  });

  test("a job with a start holds no room beforehand in a fleet that lists no pools", () => {
    const { submit, match, why } = drive([cores("a", 4)]);
    submit(cores("later", 4, { start: "1m" }), cores("now", 4));
    expect([match(), why("later")]).toEqual([["now on a"], { reason: "start", until: 60_000 }]);
  });

  test("a job with a start is placed ahead by the longest lead time", () => {
    const type = { instanceType: "m", resources: { cpu: 2 } };
    const tiers = [
      { name: "own", kind: "local-servers" },
      { name: "cloud", leadTime: "2m", candidateInstanceTypes: [type] },
    ];
    const { submit, match, why, jobs } = drive({ pools: [{ name: "p", tiers }] }, { provisions: true });
    submit(cores("show", 2, { pools: ["p"], start: "10m" }));
    expect([match(479_999), why("show")]).toEqual([[], { reason: "start", until: 480_000 }]);
    expect(match(480_000)).toEqual(["provision p-cloud-0", "show on p-cloud-0"]);
    expect(jobs.get("show").startAt).toBe(600_000);
  });
});

describe("what can never fit", () => {
  test("is told from what only waits for a node to be free or ready", () => {
    const { submit, match, queue } = drive([cores("a", 4, { state: "cordoned" }), cores("b", 2)]);
    submit(cores("vast", 5), cores("vast too", 5), cores("gang", 2, { replicas: 4, gang: true }), cores("patient", 4));
    expect(match()).toEqual(["never-fits vast", "never-fits vast too", "never-fits gang"]);
    queue.addNodes(cores("c", 8, { state: "cordoned" }));
    submit(cores("large", 8));
    expect(match()).toEqual([]);
    queue.updateNode("a", { state: "ready" });
    queue.removeNode("c");
    expect(match()).toEqual(["patient on a", "never-fits large"]);
  });

  test("counts instance types only if it may provision, also of a tier at its limit", () => {
    const candidateInstanceTypes = [2, 8].map((cpu) => ({
      instanceType: `c${cpu}`,
      resources: { cpu },
      costPerHour: cpu,
    }));
    const document = { pools: [{ name: "p", tiers: [{ name: "t", maxNodes: 1, candidateInstanceTypes }] }] };
    const [fixed, elastic] = [drive(document), drive(document, { provisions: true })];
    for (const { submit } of [fixed, elastic]) submit(cores("small", 2), cores("large", 8));
    expect(fixed.match()).toEqual(["never-fits small", "never-fits large"]);
    expect(elastic.match()).toEqual(["provision p-t-0", "small on p-t-0"]);
    elastic.finish("small");
    elastic.queue.removeNode("p-t-0");
    expect(elastic.match()).toEqual(["provision p-t-0", "large on p-t-0"]);
  });
});

test("a preempted job is queued again at its old turn, and what ran before the queue is left alone", () => {
  const running = [{ ...cores("resident", 2), priority: -5, at: [{ node: "b" }] }];
  const { submit, match, finish, queue, jobs } = drive(
    { nodes: [cores("a", 2), cores("b", 2)], running },
    { preempt: true },
  );
  submit(cores("low", 2), cores("later", 2));
  match();
  submit(cores("high", 2, { priority: 1 }));
  expect(match()).toEqual(["preempt low", "high on a"]);
  finish("low");
  queue.requeue(jobs.get("low"), [0], 0);
  finish("high");
  expect(match()).toEqual(["low on a"]);
});

test("the priority queue finds the items whose conditions are met, as a plain search does", () => {
  const levelsFrom = (least) => {
    const level = fc.integer({ min: least, max: 4 });
    return fc.record({ event: level, cpu: level, memory: level, gpu: level, cannotReserve: level });
  };
  const item = fc.record({ priority: fc.nat(2), condition: levelsFrom(0), stays: fc.boolean() });
  const property = fc.property(fc.array(item, { maxLength: 100, size: "max" }), levelsFrom(2), (specs, levels) => {
    const queue = new PriorityQueue();
    const added = specs.map((spec, arrival) => queue.add(spec, { priority: spec.priority, arrival }, spec.condition));
    for (const each of added) if (!each.value.stays) queue.delete(each);
    const found = [];
    for (let each = queue.first(levels); each; each = queue.first(levels, each)) found.push(each.arrival);
    const isMet = ({ condition }) => Object.keys(levels).every((field) => condition[field] <= levels[field]);
    const expected = added.filter((each) => each.value.stays && isMet(each.value)).sort(compareKeys);
    expect(found).toEqual(expected.map(({ arrival }) => arrival));
  });
  fc.assert(property, { seed: 7 });
});
