import type { Warning } from "../../sdk/model/errors.js";
import type { Run } from "../../sdk/simulate/results.js";
import type { Scenario, SimulationConfig } from "../../sdk/simulate/sweep.js";
import type { Platform } from "../threads/platform.js";
import { isDeath, Thread } from "../threads/thread.js";
import type { Reply } from "../threads/wire.js";

/** After this many threads have died on one run, the run is taken to be the cause. */
const MAX_ATTEMPTS = 3;

/** One thread of a pool, which does one run at a time. It starts when first needed, and restarts if it dies. */
export class PoolThread {
  private readonly platform: Platform;
  private thread: Thread | undefined;
  private loaded: SimulationConfig | undefined;

  constructor(platform: Platform) {
    this.platform = platform;
  }

  check(config: SimulationConfig, signal: AbortSignal): Promise<Reply<Warning[]>> {
    return this.perform(config, signal, (thread) => thread.call(({ scenarios }) => scenarios.check()));
  }

  /** An abort takes effect at the run's next pause. To end the run at once, call `stop` as well. */
  run(
    config: SimulationConfig,
    scenario: Scenario,
    signal: AbortSignal,
    report: (fraction: number) => void,
  ): Promise<Reply<Run>> {
    return this.perform(config, signal, async (thread) => {
      let step = await thread.call(({ scenarios }) => scenarios.advance(scenario));
      while ("value" in step && typeof step.value === "number") {
        report(step.value);
        signal.throwIfAborted();
        step = await thread.call(({ scenarios }) => scenarios.advance());
      }
      return step as Reply<Run>;
    });
  }

  async stop(): Promise<void> {
    this.loaded = undefined;
    await this.thread?.stop();
  }

  private async perform<T>(
    config: SimulationConfig,
    signal: AbortSignal,
    work: (thread: Thread) => Promise<T>,
  ): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      if (!this.thread?.isAlive) {
        this.thread = new Thread(this.platform);
        this.loaded = undefined;
      }
      const { thread } = this;
      try {
        if (this.loaded !== config) await thread.call(({ scenarios }) => scenarios.load(config));
        this.loaded = config;
        return await work(thread);
      } catch (error) {
        if (!isDeath(error) || attempt === MAX_ATTEMPTS) throw error;
        await thread.stop();
      }
    }
  }
}
