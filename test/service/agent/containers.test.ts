import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { launchOf } from "../../../sdk/scheduler/local/launch.js";
import { fleetfit } from "../../cli/support.js";
import { startController } from "../support/cluster.js";
import { fetchLine, helpersFor, realAgent, shell } from "./support.js";

test.each([
  ["docker", ['--gpus="device=GPU-a,GPU-b"']],
  ["podman", ["--device=nvidia.com/gpu=GPU-a", "--device=nvidia.com/gpu=GPU-b"]],
])("%s is told the declared limits and cards, and the task's words stay its own", (runtime, cards) => {
  const task = {
    ...{ image: "app", command: ["run", "--privileged"], env: { PATH: "/app" } },
    ...{ resources: { cpu: "1500m", memory: "1Gi" }, gpus: [0, 1], gpuIds: ["GPU-a", "GPU-b"] },
  };
  const { command, env } = launchOf(task, { output: "/o", input: "/i" }, { runtime, env: { PATH: "/bin" } });
  expect(command).toEqual(expect.arrayContaining([...cards, "--cpus=1.5", `--memory=${2 ** 30}`, "--env=PATH=/app"]));
  expect([command.slice(-4), env]).toEqual([["--entrypoint=run", "--", "app", "--privileged"], { PATH: "/bin" }]);
  expect(() => launchOf(task, {}, {})).toThrow(/neither Podman nor Docker/);
});

const image = `localhost/fleetfit-test-${process.pid}`;
const podman = (...args) => spawnSync("podman", args, { encoding: "utf8" });

/** The image is a static BusyBox alone. Many sandboxes have Podman, but cannot start a container. */
function canRunImage() {
  if (!existsSync("/bin/busybox")) return false;
  spawnSync("sh", ["-c", `tar -C /bin -c busybox | podman import -c 'CMD ["/busybox", "echo", "own"]' - ${image}`]);
  afterAll(() => void podman("rmi", "--force", image));
  return podman("run", "--rm", "--network=host", "--memory=64m", "--cpus=1", image).status === 0;
}

describe.runIf(canRunImage())("in Podman", () => {
  const inImage = (id, script, more) => ({ id, image, command: ["/busybox", "sh", "-c", script], ...more });

  test("a task has its limits, its folders and its channel, and a cancel leaves no container", async () => {
    const { url, admin } = await startController();
    const { run, logOf, fileOf, firstWords } = helpersFor(admin);
    realAgent("box", url, { env: { OF_MACHINE: "seen" } });
    await run(shell("first", "echo 42 >answer"));
    const script = `cd /sys/fs/cgroup; cat memory.max memory/memory.limit_in_bytes cpu.max cpu/cpu.cfs_quota_us 2>&-;
      ${fetchLine({ job: "first", path: "answer" })}; cp $path $FLEETFIT_OUTPUT/copy; echo "[$OF_MACHINE]"; exit 3`;
    expect((await run(inImage("a", script, { resources: { cpu: 0.5, memory: "64Mi" } }))).exitCode).toBe(3);
    expect(await logOf("a")).toMatch(/^67108864\n50000( 100000)?\n\[\]\n$/);
    expect(await fileOf("a", "copy")).toBe("42\n");

    await admin.submitJob(
      inImage("stubborn", "trap 'echo asked' TERM; echo up; for i in $(seq 600); do sleep 0.1; done"),
    );
    await firstWords("stubborn");
    await admin.cancelJob("stubborn");
    expect((await admin.waitForJob("stubborn")).state).toBe("canceled");
    expect(podman("ps", "--all", "--quiet", `--filter=ancestor=${image}`).stdout).toBe("");
  });

  test("`run` starts an image's own command", () => {
    const { status, cwd } = fleetfit("run -w a.json", { files: { "a.json": JSON.stringify([{ id: "a", image }]) } });
    expect([status, spawnSync("cat", ["fleetfit-output/a/0-main.log"], { cwd }).stdout.toString()]).toEqual([
      0,
      "own\n",
    ]);
  });
});
