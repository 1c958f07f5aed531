// A task writes its output to a named pipe. The "pipes" that Node makes are sockets, on which `>/dev/stderr` fails, and
// which cannot carry both streams in their order. Only a program can make a named pipe, so they are made in batches.
import { execFileSync } from "node:child_process";
import { constants, mkdirSync, openSync, readSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";

const BATCH = 32;
/** A pipe holds at most 1 MiB, so any more comes from a process that could not be ended. */
const MAX_LAST_READS = 17;
const buffer = Buffer.alloc(2 ** 16);

export interface LogPipe {
  /** The caller gives this descriptor to the task, and closes it. */
  writeEnd: number;
  /** Passes on what is still in the pipe, and closes it. */
  finish(): void;
}

/** Returns whether the pipe is empty, and no process has it open for writing. */
function drain(readEnd: number, receive: (bytes: Uint8Array) => void): boolean {
  try {
    for (let reads = 0; reads < MAX_LAST_READS; reads++) {
      const length = readSync(readEnd, buffer);
      if (length === 0) return true;
      receive(buffer.subarray(0, length));
    }
  } catch {
    // EAGAIN means that it is empty, but still has a writer.
  }
  return false;
}

export class LogPipes {
  private readonly folder: string;
  private readonly idle: string[] = [];
  private count = 0;

  constructor(folder: string) {
    this.folder = folder;
    rmSync(folder, { recursive: true, force: true });
  }

  /** `receive` must not keep the bytes. */
  open(receive: (bytes: Uint8Array) => void): LogPipe {
    if (this.idle.length === 0) this.makeMore();
    const path = this.idle.pop() as string;
    const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const callback = (length: number): boolean => {
      receive(buffer.subarray(0, length));
      return true;
    };
    const options = { fd: readEnd, readable: true, writable: false, onread: { buffer, callback } };
    const socket = new Socket(options);
    socket.on("error", () => {});
    const finish = (): void => {
      const isUnused = socket.destroyed ? socket.readableEnded : drain(readEnd, receive);
      socket.destroy();
      if (isUnused) this.idle.push(path);
      else rmSync(path, { force: true });
    };
    try {
      return { writeEnd: openSync(path, constants.O_WRONLY), finish };
    } catch (error) {
      finish();
      throw error;
    }
  }

  private makeMore(): void {
    const paths = Array.from({ length: BATCH }, () => join(this.folder, String(this.count++)));
    mkdirSync(this.folder, { recursive: true });
    execFileSync("mkfifo", ["-m", "600", ...paths]);
    this.idle.push(...paths);
  }
}
