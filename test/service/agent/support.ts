// The real command as an agent, with real tasks, against a controller in this process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { CLI } from "../../cli/support.js";
import { eventually, newFolder, TOKEN, textOf } from "../support/cluster.js";

export const shell = (id, script, more) => ({ id, command: ["sh", "-c", script], ...more });

/** A script waits here until the file exists. It gives up after a minute, so that a failed test leaves nothing behind. */
export const untilExists = (file) => `for i in $(seq 3000); do [ -e ${file} ] && break; sleep 0.02; done`;

/** A script asks for another task's output with this, and then has `$answer` and `$path`. */
export const fetchLine = (request) =>
  `echo '${JSON.stringify({ fetch: request })}' >&3; read -r answer <&3; path=\${answer#*path\\":\\"}; path=\${path%%\\"*}`;

const keeperLeaves = (folder) => eventually(() => expect(existsSync(join(folder, "data/keeper.sock"))).toBe(false));

/** The keeper writes to the folder until it has left, which it does once the test's agents are killed. */
function agentFolder() {
  const folder = newFolder();
  onTestFinished(() => keeperLeaves(folder));
  return folder;
}

export function realAgent(name, url, { folder = agentFolder(), flags = [], env } = {}) {
  const [data, file] = [join(folder, "data"), join(folder, "node.json")];
  writeFileSync(file, JSON.stringify({ nodes: [{ id: name, resources: { cpu: 64, memory: "8Gi" } }] }));
  const args = [CLI, "agent", "--server", url, "--data", data, "--fleet", file, "--grace", "200ms", ...flags];
  const child = spawn(process.execPath, args, { env: { ...process.env, FLEETFIT_TOKEN: TOKEN, ...env } });
  const exit = once(child, "close");
  const agent = {
    folder,
    data,
    stderr: "",
    exit,
    kill: () => child.kill("SIGKILL") && exit,
    keeperHasLeft: () => keeperLeaves(folder),
  };
  child.stderr.on("data", (text) => (agent.stderr += text));
  onTestFinished(agent.kill);
  return agent;
}

export function helpersFor(client) {
  return {
    run: (job) => client.submitJob(job).then(() => client.waitForJob(job.id)),
    logOf: (id, options) => textOf(client.getLog(id, options)),
    fileOf: (id, path) => textOf(client.getFile(id, path)),
    /** Resolves to the words of the first line that the job prints. */
    firstWords: (id) =>
      eventually(async () => {
        const log = await textOf(client.getLog(id));
        expect(log).toContain("\n");
        return log.split("\n")[0].split(" ");
      }),
  };
}
