// Names a task's cards to its process, and never one that this process was not given itself.
import type { Task } from "../executor.js";

const UUID = /^(?:GPU|MIG)-/;

/** Returns the devices that a variable lists, or undefined if it sets no limit. */
export function visibleDevices(variable: "CUDA_VISIBLE_DEVICES" | "NVIDIA_VISIBLE_DEVICES"): string[] | undefined {
  const value = process.env[variable];
  // Kubernetes' device plugin may set a path, and then mounts only the container's own cards.
  if (value === undefined || (variable === "NVIDIA_VISIBLE_DEVICES" && /^(?:\/|(?:.*=)?all$)/.test(value))) return;
  // The name of a CDI device has its kind in front, as in `nvidia.com/gpu=0`.
  const entries = value.split(",").map((entry) => entry.slice(entry.indexOf("=") + 1).trim());
  const end = entries.findIndex((entry) => !UUID.test(entry) && !/^\d+(?::\d+)?$/.test(entry));
  // Any other word, such as `none` or `-1`, ends the list.
  return end < 0 ? entries : entries.slice(0, end);
}

/** Tells whether an entry of those variables names a device. The start of a UUID is enough. */
export function namesDevice(entry: string, uuid: string): boolean {
  return UUID.test(entry) && uuid.startsWith(entry);
}

/** Returns the devices that this process was given, as CUDA should be told them, or undefined if it has them all. */
export function givenDevices(): string[] | undefined {
  const ofContainer = visibleDevices("NVIDIA_VISIBLE_DEVICES");
  // Inside a container, the cards are numbered from 0 again.
  const renumbered = ofContainer?.map((entry, position) => (UUID.test(entry) ? entry : String(position)));
  return renumbered?.length === 0 ? [] : (visibleDevices("CUDA_VISIBLE_DEVICES") ?? renumbered);
}

/** Returns what CUDA should call a card, or undefined if it is not given. Card N without a UUID is the Nth given. */
export function deviceOf(card: number, id: string | undefined, given?: readonly string[]): string | undefined {
  const uuid = id !== undefined && UUID.test(id) ? id : undefined;
  if (!given) return uuid ?? String(card);
  if (uuid && given.some((entry) => namesDevice(entry, uuid))) return uuid;
  // A number cannot be compared with a UUID, so there the position decides.
  const device = given.at(card);
  return uuid && UUID.test(device ?? "") ? undefined : device;
}

export function devicesOf({ gpus, gpuIds }: Pick<Task, "gpus" | "gpuIds">, given?: readonly string[]): string[] {
  return gpus.map((card, index) => {
    const device = deviceOf(card, gpuIds?.[index], given);
    if (device !== undefined) return device;
    const limit = `fleetfit was itself given ${given?.join(", ") || "no card"}`;
    throw new Error(
      `card ${gpuIds?.[index] ?? card} cannot be handed out, since ${limit}; list only those in the fleet`,
    );
  });
}
