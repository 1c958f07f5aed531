import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { CLI, cores, scratchFolder } from "./support.js";

// 8 GB of address space is enough for Node 20, but not for the guard regions that it puts around a Wasm memory.
describe.runIf(process.platform === "linux" && process.versions.node.startsWith("20."))("under ulimit -v", () => {
  function place(engine) {
    const cwd = scratchFolder({ "all.json": { nodes: [cores("a", 1)], workloads: [cores("w", 1)] } });
    const command = [process.execPath, CLI, "place", "-f", "all.json", "-w", "all.json", "--engine", engine];
    return spawnSync("sh", ["-c", 'ulimit -v 8000000; exec "$@"', "-", ...command], { cwd, encoding: "utf8" });
  }

  test("auto places", () => {
    expect(place("auto")).toMatchObject({ status: 0, stderr: "" });
  });

  test("wasm names the cause", () => {
    expect(place("wasm").stderr).toMatch(/cannot give the fleet a Wasm memory/);
  });
});
