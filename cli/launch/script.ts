// The command is built into one script, so that V8 can load it from a code cache. Node 20 has no such cache for modules.
import { createRequire } from "node:module";
import type { Script } from "node:vm";

// An `import` of these would evaluate all their exports, and so load streams and more that few commands need.
const require = createRequire(import.meta.url);
const { existsSync, readFileSync } = require("node:fs") as typeof import("node:fs");
const { join } = require("node:path") as typeof import("node:path");
const vm = require("node:vm") as typeof import("node:vm");

/** V8 checks a cache against its own version and flags, but cannot tell apart two builds of Node that share those. */
export function cacheIn(folder: string): string {
  return join(folder, `node-${process.version}-${process.platform}-${process.arch}.cache`);
}

/** V8 compares only the length of a script with its cache. So a cache ends with the text from which it was made. */
function codeFor(text: Buffer, path: string): Buffer | undefined {
  const cache = existsSync(path) ? readFileSync(path) : undefined;
  return cache?.subarray(-text.length).equals(text) ? cache.subarray(0, -text.length) : undefined;
}

export class CommandScript {
  readonly script: Script;
  readonly #file: string;

  /** Without a cache that suits both this Node and the script, the script is compiled from its text. */
  constructor(folder: string) {
    this.#file = join(folder, "main.cjs");
    const text = readFileSync(this.#file);
    this.script = new vm.Script(text.toString(), { filename: this.#file, cachedData: codeFor(text, cacheIn(folder)) });
  }

  /** Returns a cache of all that has been compiled so far. */
  toCache(): Buffer {
    return Buffer.concat([this.script.createCachedData(), readFileSync(this.#file)]);
  }

  /** Runs the command that `process.argv` names. Each run has its own copy of every module. */
  run(): Promise<void> {
    const module = { exports: {} as typeof import("../main.js") };
    this.script.runInThisContext()(module, createRequire(this.#file));
    return module.exports.main();
  }
}
