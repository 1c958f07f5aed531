import source from "../../build/thread.js";
import type { Platform, Spawned } from "./platform.js";

let url: string | undefined;

export const webPlatform: Platform = {
  cores: globalThis.navigator?.hardwareConcurrency || 1,

  spawn(onDeath): Spawned {
    // The script comes from a blob, so that there is no file for a bundler to find or a user to host.
    url ??= URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    const worker = new Worker(url);
    worker.addEventListener("error", (event) =>
      onDeath(event.message || "it could not start; does the page allow worker-src blob:?"),
    );
    return { endpoint: worker, hold: () => undefined, terminate: async () => worker.terminate() };
  },
};
