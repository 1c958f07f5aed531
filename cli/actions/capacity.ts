import type { FleetFlags, OutputFlags, PolicyFlags, WorkloadFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { printAnswer } from "../output/answer.js";
import { capacityReport } from "../views/capacity.js";

export async function capacity(flags: FleetFlags & WorkloadFlags & PolicyFlags & OutputFlags): Promise<number> {
  const inputs = new Inputs(flags, { disruptsRunning: false });
  const workloads = await inputs.workloads(flags);
  const fleet = await inputs.fleet(flags, () => ({ policy: flags.policy }));
  const answer = inputs.locating(() => fleet.capacity(workloads));
  return printAnswer(
    { result: answer, report: () => capacityReport(answer, workloads), fits: answer.copies > 0 },
    flags,
  );
}
