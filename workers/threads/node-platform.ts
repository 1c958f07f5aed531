import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import source from "../../build/thread.js";
import type { Platform, Spawned } from "./platform.js";

export const nodePlatform: Platform = {
  cores: availableParallelism(),

  spawn(onDeath): Spawned {
    // The parent's flags, such as --input-type or a loader, could change how the source is read.
    const worker = new Worker(`const self = require("node:worker_threads").parentPort;${source}`, {
      eval: true,
      execArgv: [],
      // A run's objects live as long as the run. In a smaller young generation they would be copied several times.
      resourceLimits: { maxYoungGenerationSizeMb: 192 },
    });
    worker.on("error", (error) => onDeath(String(error)));
    worker.on("exit", (code) => onDeath(`it exited with status ${code}`));
    const messages = new EventTarget();
    worker.on("message", (data) => messages.dispatchEvent(new MessageEvent("message", { data })));
    return {
      endpoint: Object.assign(messages, {
        postMessage: worker.postMessage.bind(worker) as Spawned["endpoint"]["postMessage"],
      }),
      hold: (held) => (held ? worker.ref() : worker.unref()),
      terminate: () => worker.terminate(),
    };
  },
};
