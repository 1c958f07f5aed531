// Runs the agent of `server --with-agent`. It is a process of its own, since a large process is slow to start others.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { knownToken } from "./settings.js";

/** The wait doubles each time that the agent fails soon after its start. */
const FIRST_RESTART_DELAY = 500;
const MAX_RESTART_DELAY = 30_000;

interface LocalAgent {
  server: string;
  /** This is the controller's data folder. */
  folder: string;
  logger: Logger;
}

/** The agent ends when its channel to this process closes, so it does not outlive a controller that is killed. */
export async function runLocalAgent({ server, folder, logger }: LocalAgent, signal: AbortSignal): Promise<void> {
  const args = ["agent", "--server", server, "--data", join(folder, "agent")];
  for (let delay = FIRST_RESTART_DELAY; !signal.aborted; delay = Math.min(2 * delay, MAX_RESTART_DELAY)) {
    const startedAt = performance.now();
    const child = fork(process.argv[1], args, {
      env: { ...process.env, FLEETFIT_TOKEN: knownToken(folder) },
      execArgv: [],
    });
    const stop = (): void => void child.kill();
    signal.addEventListener("abort", stop);
    const [cause] = await once(child, "exit").catch((error) => [error.message]);
    signal.removeEventListener("abort", stop);
    if (signal.aborted) return;
    if (performance.now() - startedAt > MAX_RESTART_DELAY) delay = FIRST_RESTART_DELAY;
    logger.warn({ cause, delay }, "the agent has stopped, and will be started again");
    await sleep(delay, undefined, { signal }).catch(() => {});
  }
}
