// Reads Linux's table of processes. On other systems it is empty.
import { existsSync, readdirSync, readFileSync } from "node:fs";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** This is when it started, in ticks since boot. With the pid, it tells a process from a later one. */
  birth: number;
  isZombie: boolean;
  /** It and the children that it has waited for have used this much processor time. */
  cpuSeconds: number;
}

export const HAS_TABLE = process.platform === "linux" && existsSync("/proc/self/stat");
const TICKS_A_SECOND = 100;
/** Past this many, listing the folder is quicker than trying each pid. */
const MAX_PIDS_TO_TRY = 128;

/** Returns "" for a process that has gone, or that is another user's. */
export function readProcessFile(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

export function processEntry(pid: number): ProcessEntry | undefined {
  const stat = readProcessFile(pid, "stat");
  if (!stat) return undefined;
  // The fields are numbered as in proc(5). The second, the program's name, may hold blanks and brackets.
  const afterName = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const field = (number: number): number => Number(afterName[number - 3]);
  // A process whose first thread has ended shows as a zombie while the others run on.
  const isZombie = afterName[0] === "Z" && field(20) <= 1;
  const cpuSeconds = (field(14) + field(15) + field(16) + field(17)) / TICKS_A_SECOND;
  return { pid, parent: field(4), group: field(5), session: field(6), birth: field(22), isZombie, cpuSeconds };
}

export function allProcesses(): ProcessEntry[] {
  return HAS_TABLE
    ? readdirSync("/proc").flatMap((name) => (/^\d/.test(name) && processEntry(Number(name))) || [])
    : [];
}

/** Returns at least the processes from `first` on, which must be so young that the pids cannot have come round since. */
export function processesSince(first: number): ProcessEntry[] {
  const latest = HAS_TABLE ? Number(readFileSync("/proc/loadavg", "utf8").split(" ")[4]) : 0;
  if (!(latest >= first && latest < first + MAX_PIDS_TO_TRY)) return allProcesses();
  const entries: ProcessEntry[] = [];
  for (let pid = first; pid <= latest; pid++) {
    // A thread has such a folder too, though /proc does not list it.
    const isProcess = existsSync(`/proc/${pid}`) && readProcessFile(pid, "status").includes(`\nTgid:\t${pid}\n`);
    const entry = isProcess && processEntry(pid);
    if (entry) entries.push(entry);
  }
  return entries;
}
