import { accessSync, constants, mkdirSync } from "node:fs";
import { createFleet, type Fleet } from "../../sdk/index.js";
import { defineAll } from "../../sdk/model/define.js";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import { SHIPPED } from "../../sdk/model/intent/profiles.js";
import { isRunnable } from "../../sdk/model/process-fields.js";
import type { FleetDocument, Hardware, PolicyName, Workload } from "../../sdk/model/types.js";
import { isSuccess } from "../../sdk/scheduler/exit.js";
import { createScheduler } from "../../sdk/scheduler/live-scheduler.js";
import { createLocalExecutor } from "../../sdk/scheduler/local/local-executor.js";
import { killAllTrees } from "../../sdk/scheduler/local/process-tree.js";
import type { JobStatus } from "../../sdk/scheduler/results.js";
import type { Scheduler } from "../../sdk/scheduler/scheduler.js";
import { EXIT } from "../exit.js";
import { fileError } from "../file-error.js";
import type { FleetFlags, OutputFlags, WorkloadFlags } from "../flags.js";
import { readText } from "../input/files.js";
import { Inputs } from "../input/inputs.js";
import { readProfiles } from "../input/profiles.js";
import { interruptibly } from "../interrupt.js";
import { thisMachine } from "../machine/this-machine.js";
import { withGivenCards } from "../machine/withheld-cards.js";
import { print, printWarning } from "../output/streams.js";
import { createDisplay } from "../run/display.js";
import { runSummary } from "../run/summary.js";
import { describeWait } from "../run/wording.js";

interface Flags extends FleetFlags, WorkloadFlags, OutputFlags {
  output: string;
  policy?: PolicyName;
  preempt?: boolean;
  grace?: number;
}

function localFleet(hardware: Hardware): FleetDocument {
  return {
    nodes: [{ id: "local", ...hardware }],
    pools: [{ name: "default", tiers: [{ name: "default", kind: "local-servers" }] }],
  };
}

function withinLimits(document: FleetDocument, devices: readonly string[] | undefined): FleetDocument {
  const nodes = document.nodes?.map((node) => withGivenCards(node, devices)) ?? [];
  if (nodes.some((node, index) => node !== document.nodes?.[index])) {
    printWarning({ message: "the fleet lists cards that this process was not given; they count as cordoned" });
  }
  return { ...document, nodes };
}

function checkRunnable(workload: Workload, index: number, fleet: Fleet): void {
  const { id } = workload;
  const segments = ["workloads", index];
  if (!isRunnable(workload)) {
    const problem = `${show(id)} has no command; add one, such as [python, train.py]`;
    throw new FleetfitError("missing-key", problem, { segments: [...segments, "command"] });
  }
  if (!fleet.running(id)) return;
  const problem = `${show(id)} is listed as running in the fleet; give this job another id`;
  throw new FleetfitError("contradiction", problem, { segments: [...segments, "id"] });
}

function prepareFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw fileError(error, "write", folder);
  }
}

/** With no child and no timer left, nothing will ever change for the jobs that still wait. */
function giveUp(scheduler: Scheduler): void {
  for (const { id, waiting } of scheduler.queue())
    printWarning({ message: `${id} ${describeWait(waiting, Date.now())}, and nothing is left that could change that` });
  scheduler.stop();
}

async function runAll(
  scheduler: Scheduler,
  workloads: readonly Workload[],
  json: boolean,
  signal: AbortSignal,
): Promise<JobStatus[]> {
  const display = createDisplay(scheduler, json);
  const onIdle = (): void => giveUp(scheduler);
  signal.addEventListener("abort", () => scheduler.stop());
  process.once("beforeExit", onIdle);
  // Ctrl-\ is for when the user will not wait, also after Ctrl-C.
  process.on("SIGQUIT", killAllTrees);
  try {
    const options = { onEvent: display.onEvent.bind(display) };
    return await Promise.all(workloads.map((workload) => scheduler.submit(workload, options).done));
  } finally {
    process.off("beforeExit", onIdle);
    await scheduler.stop();
    process.off("SIGQUIT", killAllTrees);
    display.close();
  }
}

export async function run(flags: Flags): Promise<number> {
  const { output, grace, preempt, policy, json = false } = flags;
  const inputs = new Inputs(flags, { onWarning: printWarning });
  const workloads = await inputs.workloads(flags);
  const profiles = await readProfiles(flags.profiles, readText);
  // With a file, the machine only says which cards may be handed out.
  const { hardware, devices } = await thisMachine((message) => flags.fleet || printWarning({ message }));
  const document = flags.fleet ? withinLimits(await inputs.document(flags), devices) : localFleet(hardware);
  const fleet = inputs.locating(() => createFleet(document, { policy, profiles, onWarning: printWarning }));
  // Bad input starts nothing.
  inputs.locating(() => {
    defineAll(workloads, SHIPPED.with(profiles));
    for (const [index, workload] of workloads.entries()) checkRunnable(workload, index, fleet);
  });
  prepareFolder(output);
  const nodeCount = fleet.nodes().length;
  if (nodeCount > 1) {
    const advice = "to use other machines, start fleetfit server, and fleetfit agent on each";
    printWarning({ message: `the fleet has ${nodeCount} nodes, but every task runs on this machine; ${advice}` });
  }
  const scheduler = createScheduler(fleet, { executor: createLocalExecutor({ output, grace, devices }), preempt });
  return interruptibly(async (signal) => {
    const jobs = await runAll(scheduler, workloads, json, signal);
    if (!json) await print(runSummary(jobs, flags));
    signal.throwIfAborted();
    return jobs.every(isSuccess) ? EXIT.done : EXIT.unplaced;
  });
}
