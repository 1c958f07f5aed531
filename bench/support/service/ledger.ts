// Jobs that write down each of their starts, so that what really ran is known without asking the service.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Workload } from "../../../sdk/index.js";
import { until } from "./wait.js";

export interface Start {
  node: string;
  pid: number;
  /** This is the process id of the task's parent. */
  keeper: number;
}

export class Ledger {
  private readonly file: string;
  private readonly holds: string;

  constructor(folder: string) {
    this.file = join(folder, "starts");
    this.holds = join(folder, "holds");
    writeFileSync(this.file, "");
    mkdirSync(this.holds);
  }

  job(id: string, script = "true", more?: Partial<Workload>): Workload {
    const command = ["sh", "-c", `echo ${id} $FLEETFIT_NODE $$ $PPID >>"$0"; ${script}`, this.file];
    return { id, resources: { cpu: 1 }, command, ...more };
  }

  /** The job runs until it is released, and then exits with 7. */
  heldJob(id: string, more?: Partial<Workload>, prologue = "true"): Workload {
    const hold = join(this.holds, id);
    writeFileSync(hold, "");
    return this.job(id, `${prologue}; while [ -e "${hold}" ]; do sleep 0.2; done; exit 7`, more);
  }

  /** Resolves when the job's processes have ended, whether or not the service can learn of that. */
  async release(id: string): Promise<void> {
    rmSync(join(this.holds, id));
    await until(`${id}'s process to end`, () => !this.startsOf(id).some(isAlive));
  }

  releaseAll(): void {
    rmSync(this.holds, { recursive: true, force: true });
    mkdirSync(this.holds);
  }

  startsOf(id: string): Start[] {
    const lines = readFileSync(this.file, "utf8").split("\n");
    return lines
      .filter((line) => line.startsWith(`${id} `))
      .map((line) => line.split(" "))
      .map(([, node, pid, keeper]) => ({ node, pid: Number(pid), keeper: Number(keeper) }));
  }

  started(id: string, count = 1): Promise<Start> {
    return until(`start ${count} of ${id}`, () => this.startsOf(id)[count - 1], 10);
  }
}

export function isAlive({ pid }: Start): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
