// Workloads arrive at their `start` and leave after their `duration`, through the queue of the live scheduler.
import { FleetHandle } from "../../handle/index.js";
import { Queue } from "../../scheduler/queue/queue.js";
import { asNew, type Experiment, type RunInputs, type Stepwise, settingsFor } from "../experiment.js";
import type { RunResults } from "../results.js";
import type { Scenario } from "../sweep.js";
import { ReplayDriver, type ReplayJob } from "./driver.js";
import { type Schedule, scheduleOf } from "./schedule.js";
import { TimeSeries } from "./time-series.js";

const MOMENTS_PER_STEP = 64;

function* run(
  inputs: RunInputs,
  { times, order, beginsAt }: Schedule,
  scenario: Scenario,
): Stepwise<RunResults["replay"]> {
  const { config, fleet: template, workloads } = inputs;
  const { policy, seed } = scenario;
  const fleet = template.copy(settingsFor(inputs, scenario));
  const handle = new FleetHandle(fleet);
  const queue = new Queue<ReplayJob>(fleet, { policy, seed, preempt: config.preempt, provisions: true });
  const driver = new ReplayDriver(queue, template, config.scaleInMs);
  const { elasticNodes, waits } = driver;
  const series = new TimeSeries(template);

  let arrived = 0;
  const nextArrival = (): number => (arrived < order.length ? times[order[arrived]] : Number.POSITIVE_INFINITY);
  const advance = (now: number): void => {
    series.advanceTo(now);
    driver.advanceTo(now);
    while (nextArrival() <= now) driver.arrive(asNew(workloads.at(order[arrived++]), template));
    driver.match();
    handle.read((state) => {
      elasticNodes.review(state, now);
      series.sample(state, driver.queued + driver.booting, elasticNodes.costPerHour);
    });
  };
  for (let now = 0, moment = 0; now < Number.POSITIVE_INFINITY; now = Math.min(nextArrival(), driver.nextTime)) {
    if (moment % MOMENTS_PER_STEP === 0) yield arrived / (order.length + driver.queued + 1);
    moment++;
    advance(now);
  }
  driver.close();

  const { utilization, cost, peakWaiting } = series.totals();
  const summary = {
    durationMs: series.now,
    placed: waits.count,
    unplaced: driver.queued + driver.refused,
    waitMs: waits.percentiles(),
    utilization,
    preempted: driver.preempted,
    provisioned: elasticNodes.provisioned,
    leadMs: elasticNodes.meanLeadMs,
    scaledIn: elasticNodes.scaledIn,
    cost,
    peakWaiting,
    ...(beginsAt !== undefined && { beginsAt }),
  };
  return { summary, curve: series.curve() };
}

export const replay: Experiment<"replay"> = (inputs) => {
  const schedule = scheduleOf(inputs.workloads.specs);
  return (scenario) => run(inputs, schedule, scenario);
};
