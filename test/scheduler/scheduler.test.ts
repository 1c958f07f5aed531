import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { createScheduler } from "../../sdk/scheduler/index.js";
import { cores, settle, stage } from "./support.js";

const RAN = ["queued", "matched", "created", "started"];
const coded = (code) => expect.objectContaining({ code });

describe("a job", () => {
  test("waits for room, says why, and goes through every step once", async () => {
    const { scheduler, submit, running, steps, clock } = stage([cores("a", 4)]);
    submit(cores("first", 4));
    const { done } = submit(cores("second", 4));
    await clock.advance(5);
    const reasons = [{ reason: "insufficient-resource", resource: "cpu", nodes: 1 }];
    expect(scheduler.queue()).toMatchObject([
      { id: "second", replicas: 1, waiting: { reason: "no-capacity", reasons } },
    ]);
    expect(scheduler.status()).toMatchObject({ jobs: { waiting: 1, running: 1 }, utilization: { cpu: 1 } });
    await running.get("first").finish(0);
    await clock.advance(2);
    await running.get("second").finish(3);
    expect(steps("second")).toEqual([...RAN, "exited"]);
    expect(await done).toMatchObject({ state: "exited", exitCode: 3, submittedAt: 0, startedAt: 5, endedAt: 7 });
    expect(scheduler.job("second")).toEqual(await done);
    expect(scheduler.status().jobs).toEqual({ waiting: 0, running: 0, succeeded: 1, failed: 1, canceled: 0 });
  });

  test("that is cancelled holds its room until its run settles", async () => {
    const { scheduler, submit, running, steps } = stage([cores("a", 4)], { stubborn: true });
    for (const id of ["first", "second", "third"]) submit(cores(id, 4));
    await settle();
    expect(["first", "first", "second", "second"].map((id) => scheduler.cancel(id))).toEqual([true, true, true, false]);
    await settle();
    expect([running.get("first").signal.reason, steps("third")]).toEqual(["canceled", ["queued"]]);
    await running.get("first").finish(0);
    expect(["first", "second", "third"].map((id) => steps(id))).toEqual([
      [...RAN, "canceled"],
      ["queued", "canceled"],
      RAN,
    ]);
  });

  test.each(["x", "y"])("that may preempt takes the room of the cancelled %s, and stops no other", async (id) => {
    const { scheduler, submit, running, steps } = stage([cores("a", 4, { count: 2 })], {
      preempt: true,
      stubborn: true,
    });
    for (const each of ["x", "y"]) submit(cores(each, 4));
    await settle();
    scheduler.cancel(id);
    submit(cores("urgent", 4, { priority: 1 }));
    await settle();
    expect(steps("urgent")).toEqual(["queued", "matched"]);
    await running.get(id).finish(143);
    expect([steps(id).at(-1), steps("urgent")]).toEqual(["canceled", RAN]);
    expect([...running.values()].map(({ signal }) => signal.aborted)).toEqual([false, false]);
  });

  test("that can never fit says so", async () => {
    const { submit } = stage([cores("a", 4)]);
    expect(await submit(cores("vast", 5)).done).toMatchObject({
      state: "schedule-failed",
      error: expect.stringMatching(/never fit.*cpu on 1 node/),
    });
    expect((await submit(cores("astray", 1, { pools: ["x"] })).done).error).toMatch(/no pool "x"/);
  });

  test.each([
    ["throws at once", () => JSON.parse("{"), "schedule-failed"],
    ["rejects before it has started", () => Promise.reject("no image"), "schedule-failed"],
    ["rejects later", async (_, { started }) => started() ?? Promise.reject(new Error("gone")), "lost"],
    ["resolves to no exit code", async (_, { started }) => started() ?? null, "lost"],
  ])("whose run %s frees its room", async (_, run, state) => {
    const fleet = createFleet({ nodes: [cores("a", 1)] });
    const status = await createScheduler(fleet, { executor: { run } }).submit({ id: "job" }).done;
    expect([status.state, typeof status.error, fleet.running("job")]).toEqual([state, "string", undefined]);
  });

  test("never starts early, and is stopped at its limit, however far off those are", async () => {
    const pools = [{ name: "default", tiers: [{ name: "own", leadTime: "5m" }] }];
    const DAY = 86_400_000;
    const { submit, steps, clock } = stage({ nodes: [cores("a", 1)], pools });
    submit({ id: "job", start: "1970-02-10T00:00:00Z", duration: "30d" });
    await clock.advance(40 * DAY - 1);
    expect(steps("job")).toEqual(["queued", "matched"]);
    await clock.advance(30 * DAY);
    expect(steps("job")).toEqual(RAN);
    await clock.advance(1);
    expect([steps("job").at(-1), clock.timers.size]).toEqual(["timed-out", 0]);
  });

  test("is unharmed by a listener that throws or rejects", async () => {
    const warnings = [];
    const { scheduler, running } = stage([cores("a", 1)], { logger: { warn: (message) => warnings.push(message) } });
    const onEvent = ({ type }) => (type === "started" ? Promise.reject(new Error("later")) : JSON.parse("{"));
    const { done } = scheduler.submit({ id: "job" }, { onEvent });
    await settle();
    await running.get("job").finish(0);
    expect([(await done).exitCode, warnings.length]).toEqual([0, 5]);
  });

  test.each(RAN)("that a listener cancels at %s ends, though its run listens only after starting", async (step) => {
    const run = (_, { signal, started }) => {
      started();
      return new Promise((resolve) => signal.addEventListener("abort", () => resolve(143)));
    };
    const scheduler = createScheduler(createFleet({ nodes: [cores("a", 1)] }), { executor: { run } });
    scheduler.submit({ id: "job" }, { onEvent: ({ type }) => type === step && scheduler.cancel("job") });
    await settle();
    expect(scheduler.job("job").state).toBe("canceled");
  });

  test("has its id to itself only while it is live, and is remembered for a while", async () => {
    const running = [{ id: "resident", at: [{ node: "a" }] }];
    const { scheduler, submit } = stage({ nodes: [cores("a", 1)], running }, { history: 2 });
    submit({ id: "a" });
    for (const id of ["a", "resident"]) expect(() => submit({ id })).toThrow(coded("duplicate-id"));
    scheduler.cancel("a");
    for (const id of ["b", "b", "c"]) await submit({ id, replicas: 0 }).done;
    expect(["a", "b", "c"].map((id) => scheduler.job(id)?.state)).toEqual([undefined, "exited", "exited"]);
    await scheduler.stop();
    expect(() => submit({ id: "late" })).toThrow(coded("not-allowed"));
  });

  test("shows its nodes, also as a tree", async () => {
    const { scheduler, submit } = stage([
      cores("n", 1, { count: 2, labels: { zone: "z", rack: "r" } }),
      cores("bare", 1),
    ]);
    submit({ id: "job", replicas: 3 });
    await settle();
    expect(scheduler.map("job")).toEqual(["n-0", "n-1", "bare"]);
    const hosts = [{ level: "host", name: "n-0" }, { name: "n-1" }];
    expect(scheduler.topology("job")).toMatchObject([
      { name: "z", children: [{ name: "r", children: hosts }] },
      { nodes: ["bare"] },
    ]);
    expect(() => scheduler.map("nobody")).toThrow(coded("unknown-job"));
  });
});

describe("nodes", () => {
  test.each([1, 255, 256, 257, 600])("join a fleet of %i after a job has waited", async (count) => {
    const { scheduler, submit, places } = stage([cores("n", 1, { count, state: "cordoned" })]);
    submit({ id: "waits" });
    await settle();
    scheduler.addNodes([cores("new", 1), cores("large", 4, { state: "cordoned" })]);
    submit(cores("fits later", 4));
    await settle();
    expect([places(), scheduler.job("fits later").state]).toEqual([{ waits: "new" }, "queued"]);
  });

  test("lose their jobs in the order of their matching, whatever was read before", async () => {
    const { scheduler, fleet, submit, events } = stage([cores("a", 4)]);
    for (const id of ["z", "x", "y"]) submit({ id });
    await settle();
    fleet.plan(cores("what-if", 3, { priority: 1 }), { preempt: true });
    fleet.drain({ node: "a" });
    expect(scheduler.removeNode("a").map(({ workload }) => workload)).toEqual(["z", "x", "y"]);
    expect(events.filter(({ state }) => state === "lost").map(({ job }) => job)).toEqual(["z", "x", "y"]);
  });
});

describe("a gang", () => {
  test("is cancelled when a loss takes it below its minimum, but not when a replica succeeds", async () => {
    const { scheduler, submit, running } = stage([cores("n", 1, { count: 4 })]);
    const { done } = submit({ id: "gang", replicas: 4, gang: { min: 3 } });
    await settle();
    await running.get("gang").finish(0);
    expect(scheduler.removeNode("n-1")).toEqual([{ workload: "gang", replica: 1 }]);
    await settle();
    expect([...running.keys()]).toEqual(["gang 2", "gang 3"]);
    await running.get("gang 2").fail(new Error("gone"));
    expect((await done).tasks.map(({ state }) => state)).toEqual(["exited", "lost", "lost", "canceled"]);
    expect((await done).state).toBe("lost");
  });

  test("times out as one", async () => {
    const { submit, clock } = stage([cores("a", 2)]);
    const { done } = submit({ id: "gang", replicas: 2, gang: true, duration: 10 });
    await clock.advance(10);
    expect((await done).tasks.map(({ state }) => state)).toEqual(["timed-out", "timed-out"]);
  });

  test("that is preempted makes way only once it has stopped, and comes back whole", async () => {
    const { submit, running, steps } = stage([cores("n", 1, { count: 2 })], { preempt: true, stubborn: true });
    submit({ id: "gang", replicas: 2, gang: true });
    await settle();
    submit({ id: "urgent", priority: 1 });
    await settle();
    await running.get("gang 1").finish(143);
    expect([steps("urgent"), steps("gang", 1)]).toEqual([
      ["queued", "matched"],
      [...RAN, "preempted", "queued"],
    ]);
    await running.get("gang").finish(143);
    expect([...running.keys()]).toEqual(["urgent"]);
    await running.get("urgent").finish(0);
    expect([...running.keys()]).toEqual(["gang", "gang 1"]);
  });
});

describe("provisioning", () => {
  const pools = [
    { name: "p", tiers: [{ name: "t", candidateInstanceTypes: [{ instanceType: "m", resources: { cpu: 2 } }] }] },
  ];

  test("holds back every job on the new node until it is up", async () => {
    const boots = [];
    const { submit, places } = stage(
      { pools },
      { provision: (node) => new Promise((up) => boots.push({ ...node, up })) },
    );
    submit({ id: "one" });
    await settle();
    submit({ id: "two" });
    await settle();
    expect([boots, places()]).toMatchObject([[{ node: "p-t-0", instanceType: "m" }], {}]);
    expect(places()).toEqual({});
    boots[0].up();
    await settle();
    expect(places()).toEqual({ one: "p-t-0", two: "p-t-0" });
  });

  test("that fails takes the node out again, and a service tries ever more slowly", async () => {
    const times = [];
    const provision = async () => Promise.reject(new Error(`sold out ${times.push(clock.now())}`));
    const { submit, reconcile, fleet, clock } = stage({ pools }, { provision });
    expect(await submit({ id: "job" }).done).toMatchObject({
      state: "schedule-failed",
      error: expect.stringMatching(/sold out 1/),
    });
    reconcile({ id: "service" });
    await clock.advance(8 * 60_000);
    expect([times, fleet.nodes()]).toEqual([[0, 60_000, 180_000, 420_000], []]);
  });
});

describe("keys and commands", () => {
  test("a watch resolves when the version passes, the time is up, or the job ends", async () => {
    const { scheduler, submit, running, clock } = stage([cores("a", 1)]);
    submit({ id: "job" });
    const state = scheduler.watch("job", "state", { version: 2 });
    const first = scheduler.watch("job", "progress");
    const third = scheduler.watch("job", "progress", { version: 2, timeout: "1s" });
    const never = scheduler.watch("job", "__proto__");
    expect(await state).toEqual({ version: 3, value: "running" });
    for (const value of [0.1, 0.2]) running.get("job").setKey("progress", value);
    await clock.advance(1000);
    await running.get("job").finish(0);
    expect(await Promise.all([first, third, never])).toEqual([
      { version: 1, value: 0.1 },
      { version: 2, value: 0.2 },
      { version: 0, value: undefined },
    ]);
    await expect(scheduler.watch("nobody", "state")).rejects.toEqual(coded("unknown-job"));
  });

  test("a command reaches each running task that listens", async () => {
    const { scheduler, submit, running } = stage([cores("a", 2)]);
    submit({ id: "job", replicas: 3 });
    await settle();
    const heard = [];
    running.get("job 1").onCommand((...command) => heard.push(command));
    expect([scheduler.send("job", "rate", 5), heard]).toEqual([1, [["rate", 5]]]);
  });
});

describe("accounts", () => {
  const pools = ["lab", "live"].map((name) => ({ name, tiers: [{ name: "own" }] }));
  const document = {
    pools,
    nodes: ["live", "lab"].map((pool) => cores(pool, pool === "lab" ? 16 : 4, { pool, gpus: [{ count: 4 }] })),
  };
  const accounts = [
    { name: "research", users: ["ann", "bob"], pools: ["lab"], quota: { cpu: 4, gpu: 1 } },
    { name: "studio", users: ["cy"] },
  ];

  test.each([
    [{}, undefined, /options.user: only the users of an account/],
    [{}, "eve", /no account lists "eve"/],
    [{ account: "studio" }, "ann", /"ann" is not among the users of the account "studio"/],
    [{ pools: ["live"] }, "ann", /"research" may not use the pool "live"/],
    [{ replicas: 5, gang: true }, "ann", /needs 5 cpu at once, but the quota of the account "research" is 4/],
  ])("refuse %j from %s", (fields, user, rule) => {
    const { submit, scheduler } = stage(document, { accounts });
    expect(() => submit({ id: "job", ...fields }, user)).toThrow(rule);
    expect(scheduler.job("job")).toBeUndefined();
  });

  test("quota that comes free is kept for the job in front, until that starts or leaves", async () => {
    const { submit, scheduler, running, places } = stage(document, { accounts });
    for (const workload of [cores("first", 2), cores("large", 4), cores("idle", 2)]) submit(workload, "ann");
    for (const workload of [cores("next", 4), cores("small", 1)]) submit(workload, "bob");
    await settle();
    await running.get("first").finish(0);
    expect(Object.keys(places())).toEqual(["idle"]);
    scheduler.cancel("next");
    await running.get("idle").finish(0);
    expect(Object.keys(places())).toEqual(["large"]);
  });

  test.each([
    ["room that will come free", {}, []],
    ["a cordoned node", { require: { node: "off" } }, ["small"]],
  ])("quota stays kept only for a job that is sure of room: one that waits for %s", async (_, rule, passing) => {
    const nodes = [cores("on", 4), cores("off", 4, { state: "cordoned" })];
    const accounts = [
      { name: "capped", users: ["ann"], quota: { cpu: 4 } },
      { name: "free", users: ["cy"] },
    ];
    const { submit, running, places } = stage(nodes, { accounts });
    submit(cores("first", 3), "ann");
    submit(cores("other", 1), "cy");
    submit(cores("large", 4, rule), "ann");
    submit(cores("small", 2), "ann");
    await settle();
    await running.get("first").finish(0);
    expect(Object.keys(places())).toEqual(["other", ...passing]);
  });

  test("small jobs that take quota and room by turns do not starve a large one", async () => {
    const accounts = [
      { name: "capped", users: ["ann"], quota: { cpu: 4 } },
      { name: "free", users: ["cy"] },
    ];
    const { submit, running } = stage([cores("a", 4, { count: 2 })], { accounts });
    for (let n = 0; n < 60 && !running.has("large"); n++) {
      if (n === 8) submit(cores("large", 4), "ann");
      submit(cores(`small-${n}`, 1), n % 2 ? "cy" : "ann");
      await settle();
      if (n >= 8) await [...running.values()][0].finish(0);
    }
    expect(running.has("large")).toBe(true);
  });

  test("quota that was kept is offered again when another job comes to the front", async () => {
    const { submit, running, places } = stage(document, { accounts });
    for (const workload of [cores("first", 2), cores("large", 3), cores("idle", 2)]) submit(workload, "ann");
    submit(cores("small", 1), "bob");
    await settle();
    await running.get("first").finish(0);
    submit(cores("urgent", 4, { priority: 1 }), "ann");
    await settle();
    expect(Object.keys(places())).toEqual(["idle", "small"]);
  });

  test("no quota is kept for a job that has left, or that services leave too little for", async () => {
    const { submit, scheduler, running, places } = stage(document, { accounts });
    scheduler.reconcile([cores("service", 1)], { user: "ann" });
    for (const workload of [cores("first", 1), cores("hopeless", 4), cores("large", 3), cores("idle", 2)])
      submit(workload, "ann");
    submit(cores("small", 1), "bob");
    await settle();
    await running.get("first").finish(0);
    expect(Object.keys(places())).toEqual(["service", "idle"]);
    scheduler.cancel("large");
    await settle();
    expect(Object.keys(places())).toEqual(["service", "idle", "small"]);
  });

  test.each(["job", "service"])("a per-node %s that is beyond its quota holds up nobody", async (kind) => {
    const accounts = [{ name: "team", users: ["ann"], quota: { cpu: 12 } }];
    const { submit, scheduler, running, places } = stage([cores("n", 8, { count: 2 })], { accounts });
    const everywhere = cores("everywhere", 8, { replicas: "all" });
    submit(cores("first", 8), "ann");
    if (kind === "job") submit(everywhere, "ann");
    else scheduler.reconcile(everywhere, { user: "ann" });
    submit(cores("ordinary", 8), "ann");
    await settle();
    expect(scheduler.job("everywhere").waiting).toEqual({ reason: "quota" });
    await running.get("first").finish(0);
    expect(Object.keys(places())).toEqual(["ordinary"]);
    await running.get("ordinary").finish(0);
    expect(scheduler.job("everywhere").waiting).toEqual({ reason: "quota" });
    scheduler.removeNode("n-1");
    await settle();
    expect(places()).toEqual({ everywhere: "n-0" });
  });

  test("quota is kept for all the replicas of a per-node job", async () => {
    const accounts = [{ name: "team", users: ["ann"], quota: { cpu: 3 } }];
    const { submit, running, places } = stage([cores("n", 8, { count: 3 })], { accounts });
    for (const id of ["x", "y"]) submit({ id }, "ann");
    submit({ id: "everywhere", replicas: "all" }, "ann");
    await settle();
    await running.get("x").finish(0);
    submit({ id: "later" }, "ann");
    await running.get("y").finish(0);
    expect(Object.keys(places())).toEqual(["everywhere", "everywhere 1", "everywhere 2"]);
  });

  test("a quota holds across jobs and users, and holds up no other account", async () => {
    const { submit, scheduler, running, places } = stage(document, { accounts });
    submit({ id: "halves", replicas: 3, gpu: { share: 0.5 } }, "ann");
    submit(cores("large", 3), "bob");
    submit(cores("other", 3, { pools: ["live"] }), "cy");
    await settle();
    expect(places()).toEqual({ halves: "lab", "halves 1": "lab", other: "live" });
    expect(scheduler.queue().map(({ waiting }) => waiting.reason)).toEqual(["quota", "quota"]);
    expect(scheduler.status().accounts[0]).toEqual({ name: "research", used: { cpu: 2, gpu: 1 } });
    for (const name of ["halves", "halves 1"]) await running.get(name).finish(0);
    expect(Object.keys(places())).toEqual(["other", "halves 2", "large"]);
  });
});

describe("a trial", () => {
  const rule = (node) => ({ name: node, require: { node } });
  const profiles = [{ type: "ask", rules: [rule("slow")], challenger: { rules: [rule("fast")], share: 0.5 } }];

  async function tryOut(jobs, latencyOn) {
    const run = async ({ node }, { report }) => report({ latency: latencyOn[node] }) ?? 0;
    const scheduler = createScheduler(createFleet({ nodes: [cores("slow", 9), cores("fast", 9)] }), {
      executor: { run },
      profiles,
    });
    const intent = { type: "ask", latency: "20ms" };
    await Promise.all(
      Array.from({ length: jobs }, (_, index) => scheduler.submit({ id: `job-${index}`, intent }).done),
    );
    return { ...scheduler.status().trials[0], outcomes: scheduler.outcomes() };
  }

  test("counts each arm, and has a verdict only once the evidence is enough", async () => {
    const { incumbent, challenger, verdict, outcomes } = await tryOut(40, { slow: 21, fast: 20 });
    expect([incumbent.met, challenger.met, incumbent.jobs + challenger.jobs, verdict]).toEqual([
      0,
      challenger.jobs,
      40,
      "ahead",
    ]);
    // With no success, Wilson's upper bound is z² / (n + z²).
    expect(incumbent.interval[1]).toBeCloseTo(3.8415 / (incumbent.jobs + 3.8415), 4);
    expect(outcomes).toContainEqual(
      expect.objectContaining({ arm: "challenger", rule: "fast", latency: 20, met: true }),
    );
    expect((await tryOut(3, { slow: 21, fast: 20 })).verdict).toBe("undecided");
    expect((await tryOut(40, { slow: 1, fast: 99 })).verdict).toBe("behind");
    expect((await tryOut(40, { slow: 1 })).challenger.jobs).toBe(0);
  });

  test("a deadline counts the wait too", async () => {
    const { submit, running, clock } = stage([cores("a", 1)]);
    const jobs = ["first", "second"].map((id) => submit({ id, intent: { type: "batch", deadline: "15s" } }).done);
    for (const id of ["first", "second"]) await clock.advance(10_000).then(() => running.get(id).finish(0));
    expect(await Promise.all(jobs)).toMatchObject([
      { outcome: { met: true } },
      { outcome: { met: false, turnaround: 20_000 } },
    ]);
  });
});
