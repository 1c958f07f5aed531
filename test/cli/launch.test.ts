import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { cacheIn } from "../../cli/launch/script.js";
import { fleetfit, ROOT, scratchFolder } from "./support.js";

const PLACE = "place -f examples/quickstart/fleet.yaml -w examples/quickstart/workloads.yaml".split(" ");

function copyOfCommand() {
  const folder = scratchFolder({ "package.json": { type: "module" } });
  for (const name of ["cli.js", "command"]) cpSync(join(ROOT, "dist", name), join(folder, name), { recursive: true });
  return folder;
}

test("the Node that made the build accepts its code cache", async () => {
  const contents = `import { CommandScript } from "./cli/launch/script.ts";
    console.log(new CommandScript("dist/command").script.cachedDataRejected);`;
  // The test's own process has other V8 flags.
  const outfile = join(scratchFolder(), "check.mjs");
  await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, format: "esm", platform: "node", outfile });
  expect(spawnSync(process.execPath, [outfile], { cwd: ROOT, encoding: "utf8", env: {} }).stdout).toBe("false\n");
});

test("an edit of the script takes effect, even if it keeps the length", () => {
  const folder = copyOfCommand();
  const script = join(folder, "command/main.cjs");
  writeFileSync(script, readFileSync(script, "utf8").replaceAll("Exit status", "EXIT STATUS"));
  const { stdout } = spawnSync(process.execPath, [join(folder, "cli.js"), "--help"], { encoding: "utf8", env: {} });
  expect(stdout).toContain("EXIT STATUS");
});

test.each([
  ["is missing", (cache) => rmSync(cache)],
  ["is empty", (cache) => writeFileSync(cache, "")],
  ["is cut short", (cache) => writeFileSync(cache, readFileSync(cache).subarray(0, 100_000))],
  ["was made under other flags", () => {}, "--no-opt"],
])("the answer is the same if the cache %s", (_, spoil, ...flags) => {
  const folder = copyOfCommand();
  spoil(cacheIn(join(folder, "command")));
  const args = [...flags, join(folder, "cli.js"), ...PLACE];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: ROOT, encoding: "utf8" });
  expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: fleetfit(PLACE).stdout, stderr: "" });
});

test("the command finds the libraries that it loads only on use", () => {
  const object = (kind, name, spec) => ({ apiVersion: "resource.k8s.io/v1", kind, metadata: { name }, spec });
  const devices = ["H100", "A100"].map((model, card) => ({
    name: `gpu-${card}`,
    attributes: { productName: { string: model } },
  }));
  const pool = { name: "n", generation: 1, resourceSliceCount: 1 };
  const expression = "device.attributes['gpu.nvidia.com'].productName.matches('^A1')";
  const cluster = [
    { apiVersion: "v1", kind: "Node", metadata: { name: "n" }, status: { allocatable: { cpu: "8", pods: "9" } } },
    object("ResourceSlice", "cards", { driver: "gpu.nvidia.com", nodeName: "n", pool, devices }),
    object("DeviceClass", "ampere", { selectors: [{ cel: { expression } }] }),
    object("ResourceClaimTemplate", "one", {
      spec: { devices: { requests: [{ name: "card", exactly: { deviceClassName: "ampere" } }] } },
    }),
  ];
  const spec = { resourceClaims: [{ name: "card", resourceClaimTemplateName: "one" }], containers: [{ name: "main" }] };
  const files = {
    "cluster.json": { apiVersion: "v1", kind: "List", items: cluster },
    "pod.json": { apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec },
  };
  expect(fleetfit("place -f cluster.json -w pod.json --json", { files }).json().placements).toMatchObject([
    { gpus: [1] },
  ]);
});
