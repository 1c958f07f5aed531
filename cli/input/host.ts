import type { TextFile } from "./files.js";
import type { readCluster } from "./kubectl.js";

/** A host is where inputs come from: this machine for the command, and the editor for the playground. */
export interface InputHost {
  readText(path: string): Promise<TextFile>;
  /** Messages call the file by this name. */
  nameOf(path: string): string;
  isSameFile(a: string, b: string): boolean;
  readCluster?: typeof readCluster;
}
