// Serves what is in a task's folder, and nothing outside it by any path or link.
import { constants, type Stats } from "node:fs";
import { type FileHandle, open, opendir, readlink, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { show } from "../../sdk/model/errors.js";
import { HAS_TABLE } from "../../sdk/scheduler/local/process-table.js";
import { ServiceError } from "../protocol/errors.js";
import { MAX_CHUNK_BYTES } from "../protocol/messages.js";

export interface OpenFile {
  handle: FileHandle;
  stats: Stats;
  /** On Linux, this path leads to what was opened, whatever has been renamed since. */
  path: string;
}

function checkInside(root: string, real: string, path: string): void {
  if (real === root || real.startsWith(root + sep)) return;
  // The answer is the same as for a missing file, so that it tells nothing of what is outside.
  throw notFound(path);
}

function notFound(path: string): ServiceError {
  return new ServiceError("not-found", `there is no ${show(path)} in the task's folder`);
}

function checkKind(stats: Stats, path: string): void {
  if (stats.isDirectory() || (stats.isFile() && stats.nlink <= 1)) return;
  const problem = stats.isFile() ? "is a hard link, which may lead outside the task's folder" : "is not a plain file";
  throw new ServiceError("not-allowed", `${show(path)} ${problem}`);
}

/** Returns where a path leads. `root` must have no links in it, so one that was swapped for a link holds nothing. */
export async function resolveInside(root: string, path: string): Promise<string> {
  const real = await realpath(join(root, path)).catch(() => "");
  checkInside(root, real, path);
  checkKind(await stat(real), path);
  return real;
}

/** The task may change its links between the check and the opening, so what was opened is checked again. */
export async function openInside(root: string, path: string): Promise<OpenFile> {
  let handle: FileHandle | undefined;
  try {
    const real = await resolveInside(root, path);
    handle = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = await handle.stat();
    checkKind(stats, path);
    const pinned = HAS_TABLE ? `/proc/self/fd/${handle.fd}` : real;
    const opened = await (HAS_TABLE ? readlink(pinned) : realpath(real));
    checkInside(root, opened, path);
    if (!HAS_TABLE && (await stat(opened)).ino !== stats.ino) throw notFound(path);
    return { handle, stats, path: pinned };
  } catch (error) {
    await handle?.close();
    if (error instanceof ServiceError) throw error;
    const isDenied = (error as NodeJS.ErrnoException).code === "EACCES";
    throw isDenied ? new ServiceError("not-allowed", `the agent may not read ${show(path)}`) : notFound(path);
  }
}

/** Yields a file's bytes from `start` to `end`, or to its own end if that comes first. */
export async function* bytesOf(handle: FileHandle, start: number, end: number): AsyncGenerator<Uint8Array> {
  for (let position = start; position < end; ) {
    const buffer = Buffer.allocUnsafe(Math.min(MAX_CHUNK_BYTES, end - position));
    const { bytesRead } = await handle.read({ buffer, position });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/** Lists folders, with a slash after each, plain files, and the links that lead to a file inside. */
async function* listingOf(root: string, folder: string, pinned: string): AsyncGenerator<Uint8Array> {
  const leadsToFile = (name: string): Promise<boolean> =>
    resolveInside(root, join(folder, name))
      .then(async (real) => (await stat(real)).isFile())
      .catch(() => false);
  let lines = "";
  for await (const entry of await opendir(pinned)) {
    if (entry.name.includes("\n")) continue;
    if (entry.isDirectory()) lines += `${entry.name}/\n`;
    else if (entry.isFile() || (await leadsToFile(entry.name))) lines += `${entry.name}\n`;
    if (lines.length < MAX_CHUNK_BYTES) continue;
    yield Buffer.from(lines);
    lines = "";
  }
  yield Buffer.from(lines);
}

/** Returns a file's bytes, or a folder's listing. The caller must start to read them, which is what closes the file. */
export async function readInside(root: string, path: string): Promise<AsyncIterable<Uint8Array>> {
  const { handle, stats, path: pinned } = await openInside(root, path);
  return (async function* () {
    try {
      yield* stats.isFile() ? bytesOf(handle, 0, stats.size) : listingOf(root, path, pinned);
    } finally {
      await handle.close();
    }
  })();
}
