// The keeper's notes on disk, one line of JSON for each change. A later line about a task replaces the earlier ones.
import { closeSync, existsSync, fdatasyncSync, fsyncSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Launch } from "../../../sdk/scheduler/local/launch.js";
import { type TaskId, type TaskResult, taskKey } from "../../protocol/messages.js";
import { writePrivateFile } from "../../protocol/private-file.js";
import type { KeptTask } from "./messages.js";

export interface Note extends Pick<Launch, "mark" | "graceMs" | "cleanUp"> {
  task: KeptTask;
  /** The `identity` tells the process from any that has its pid later. */
  leader?: { pid: number; identity: string };
  result?: TaskResult;
}

type Line = Note | { forget: TaskId };

/** The file is written anew when it has this many lines more than twice what it needs. */
const SPARE_LINES = 4096;

function parseLine(text: string): Line[] {
  try {
    return [JSON.parse(text)];
  } catch {
    // A crash or a full disk may leave part of a line, which nothing has relied on.
    return [];
  }
}

export class Journal {
  readonly notes = new Map<string, Note>();
  private readonly path: string;
  /** This is undefined while the file lacks some of the notes. */
  private file: number | undefined;
  private lineCount = 0;

  constructor(path: string) {
    this.path = path;
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").flatMap(parseLine) : [];
    for (const line of lines) this.apply(line);
  }

  /** The line outlasts this process at once, and a loss of power after `flush`. A failure waits for `flush` too. */
  write(line: Line): void {
    this.apply(line);
    try {
      if (this.file !== undefined) writeFileSync(this.file, `${JSON.stringify(line)}\n`);
      this.lineCount++;
    } catch {
      this.close();
    }
  }

  /** Throws unless every note is on the disk. */
  flush(): void {
    try {
      if (this.file === undefined || this.lineCount > 2 * this.notes.size + SPARE_LINES) this.rewrite();
      else fdatasyncSync(this.file);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private apply(line: Line): void {
    if ("forget" in line) this.notes.delete(taskKey(line.forget));
    else this.notes.set(taskKey(line.task.id), line);
  }

  private rewrite(): void {
    this.close();
    writePrivateFile(this.path, [...this.notes.values()].map((note) => `${JSON.stringify(note)}\n`).join(""));
    const folder = openSync(dirname(this.path), "r");
    try {
      fsyncSync(folder);
    } finally {
      closeSync(folder);
    }
    this.file = openSync(this.path, "a");
    this.lineCount = this.notes.size;
  }

  private close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}
