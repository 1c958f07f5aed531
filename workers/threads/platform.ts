import type { Endpoint } from "comlink";

/** A running worker, with what Node's and the web's have in common. */
export interface Spawned {
  readonly endpoint: Endpoint;
  /** Sets whether the worker keeps the process alive. */
  hold(held: boolean): void;
  terminate(): Promise<unknown>;
}

export interface Platform {
  readonly cores: number;
  /** Starts a worker that runs `thread-main.ts`. `onDeath` may be called more than once. */
  spawn(onDeath: (cause: string) => void): Spawned;
}
