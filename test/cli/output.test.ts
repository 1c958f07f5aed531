import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonText } from "../../cli/output/json.js";
import { cost, count, duration, percent } from "../../cli/output/words.js";
import { readFleet } from "../../sdk/formats/index.js";
import { CLI, cores, fleetfit, ROOT, scratchFolder } from "./support.js";

const files = { "f.yaml": { nodes: [cores("a", 100_000)] }, "w.yaml": { workloads: [cores("w", 1)] } };
const PLACE = "place -f f.yaml -w w.yaml";

describe("pipes", () => {
  const cwd = scratchFolder({ ...files, "w.yaml": { workloads: [cores("w", 1, { replicas: 30_000 })] } });
  const start = () => spawn(process.execPath, [CLI, ...PLACE.split(" "), "--json"], { cwd });

  test("a slow reader gets the whole plan", async () => {
    const child = start();
    await once(child.stdout, "readable");
    await setTimeout(300);
    const text = Buffer.concat(await child.stdout.toArray()).toString();
    expect(JSON.parse(text).placements).toHaveLength(30_000);
  });

  test("a reader that leaves early is no error", async () => {
    const child = start();
    child.stdout.once("data", () => child.stdout.destroy());
    const [errors, [status]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
    expect([status, errors]).toEqual([0, []]);
  });
});

describe("terminals", () => {
  const asTerminal = `--import=data:text/javascript,process.stdout.isTTY=true`;
  const onTerminal = (args, cwd, env) =>
    spawnSync(process.execPath, [asTerminal, CLI, ...args.split(" ")], { cwd, env, encoding: "utf8" }).stdout;

  test("colour is for a terminal alone, and NO_COLOR turns it off", () => {
    const cwd = scratchFolder(files);
    expect(onTerminal(PLACE, cwd, {})).toContain("\x1b[32m");
    expect(onTerminal(PLACE, cwd, { NO_COLOR: "1" })).not.toContain("\x1b");
    expect(fleetfit(PLACE, { cwd }).stdout).not.toContain("\x1b");
  });

  const odd = (name) => `${name}\x1b[2J\x9b\u202e`;
  const type = { instanceType: odd("type"), resources: { [odd("resource")]: 2 } };
  const asks = (id, amount, more) => ({ id: odd(id), resources: { [odd("resource")]: amount }, ...more });
  const cwd = scratchFolder({
    [odd("file")]: {
      pools: [
        { name: odd("pool"), tiers: [{ name: odd("tier"), zones: [odd("zone")], candidateInstanceTypes: [type] }] },
      ],
      nodes: [asks("node", 1)],
      workloads: [asks("fits", 1), asks("new", 2), asks("huge", 3), asks("lost", 1, { pools: [odd("moon")] })],
    },
  });
  const both = `-f ${odd("file")} -w ${odd("file")}`;

  test.each([
    `place ${both} --all --exclude ${odd("x")} --save ${odd("saved")}`,
    `place ${both} --json`,
    `explain ${both} --all`,
    `capacity ${both}`,
    `validate ${odd("file")} ${odd("absent")}`,
    `place --${odd("flag")} ${both}`,
  ])("users' text carries no escapes: %j", (args) => {
    const { stdout, stderr } = fleetfit(args, { cwd });
    expect(stdout + stderr).toContain("\\u001b[2J\\u009b\\u202e");
    for (const mark of "\x1b\x9b\u202e") expect(stdout + stderr).not.toContain(mark);
  });

  test("nor does a converted table", () => {
    const stdout = onTerminal(`convert ${odd("file")} --to csv`, cwd, {});
    expect(stdout).toContain("node\\u001b[2J");
    expect(stdout).not.toContain("\x1b");
  });
});

describe("--save", () => {
  const runningIn = (cwd, name) => readFleet(readFileSync(join(cwd, name), "utf8")).running.map(({ id }) => id);

  test("writes JSON or YAML by the name", () => {
    const { cwd } = fleetfit(`${PLACE} --save s.json`, { files });
    fleetfit(`${PLACE} --save s.yml`, { cwd });
    const json = JSON.parse(readFileSync(join(cwd, "s.json"), "utf8"));
    expect(json).toMatchObject({ version: 1, running: [{ id: "w", at: [{ node: "a" }] }] });
    expect(readFileSync(join(cwd, "s.yml"), "utf8")).toMatch(/^version: 1\nnodes:/);
  });

  test("may replace its own input, whose mode it keeps, and then placing again changes nothing", () => {
    const cwd = scratchFolder(files);
    chmodSync(join(cwd, "f.yaml"), 0o640);
    const placed = () => fleetfit(`${PLACE} --save f.yaml --json`, { cwd }).json().summary.placed;
    expect([placed(), placed()]).toEqual([1, 0]);
    expect(statSync(join(cwd, "f.yaml")).mode & 0o777).toBe(0o640);
    expect(readdirSync(cwd).sort()).toEqual(["f.yaml", "w.yaml"]);
  });

  test.each(["both.yaml", "both.json"])("keeps the workloads of %s, which it replaces", (name) => {
    const both = { ...files["f.yaml"], workloads: [cores("w", 1), cores("huge", 1e6)] };
    const { cwd } = fleetfit(`place -f ${name} -w ${name} --save ./${name}`, { files: { [name]: both } });
    expect(fleetfit(`convert ${name} --json`, { cwd }).json()).toMatchObject({ ...both, running: [{ id: "w" }] });
  });

  const kubernetes = (kind, more) => ({ apiVersion: "v1", kind, metadata: { name: "x" }, ...more });
  const dump = kubernetes("Node", { status: { allocatable: { cpu: 4, pods: 9 } } });
  const pod = kubernetes("Pod", { spec: { containers: [{ name: "c" }] } });
  const inputs = {
    ...files,
    "x.json": { workloads: [cores("x", 1)] },
    "both.json": { ...files["f.yaml"], ...files["w.yaml"] },
    "dump.json": dump,
    "all.json": { apiVersion: "v1", kind: "List", items: [dump, pod] },
  };

  test.each([
    [PLACE, "w.yaml", "it was given as --workloads"],
    ["rebalance -f f.yaml -w w.yaml", "w.yaml", "it was given as --workloads"],
    [`${PLACE} --mix x.json`, "x.json", "it was given as --mix"],
    ["drain --nodes a -f f.yaml --profiles x.json", "x.json", "it was given as --profiles"],
    ["consolidate -f f.yaml --prices x.json", "x.json", "it was given as --prices"],
    ["convert f.yaml --prices x.json", "x.json", "it was given as --prices"],
    ["place -f all.json -w all.json", "all.json", "it gives workloads in the format kubernetes"],
    ["convert dump.json", "dump.json", "it is the file to convert"],
    ["convert w.yaml --to kubernetes", "w.yaml", "it is the file to convert"],
    ["convert both.json --as fleet", "both.json", "it is the file to convert"],
  ])("%s leaves %s as it is", (line, name, why) => {
    const { status, stdout, stderr, cwd } = fleetfit(`${line} --save ./${name}`, { files: inputs });
    expect(stderr).toContain(`${name}: ${why}, and --save would replace it; save to another file`);
    expect([status, stdout, JSON.parse(readFileSync(join(cwd, name), "utf8"))]).toEqual([2, "", inputs[name]]);
  });

  test("warns when it replaces a fleet of another format", () => {
    const line = "place -f dump.json -w w.yaml --save dump.json --json";
    const { json, cwd } = fleetfit(line, { files: inputs });
    expect(json().warnings).toMatchObject([{ code: "format-replaced" }]);
    expect(fleetfit(line, { cwd }).json().warnings).toEqual([]);
  });

  test.each(["f.yaml", "new.yaml"])("follows a link to %s", (target) => {
    const cwd = scratchFolder(files);
    symlinkSync(target, join(cwd, "link"));
    fleetfit(`${PLACE} --save link`, { cwd });
    expect(lstatSync(join(cwd, "link")).isSymbolicLink()).toBe(true);
    expect(runningIn(cwd, target)).toEqual(["w"]);
  });

  test("leaves the old file whole when the new one cannot be written to its end", () => {
    const cwd = scratchFolder({ ...files, "w.yaml": { workloads: [cores("w", 1, { replicas: 2000 })] } });
    const script = `ulimit -f 4; exec "$0" "$1" ${PLACE} --save f.yaml`;
    const { status, stdout } = spawnSync("sh", ["-c", script, process.execPath, CLI], { cwd, encoding: "utf8" });
    expect([status, stdout, readdirSync(cwd).length]).toEqual([2, "", 2]);
    expect(JSON.parse(readFileSync(join(cwd, "f.yaml"), "utf8"))).toEqual(files["f.yaml"]);
  });
});

describe("what was not checked", () => {
  const files = {
    "f.csv": "id,cpu,mem_size\nn,4,8\n",
    "w.json": { workloads: [cores("w", 1)] },
    "twin.csv": "id,cpu\nn,4\n",
  };
  const times = (text) => text.split("is read as a label").length - 1;

  test("is in each stream that has a reader of its own", () => {
    const { stdout, stderr } = fleetfit("place -f f.csv -w w.json", { files });
    expect([stdout.replace(/\s+/g, " "), stderr].map(times)).toEqual([1, 1]);
  });

  test.each([
    ["the answer", "f.csv", /^Not checked/],
    ["an error", "f.csv twin.csv", /^warning: .*\nerror: /],
  ])("is said once where the streams are joined, before %s", (_, fleet, start) => {
    const script = `"$0" "$1" place -f ${fleet} -w w.json 2>&1`;
    const options = { cwd: scratchFolder(files), encoding: "utf8" };
    const { stdout } = spawnSync("sh", ["-c", script, process.execPath, CLI], options);
    expect([stdout, times(stdout.replace(/\s+/g, " "))]).toEqual([expect.stringMatching(start), 1]);
  });
});

test("JSON by lines reads back as JSON.stringify's does", () => {
  const readsBack = (object) => JSON.stringify(JSON.parse(jsonText(object))) === JSON.stringify(object);
  const value = fc.oneof(fc.jsonValue({ stringUnit: "binary" }), fc.constant(undefined));
  fc.assert(fc.property(fc.dictionary(fc.string(), value), readsBack), { seed: 1 });
});

test("figures are rounded for reading, but never to none or all", () => {
  expect([0, 0.0001, 0.5, 0.9999, 1, 1.25].map(percent)).toEqual([
    "0.0%",
    "<0.1%",
    "50.0%",
    "99.9%",
    "100.0%",
    "125.0%",
  ]);
  expect([0, 0.0416, 0.1 + 0.2, 1234.5].map(cost)).toEqual(["0.00", "0.0416", "0.30", "1,234.50"]);
  expect([0, 45_000, 90_000, 5_400_000].map(duration)).toEqual(["0s", "45s", "1m30s", "1h30m"]);
  expect([999, 1000, 1_234_567].map(count)).toEqual(["999", "1,000", "1,234,567"]);
});

test("--version is the package's, and every command's help has examples and fits 80 columns", () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(fleetfit("--version").stdout).toBe(`${version}\n`);
  const commands = fleetfit("--help").stdout.match(/(?<=^ {2})[a-z]+(?= \[options\])/gm);
  expect(commands).toContain("place");
  for (const command of commands) {
    const { status, stdout } = fleetfit([command, "--help"]);
    expect([status, stdout.includes("Examples:"), stdout.match(/^.{81,}$/gm)], command).toEqual([0, true, null]);
  }
});
