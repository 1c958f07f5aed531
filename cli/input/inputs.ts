import type { FleetFlags, SaveFlags } from "../flags.js";
import { noteWarning } from "../output/answer.js";
import { checkSaveTarget } from "../output/overwrite.js";
import { isSameFile, nameOf, readText } from "./files.js";
import type { InputHost } from "./host.js";
import { InputSet, type InputSettings } from "./input-set.js";

const HOST: InputHost = {
  readText,
  nameOf,
  isSameFile,
  readCluster: async (context) => (await import("./kubectl.js")).readCluster(context),
};

/** The inputs of a command. By default, a warning is kept for the answer. */
export class Inputs extends InputSet {
  constructor(flags: FleetFlags & SaveFlags, { onWarning = noteWarning, ...settings }: Partial<InputSettings> = {}) {
    super(HOST, flags, { ...settings, onWarning });
    checkSaveTarget(flags);
  }
}
