// Keeps `--save` from replacing a file that the command reads and that it cannot write back.
import { FleetfitError } from "../../sdk/model/errors.js";
import type { FleetFlags, PolicyFlags, SaveFlags, WorkloadFlags } from "../flags.js";
import { isSameFile } from "../input/files.js";

export function overwriteError(file: string, why: string): FleetfitError {
  return new FleetfitError("contradiction", `${why}, and --save would replace it; save to another file`, { file });
}

/** A file that is the fleet too may give workloads, because saving keeps them. */
export function checkSaveTarget(flags: FleetFlags & WorkloadFlags & PolicyFlags & SaveFlags): void {
  const { save, fleet, workloads, mix, prices, profiles } = flags;
  if (save === undefined) return;
  const isAmong = (paths: string | string[] = []): boolean => [paths].flat().some((path) => isSameFile(path, save));
  const others = { prices, profiles, ...(!isAmong(fleet) && { workloads, mix }) };
  const [flag] = Object.entries(others).find(([, paths]) => isAmong(paths)) ?? [];
  if (flag !== undefined) throw overwriteError(save, `it was given as --${flag}`);
}
