// Measures what the whole machine really uses, whether by tasks or not.
import { execFile } from "node:child_process";
import { cpus, freemem, totalmem } from "node:os";
import { MEBIBYTE } from "../../sdk/model/quantity.js";
import type { Resources } from "../../sdk/model/types.js";

/** Reading every core's times takes a while on a large machine, and nvidia-smi takes longer. */
const SAMPLE_MS = 5000;
const QUERY = ["--query-gpu=utilization.gpu,memory.used", "--format=csv,noheader,nounits"];

const hundredths = (value: number): number => Math.round(value * 100) / 100;

function busyMilliseconds(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);
}

export class MachineUsage {
  private readonly hasCards: boolean;
  private time = performance.now();
  private busy = busyMilliseconds();
  private ofMachine: Resources | undefined;
  private ofCards: Resources | undefined;
  private isAsking = false;

  constructor(hasCards: boolean) {
    this.hasCards = hasCards;
  }

  /** Returns the latest figures, and never waits for new ones. */
  read(): Resources {
    const time = performance.now();
    if (!this.ofMachine || time - this.time >= SAMPLE_MS) {
      const busy = busyMilliseconds();
      const cpu = hundredths(Math.max(0, busy - this.busy) / (time - this.time));
      this.ofMachine = { cpu, memory: totalmem() - freemem() };
      [this.time, this.busy] = [time, busy];
      if (this.hasCards && !this.isAsking) this.askCards();
    }
    return { ...this.ofMachine, ...this.ofCards };
  }

  private askCards(): void {
    this.isAsking = true;
    execFile("nvidia-smi", QUERY, { timeout: SAMPLE_MS }, (error, stdout) => {
      const rows = stdout.split("\n").map((line) => line.split(","));
      // A card under MIG reports [N/A].
      const sumOf = (column: number): number => rows.reduce((sum, row) => sum + (Number(row[column]) || 0), 0);
      this.ofCards = error ? undefined : { gpu: hundredths(sumOf(0) / 100), "gpu-memory": sumOf(1) * MEBIBYTE };
      this.isAsking = false;
    });
  }
}
