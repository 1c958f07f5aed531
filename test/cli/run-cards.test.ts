// A script stands in for nvidia-smi, with the machine of the GPU walkthrough.
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fleetfit, scratchFolder } from "./support.js";

const BOX = readFileSync("examples/gpu-machines/box.txt", "utf8");
const CARDS = BOX.match(/GPU-[\w-]+/g);
const INSTANCES = BOX.match(/MIG-[\w-]+/g);
const STAND_IN = `#!/bin/sh
case "$1" in
  -L) echo '${BOX.slice(0, BOX.indexOf("\t"))}' ;;
  topo) echo '${BOX.slice(BOX.indexOf("\t"))}' ;;
  *) echo '${CARDS.map((id, index) => `${index}, ${id}, ${index === 2 ? 81920 : "[N/A]"}, A100`).join("\n")}' ;;
esac`;

/** Runs a job, and returns what each of its replicas that started was given. */
function givenTo(job, env = {}, flags = "") {
  const command = ["/bin/sh", "-c", "echo $CUDA_VISIBLE_DEVICES"];
  const workloads = [{ id: "job", gang: true, command, ...job }];
  const cwd = scratchFolder({ "jobs.json": JSON.stringify({ workloads }), "nvidia-smi": STAND_IN, "box.txt": BOX });
  chmodSync(join(cwd, "nvidia-smi"), 0o755);
  const limits = { CUDA_VISIBLE_DEVICES: undefined, NVIDIA_VISIBLE_DEVICES: undefined, ...env };
  const { status, stderr } = fleetfit(`run -w jobs.json --output .${flags}`, { cwd, env: { PATH: cwd, ...limits } });
  expect(status, stderr).toBeLessThan(2);
  const logs = readdirSync(cwd, { recursive: true }).filter((name) => name.endsWith(".log"));
  return logs.map((log) => readFileSync(join(cwd, log), "utf8").trim()).filter((line) => /^(GPU|MIG)-/.test(line));
}

const cards = (...numbers) => numbers.map((number) => CARDS[number]).join();
const linkedPair = { gpu: { count: 2, together: "nvlink" } };
const small = { gpu: { profile: "1g.10gb" } };

test.each([
  ["a linked pair", linkedPair, {}, [cards(3, 4)]],
  ["a card by its memory", { gpu: { resources: { memory: "40Gi" } } }, {}, [cards(2)]],
  ["MIG instances", { ...small, replicas: 2 }, {}, INSTANCES.slice(2)],
  ["the pair that is whole", linkedPair, { CUDA_VISIBLE_DEVICES: "1,4,3" }, [cards(4, 3)]],
  ["the parent's instance", small, { CUDA_VISIBLE_DEVICES: INSTANCES[3] }, [INSTANCES[3]]],
  ["a container's instance", small, { NVIDIA_VISIBLE_DEVICES: "5:3" }, [INSTANCES[3]]],
  [
    "a card by both variables",
    { gpu: {} },
    { NVIDIA_VISIBLE_DEVICES: cards(2, 4), CUDA_VISIBLE_DEVICES: "1" },
    [cards(4)],
  ],
  ["a container's cards, numbered anew", linkedPair, { NVIDIA_VISIBLE_DEVICES: "2,3,4,5,6,7" }, [cards(3, 4)]],
  ["no second card", { gpu: { count: 2 } }, { CUDA_VISIBLE_DEVICES: `${CARDS[1].slice(0, 9)},1,-1,2` }, []],
  ["no card under an empty variable", { gpu: {} }, { CUDA_VISIBLE_DEVICES: "" }, []],
  ["no card in a container without any", { gpu: {} }, { NVIDIA_VISIBLE_DEVICES: "" }, []],
])("a child gets %s", (_, job, env, expected) => expect(givenTo(job, env).sort()).toEqual(expected.toSorted()));

test("a fleet file cannot hand out a card that the parent lacks", () => {
  expect(givenTo(linkedPair, { CUDA_VISIBLE_DEVICES: "1,0" }, " -f box.txt")).toEqual([cards(0, 1)]);
  expect(givenTo(linkedPair, { CUDA_VISIBLE_DEVICES: "1,4" }, " -f box.txt")).toEqual([]);
});
