import { lstatSync, readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { compact } from "../../sdk/formats/compact.js";
import type { Contents } from "../../sdk/formats/format.js";
import { writeContents } from "../../sdk/formats/write.js";
import { FleetfitError } from "../../sdk/model/errors.js";
import { fileError } from "../file-error.js";
import { jsonText } from "./json.js";

/** Follows a chain of symbolic links to its end, even if no file is there yet. */
function targetOf(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}

// The package write-file-atomic takes a short write for a whole one, so on a full disk it would keep a cut file.
async function replace(path: string, text: string, old: Stats | undefined): Promise<void> {
  const draft = join(dirname(path), `.fleetfit-${crypto.randomUUID()}.tmp`);
  const file = await open(draft, "wx", old?.mode);
  try {
    await file.writeFile(text);
    if (old) {
      // Only root may give a file away; for anyone else it becomes their own, as with any editor.
      await file.chown(old.uid, old.gid).catch(() => {});
      await file.chmod(old.mode);
    }
    await file.sync();
    await file.close();
    await rename(draft, path);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

/** Replaces a file whole or not at all, and keeps its mode and the symbolic links to it. */
export async function writeAtomically(path: string, text: string): Promise<void> {
  try {
    const old = statSync(path, { throwIfNoEntry: false });
    // A pipe or a device is written to, never replaced.
    await (old && !old.isFile() ? writeFile(path, text) : replace(targetOf(path), text, old));
  } catch (error) {
    throw fileError(error, "write", path);
  }
}

export function isNamedAsJson(path: string): boolean {
  return /\.json$/i.test(path);
}

/** Saves a fleet and its workloads in fleetfit's own format. */
export async function saveContents(path: string, contents: Contents): Promise<void> {
  if (/\.[ct]sv$/i.test(path)) {
    throw new FleetfitError("unknown-format", "a table cannot hold what is running; save to .yaml or .json", {
      file: path,
    });
  }
  const { fleet, workloads, unchecked } = contents;
  await writeAtomically(
    path,
    isNamedAsJson(path) ? jsonText({ ...fleet, workloads, ...compact({ unchecked }) }) : writeContents(contents, {}),
  );
}
