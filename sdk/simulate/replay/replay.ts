// Workloads arrive at their `start` and leave after their `duration`, through the queue of the live scheduler.
import { FleetHandle } from "../../handle/index.js";
import { Queue } from "../../scheduler/queue/queue.js";
import { asNew, type Experiment, type Steps, type Subject, settingsFor } from "../experiment.js";
import type { Findings } from "../results.js";
import type { Scenario } from "../study.js";
import { History } from "./history.js";
import { type Schedule, scheduleOf } from "./schedule.js";
import { type Visit, World } from "./world.js";

const MOMENTS_PER_STEP = 64;

function* run(subject: Subject, { times, order }: Schedule, scenario: Scenario): Steps<Findings["replay"]> {
  const { study, fleet: template, workloads } = subject;
  const { policy, seed } = scenario;
  const fleet = template.copy(settingsFor(subject, scenario));
  const handle = new FleetHandle(fleet);
  const queue = new Queue<Visit>(fleet, { policy, seed, preempt: study.preempt, provisions: true });
  const world = new World(queue, template, study.scaleInMs);
  const { rentals, waits } = world;
  const history = new History(template);

  let arrived = 0;
  const nextArrival = (): number => (arrived < order.length ? times[order[arrived]] : Number.POSITIVE_INFINITY);
  const live = (now: number): void => {
    history.advanceTo(now);
    world.advanceTo(now);
    while (nextArrival() <= now) world.arrive(asNew(workloads.at(order[arrived++]), template));
    world.match();
    handle.read((state) => {
      rentals.review(state, now);
      history.read(state, world.queued + world.booting, rentals.costPerHour);
    });
  };
  for (let now = 0, moment = 0; now < Number.POSITIVE_INFINITY; now = Math.min(nextArrival(), world.nextTime)) {
    if (moment++ % MOMENTS_PER_STEP === 0) yield arrived / (order.length + world.queued + 1);
    live(now);
  }
  world.close();

  const { utilization, cost } = history.totals();
  const summary = {
    durationMs: history.now,
    placed: waits.count,
    unplaced: world.queued + world.refused,
    waitMs: waits.percentiles(),
    utilization,
    preempted: world.preempted,
    provisioned: rentals.provisioned,
    leadMs: rentals.meanLeadMs,
    scaledIn: rentals.scaledIn,
    cost,
  };
  return { summary, curve: history.curve() };
}

export const replay: Experiment<"replay"> = (subject) => {
  const schedule = scheduleOf(subject.workloads.specs);
  return (scenario) => run(subject, schedule, scenario);
};
