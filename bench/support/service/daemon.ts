// A controller or an agent of the built command, as a process that can be killed, paused and given a wrong date.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join, resolve } from "node:path";
import { until } from "./wait.js";

export const TOKEN = "the-first-administrator";

/** On SIGUSR2 this reads an offset for the date, and says so. The monotonic clock is left alone, as by a real step. */
const MOVABLE_CLOCK = `
  import { readFileSync } from "node:fs";
  const { now } = Date;
  process.on("SIGUSR2", () => {
    const offset = Number(readFileSync(process.env.CLOCK_FILE, "utf8"));
    Date.now = () => now() + offset;
    console.error(JSON.stringify({ msg: "the clock has stepped", offset }));
  });`;

export class Daemon {
  readonly name: string;
  readonly folder: string;
  private readonly args: readonly string[];
  private child: ChildProcess | undefined;

  constructor(parent: string, name: string, args: readonly string[]) {
    this.name = name;
    this.folder = join(parent, name);
    this.args = args;
    mkdirSync(this.folder);
  }

  /** A paused process counts as running. */
  get isRunning(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  /** Starts it if it has ended, and lets it go on if it is paused. */
  run(): void {
    if (this.isRunning) {
      this.child?.kill("SIGCONT");
      return;
    }
    const log = openSync(`${this.folder}.log`, "a");
    const clock = ["--import", `data:text/javascript,${encodeURIComponent(MOVABLE_CLOCK)}`];
    const env = { PATH: process.env.PATH, FLEETFIT_TOKEN: TOKEN, CLOCK_FILE: `${this.folder}.clock` };
    const args = [...clock, resolve("dist/cli.js"), ...this.args, "--data", this.folder];
    this.child = spawn(process.execPath, args, { env, stdio: ["ignore", log, log] });
    closeSync(log);
  }

  pause(): void {
    this.child?.kill("SIGSTOP");
  }

  async kill(signal: "SIGKILL" | "SIGTERM" = "SIGKILL"): Promise<void> {
    if (this.child?.kill(signal)) await once(this.child, "exit");
  }

  /** Sets its date this many milliseconds ahead of the true one. */
  async stepClock(offset: number): Promise<void> {
    const steps = (): number => this.logged("the clock has stepped").length;
    const before = steps();
    writeFileSync(`${this.folder}.clock`, String(offset));
    this.child?.kill("SIGUSR2");
    await until(`${this.name}'s clock`, () => steps() > before);
  }

  log(): string {
    return readFileSync(`${this.folder}.log`, "utf8");
  }

  /** Returns the entries of its log that have this message, over all its runs. */
  logged(message: string): Record<string, unknown>[] {
    const lines = this.log().split("\n");
    return lines
      .filter((line) => line.endsWith("}") && line.includes(`"msg":"${message}"`))
      .map((line) => JSON.parse(line));
  }

  /** An agent's keeper outlives it, and exits by itself once its tasks have ended. */
  async keeperExit(): Promise<void> {
    await until(`${this.name}'s keeper to exit`, async () => {
      const probe = connect(join(this.folder, "keeper.sock"));
      const isGone = await once(probe, "connect").then(
        () => false,
        () => true,
      );
      probe.destroy();
      return isGone;
    });
  }
}

export function newAgent(parent: string, id: string, cpu: number, servers: readonly string[]): Daemon {
  const file = join(parent, `${id}.json`);
  writeFileSync(file, JSON.stringify({ nodes: [{ id, resources: { cpu }, labels: { name: id } }] }));
  // A task that cleans up after SIGTERM must have time for that, however busy the machine is.
  return new Daemon(parent, id, ["agent", "--server", servers.join(), "--fleet", file, "--grace", "10m"]);
}
