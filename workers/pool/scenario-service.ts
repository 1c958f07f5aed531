import type { Warning } from "../../sdk/model/errors.js";
import type { Stepwise } from "../../sdk/simulate/experiment.js";
import type { Run } from "../../sdk/simulate/results.js";
import { Runner } from "../../sdk/simulate/runner.js";
import type { Scenario, SimulationConfig } from "../../sdk/simulate/sweep.js";
import { type Reply, reply } from "../threads/wire.js";

/** A long run reports its progress this often. */
const SLICE_MS = 200;

/** Answers a `PoolThread` on its thread. It holds one simulation at a time, and does one of its runs at a time. */
export class ScenarioService {
  private runner: Runner | undefined;
  private warnings: Warning[] = [];
  private steps: Stepwise<Run> | undefined;

  load(config: SimulationConfig): void {
    this.warnings = [];
    this.runner = new Runner(config, (warning) => this.warnings.push(warning));
  }

  check(): Reply<Warning[]> {
    return reply(() => {
      this.runner?.check();
      return this.warnings;
    });
  }

  /** Starts a run or, without a scenario, continues it. Returns the finished run, or the fraction that is done. */
  advance(scenario?: Scenario): Reply<Run | number> {
    return reply(() => {
      if (scenario) this.steps = this.runner?.steps(scenario);
      if (!this.steps) throw new Error("no run has been started");
      const sliceEnd = performance.now() + SLICE_MS;
      for (;;) {
        const { done, value } = this.steps.next();
        if (done || performance.now() >= sliceEnd) return value;
      }
    });
  }
}
