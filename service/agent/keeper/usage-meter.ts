// Measures what one task's processes really use.
import { MEBIBYTE } from "../../../sdk/model/quantity.js";
import { type ProcessEntry, readProcessFile } from "../../../sdk/scheduler/local/process-table.js";

export type Usage = { cpu: number; memory: number };

/** Each report is stored, so a change below this fraction, and below these amounts, is left out. */
const LEAST_CHANGE = { fraction: 0.1, cpu: 0.05, memory: 16 * MEBIBYTE };

function residentBytes({ pid }: ProcessEntry): number {
  return Number(/^VmRSS:\s*(\d+)/m.exec(readProcessFile(pid, "status"))?.[1] ?? 0) * 1024;
}

export class UsageMeter {
  private time = performance.now();
  private cpuSeconds = 0;
  private reported: Usage | undefined;

  /** Returns the use since the last sample, if it is worth reporting. */
  sample(processes: readonly ProcessEntry[]): Usage | undefined {
    const time = performance.now();
    // Processor time comes in hundredths of a second.
    if (time - this.time < 1000 || processes.length === 0) return undefined;
    const cpuSeconds = processes.reduce((sum, entry) => sum + entry.cpuSeconds, 0);
    const cores = (1000 * Math.max(0, cpuSeconds - this.cpuSeconds)) / (time - this.time);
    const memory = processes.reduce((sum, entry) => sum + residentBytes(entry), 0);
    const usage = { cpu: Math.round(cores * 100) / 100, memory };
    this.time = time;
    this.cpuSeconds = cpuSeconds;
    const { reported } = this;
    const hasChanged = (name: keyof Usage): boolean =>
      !reported ||
      Math.abs(usage[name] - reported[name]) > Math.max(LEAST_CHANGE[name], LEAST_CHANGE.fraction * reported[name]);
    if (!hasChanged("cpu") && !hasChanged("memory")) return undefined;
    this.reported = usage;
    return usage;
  }
}
