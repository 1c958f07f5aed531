// Runs the real server, agent and commands as a user does.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../service/client/index.js";
import { scratchFolder, startFleetfit } from "../cli/support.js";
import { findProgram } from "../support/programs.js";
import { eventually, startAgent, TOKEN, textOf } from "./support/cluster.js";
import { freePort } from "./support/postgres.js";

const [openssl, prlimit] = [findProgram("openssl"), findProgram("prlimit")];

/** This is a home of its own, with a port for its server. */
async function workshop({ files, scheme = "http", ...variables } = {}) {
  const cwd = scratchFolder({ "node.json": { nodes: [{ id: "worker", resources: { cpu: 4 } }] }, ...files });
  const listen = `127.0.0.1:${await freePort()}`;
  const url = `${scheme}://${listen}`;
  const env = { PATH: process.env.PATH, XDG_STATE_HOME: cwd, FLEETFIT_SERVER: url, ...variables };
  const start = (line, more) => startFleetfit(line, { cwd, env: { ...env, ...more } });
  async function run(line, more) {
    const command = start(line, more);
    return { status: await command.ended, stdout: command.stdout, stderr: command.stderr };
  }
  async function server(flags = "") {
    const started = start(`server --listen ${listen} ${flags}`.trim());
    await eventually(() => expect(started.stderr).toContain('"msg":"leading"'));
    return started;
  }
  const agent = (more) => start(`agent --server ${url} --fleet node.json`, more);
  const client = (patience = 30_000) => createClient({ server: url, token: TOKEN, patience });
  return { cwd, url, run, server, agent, client };
}

test("the quick start needs no set-up, and the commands follow a job through its life", async () => {
  const { cwd, run, server } = await workshop({
    files: {
      "work.sh": 'echo hello; echo 42 >"$FLEETFIT_OUTPUT/answer"; ln -s "$0" "$FLEETFIT_OUTPUT/link"; exit 3',
      "jobs.yaml": "workloads:\n  - { id: large, command: [sleep, '1'], resources: { cpu: 9999 } }\n",
      "typo.yaml": "workloads:\n  - { id: fine, command: [sleep, '1'] }\n  - { id: typo, comand: [ls] }\n",
    },
  });
  const controller = await server("--with-agent");
  expect(statSync(join(cwd, "fleetfit/server/token")).mode & 0o777).toBe(0o600);
  expect(await run(`job submit --id work --follow -- sh ${cwd}/work.sh`)).toEqual({
    status: 1,
    stdout: "hello\n",
    stderr: "submitted work\nwork failed with exit code 3\n",
  });
  const [answer, link, large, typo, missing, nodes] = await Promise.all(
    [
      "job get work answer",
      "job get work link",
      "job submit -w jobs.yaml",
      "job submit -w typo.yaml",
      "job show none",
      "node list --json",
    ].map((line) => run(line)),
  );
  expect([answer.stdout, link.status, large.stdout]).toEqual(["42\n", 2, "large\n"]);
  expect([typo.status, typo.stderr]).toEqual([2, expect.stringMatching(/typo\.yaml, line 3.*comand/)]);
  expect([missing.status, missing.stderr]).toEqual([2, 'error: there is no job "none", live or in the history\n']);
  const [{ id }] = JSON.parse(nodes.stdout).nodes;
  const [listed, shown] = await Promise.all([
    run("job list"),
    run("job show large"),
    run(`node set ${id} --label rack=r`),
  ]);
  expect(listed.stdout).toMatch(/^JOB .*\nlarge +queued .*\nwork +exited +3 +admin .*\n$/);
  expect(shown.stdout).toMatch(/^large waits: .*cpu/);
  expect((await run("job cancel large")).stdout).toBe("large was cancelled\n");
  expect((await run(`node show ${id}`)).stdout).toContain("rack=r");
  controller.kill("SIGTERM");
  expect(await controller.ended).toBe(0);
});

test("the manual's commands give a user an account in a pool, and `set` keeps what it is not told to change", async () => {
  const { run, server, client, url } = await workshop({ FLEETFIT_TOKEN: TOKEN });
  await server();
  startAgent("box-1", url);
  await eventually(() => client().getNode("box-1"));
  const [example] = /^fleetfit pool set.*?(?=\n```)/ms.exec(readFileSync("docs/service.md", "utf8"));
  const results = [];
  for (const line of example.split("\n")) results.push(await run(line.replace("fleetfit ", "")));
  expect(results.filter(({ status }) => status !== 0)).toEqual([]);
  const asAnn = { FLEETFIT_TOKEN: results.at(-1).stdout.trim() };
  expect((await run("job submit --id hers -- true", asAnn)).status).toBe(0);
  await eventually(async () => expect((await client().getJob("hers")).tasks).toMatchObject([{ node: "box-1" }]));
  const lines = ["account set vision --quota cpu=2", "user list", "pool list", "user set admin", "pool remove lab"];
  const [account, users, pools, admin, inUse, promotion] = await Promise.all([
    ...lines.map((line) => run(line)),
    run("user set ann --role administrator", asAnn),
  ]);
  expect(account.stdout).toMatch(/^vision +ann +lab +gpu=4,cpu=2$/m);
  expect(users.stdout).toMatch(/^ann +user +vision$/m);
  expect(pools.stdout).toMatch(/^lab +default +1\ndefault +0$/m);
  expect([admin.stdout, inUse.status, promotion.status]).toEqual([expect.stringContaining("administrator"), 2, 2]);
  expect((await run("user remove ann")).stdout).toBe("ann is removed\n");
});

test("a service's update that cannot begin is reported, when it is submitted and when it is shown", async () => {
  const { run, server, client, url } = await workshop({ FLEETFIT_TOKEN: TOKEN });
  await server();
  startAgent("a", url);
  await client().putService({ id: "web", command: ["serve"] });
  await eventually(async () => expect((await client().getService("web")).running).toBe(1));
  const holdUp = /has 1 of 1 replicas running; its update or move waits: .*cpu/;
  expect((await run("job submit --service --id web --cpu 99 -- serve")).stderr).toMatch(holdUp);
  expect((await run("job show web")).stdout).toMatch(holdUp);
});

test("a killed controller loses no accepted job, and starts none twice", async () => {
  const { cwd, server, agent, client } = await workshop({ FLEETFIT_TOKEN: TOKEN });
  const [controller, admin, file] = [await server(), client(), join(cwd, "starts")];
  agent();
  const ids = Array.from({ length: 12 }, (_, index) => `job${index}`).sort();
  const submit = (id) =>
    admin.submitJob({ id, command: ["sh", "-c", `echo ${id} >>"$0"; sleep 0.3`, file] }, { idempotencyKey: id });
  const starts = () => readFileSync(file, "utf8").trim().split("\n").sort();
  await Promise.all(ids.map(submit));
  await eventually(() => expect(starts().length).toBeGreaterThanOrEqual(4));
  controller.kill("SIGKILL");
  await controller.ended;
  await server();
  await submit(ids[0]);
  for (const id of ids) expect(await admin.waitForJob(id)).toMatchObject({ exitCode: 0 });
  expect(starts()).toEqual(ids);
});

test.skipIf(!prlimit)(
  "a disk that takes no more refuses new work, answers reads, and stops no running job",
  async () => {
    const { cwd, url, server, agent, client } = await workshop({ FLEETFIT_TOKEN: TOKEN });
    const controller = await server();
    const limitFiles = (bytes) =>
      execFileSync(prlimit, ["--pid", `${JSON.parse(controller.stderr.split("\n")[0]).pid}`, `--fsize=${bytes}:`]);
    agent();
    await client().submitJob({
      id: "runs",
      command: ["sh", "-c", 'echo once; while [ -d "$0" -a ! -e "$0/go" ]; do sleep 0.1; done', cwd],
    });
    await eventually(async () => expect(await client().getJob("runs")).toMatchObject({ state: "running" }));
    limitFiles(1);
    await expect(client(1500).submitJob({ id: "refused", command: ["true"] })).rejects.toMatchObject({ status: 503 });
    expect(await client().listJobs()).toMatchObject([{ id: "runs", state: "running" }]);
    await expect(client(0).cancelJob("runs")).rejects.toMatchObject({ status: 503 });
    await expect(createClient({ server: url, token: "wrong" }).listJobs()).rejects.toMatchObject({ status: 401 });
    limitFiles("unlimited");
    expect(await client().listJobs()).toMatchObject([{ id: "runs", state: "running" }]);
    execFileSync("touch", [join(cwd, "go")]);
    expect(await client().waitForJob("runs")).toMatchObject({ exitCode: 0 });
    expect(await textOf(client().getLog("runs"))).toBe("once\n");
  },
);

test.skipIf(!openssl)("over TLS, an agent joins with a join token and runs a job", async () => {
  const { cwd, run, server, agent } = await workshop({ scheme: "https", NODE_EXTRA_CA_CERTS: "cert.pem" });
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test";
  execFileSync(openssl, `${request} -addext subjectAltName=IP:127.0.0.1`.split(" "), { cwd, stdio: "ignore" });
  await server("--tls-cert cert.pem --tls-key key.pem");
  agent({ FLEETFIT_TOKEN: (await run("token create --join")).stdout.trim() });
  expect(await run("job submit --follow -- echo private")).toMatchObject({ status: 0, stdout: "private\n" });
});

test("a server that cannot start says why, and shows no password", async () => {
  const { run } = await workshop({ files: { "fleetfit.db": "x".repeat(4096) } });
  const [port, closed] = [await freePort(), await freePort()];
  const cases = [
    ["--data .", /cannot use the database .*fleetfit\.db: .*not a database/],
    [`--database postgres://me:hunter2@127.0.0.1:${closed}/x`, /cannot use the database: .*ECONNREFUSED/],
    ["--database mysql://me:hunter2@127.0.0.1/x", /takes a URL such as postgres/],
    ["--tls-cert node.json", /give both --tls-cert and --tls-key/],
    ["--data weak", /the first token must be 16 to 256/],
  ];
  for (const [flags, message] of cases) {
    const { status, stderr } = await run(`server --listen 127.0.0.1:${port} ${flags}`, { FLEETFIT_TOKEN: "short" });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).not.toContain("hunter2");
  }
});

test("a command that starts before the first controller has saved its token waits for that", async () => {
  const { cwd, url, run } = await workshop();
  const starting = createServer((_, response) => {
    mkdirSync(join(cwd, "fleetfit/server"), { recursive: true });
    writeFileSync(join(cwd, "fleetfit/server/token"), TOKEN);
    response.end('{ "role": "standby", "jobs": [] }');
  }).listen(Number(new URL(url).port), "127.0.0.1");
  onTestFinished(() => void starting.close());
  expect(await run("job list")).toMatchObject({ status: 0, stderr: "there are no jobs\n" });
});
