// Words for the devices that a task has.
import type { DeviceFields, MigInstance } from "../../sdk/model/results.js";

/** Writes ascending card numbers as `0,1`, or as `0-7` for an unbroken run. */
export function describeCards(gpus: readonly number[]): string {
  const isRun = gpus.length > 2 && gpus.every((card, index) => card === gpus[0] + index);
  return isRun ? `${gpus[0]}-${gpus.at(-1)}` : gpus.join(",");
}

export function describeInstance({ profile, start }: MigInstance): string {
  return `${profile} at ${start}`;
}

/** Writes a node with the task's devices on it, such as `box, card 3, 1g.10gb at 6`. */
export function describeDevices(node: string, { gpus = [], mig, numa }: Partial<DeviceFields>): string {
  const parts = [node];
  if (numa !== undefined) parts.push(`NUMA domain ${numa}`);
  if (gpus.length > 0) parts.push(`${gpus.length > 1 ? "cards" : "card"} ${describeCards(gpus)}`);
  if (mig) parts.push(describeInstance(mig));
  return parts.join(", ");
}
