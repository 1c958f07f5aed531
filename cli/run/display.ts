// A run is shown in one of three ways as it goes: JSON lines for programs, a live table on a terminal, plain lines elsewhere.
import { adjustCount } from "../../sdk/model/dictionary.js";
import type { JobEvent } from "../../sdk/scheduler/results.js";
import type { Scheduler } from "../../sdk/scheduler/scheduler.js";
import { style } from "../output/streams.js";
import { table } from "../output/table.js";
import { safe } from "../output/text.js";
import { count, duration } from "../output/words.js";
import { describeExit, describePlace, describeWait, nameTask } from "./wording.js";

export interface Display {
  onEvent(event: JobEvent): void;
  close(): void;
}

const FRAME_MS = 250;
const MAX_ROWS = 20;
const NO_WRAP = "\x1b[?7l";
const WRAP = "\x1b[?7h";

function lineOf(event: JobEvent): string {
  const what = event.type === "started" ? `started on ${describePlace(event)}` : describeExit(event);
  return `${safe(`${nameTask(event.job, event)} ${what}`)}\n`;
}

function lines(format: (event: JobEvent) => string | undefined): Display {
  return {
    onEvent(event): void {
      const line = format(event);
      if (line !== undefined) process.stdout.write(line);
    },
    close(): void {},
  };
}

/** Tasks that have ended scroll by above a table of those that run and wait. */
class LiveTable implements Display {
  private readonly scheduler: Scheduler;
  private readonly running = new Map<string, JobEvent>();
  /** This counts each job's waiting tasks. The jobs are in the order of their submission. */
  private readonly waiting = new Map<string, number>();
  private readonly timer = setInterval(() => this.draw(this.frame()), FRAME_MS).unref();
  private ended = "";
  private height = 0;

  constructor(scheduler: Scheduler) {
    this.scheduler = scheduler;
  }

  onEvent(event: JobEvent): void {
    const { type, job, replica, task, node } = event;
    const key = JSON.stringify([job, replica, task]);
    const leavesQueue = type === "matched" || (type === "exited" && node === undefined);
    if (type === "queued") adjustCount(this.waiting, job, 1);
    else if (leavesQueue && this.waiting.has(job)) adjustCount(this.waiting, job, -1);
    if (type === "matched" || type === "started") this.running.set(key, event);
    if (type !== "exited") return;
    this.running.delete(key);
    this.ended += event.exitCode === 0 && event.state === "exited" ? lineOf(event) : style.red(lineOf(event));
  }

  close(): void {
    clearInterval(this.timer);
    this.draw([]);
  }

  private *rows(now: number): Generator<string[]> {
    for (const event of this.running.values()) {
      const state = event.type === "started" ? `runs for ${duration(now - event.time)}` : "waits for its start";
      yield [nameTask(event.job, event), state, describePlace(event)];
    }
    for (const id of this.waiting.keys()) {
      const wait = this.scheduler.job(id)?.waiting;
      if (wait) yield [id, describeWait(wait, now), ""];
    }
  }

  private frame(): string[] {
    const rows: string[][] = [];
    const maxRows = Math.min(MAX_ROWS, (process.stdout.rows || 24) - 4);
    for (const row of this.rows(Date.now())) {
      rows.push(row);
      if (rows.length >= maxRows) break;
    }
    const counts = Object.entries(this.scheduler.status().jobs).filter(([, jobs]) => jobs > 0);
    const columns = ["task", "state", "node"].map((title, index) => ({ title, cell: (row: string[]) => row[index] }));
    return [
      "",
      style.bold(`Jobs: ${counts.map(([state, jobs]) => `${count(jobs)} ${state}`).join(", ")}`),
      ...table(rows, columns),
    ];
  }

  /** With wrapping off, each line of the frame is one line of the screen, and so can be taken back. */
  private draw(frame: readonly string[]): void {
    const erase = this.height > 0 ? `\x1b[${this.height}F\x1b[J` : "";
    process.stdout.write(erase + this.ended + NO_WRAP + frame.map((line) => `${line}\n`).join("") + WRAP);
    this.ended = "";
    this.height = frame.length;
  }
}

export function createDisplay(scheduler: Scheduler, json: boolean): Display {
  if (json) return lines((event) => `${JSON.stringify(event)}\n`);
  if (process.stdout.isTTY && process.env.TERM !== "dumb") return new LiveTable(scheduler);
  return lines((event) => (event.type === "started" || event.type === "exited" ? lineOf(event) : undefined));
}
