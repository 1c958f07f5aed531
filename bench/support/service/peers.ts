// Slurm and Nomad, each tuned for short jobs. They run as nobody, and only in a network namespace of our own.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { NOBODY } from "./postgres.js";
import { send } from "./solo.js";
import { type Contender, SLOTS } from "./speed.js";
import { until } from "./wait.js";

class Sandbox {
  readonly folder = mkdtempSync(join(tmpdir(), "fleetfit-peer-"));
  readonly env: NodeJS.ProcessEnv = { PATH: process.env.PATH, HOME: this.folder, TMPDIR: this.folder };
  private readonly options = { ...NOBODY, cwd: this.folder, env: this.env };
  private readonly daemons: ChildProcess[] = [];

  constructor() {
    this.give(this.folder);
  }

  write(name: string, content: string | Buffer): string {
    const path = join(this.folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    this.give(path);
    return path;
  }

  start(program: string, ...args: string[]): void {
    this.daemons.push(spawn(program, args, { ...this.options, stdio: "ignore" }));
  }

  async run(program: string, ...args: string[]): Promise<string> {
    return (await promisify(execFile)(program, args, this.options)).stdout.trim();
  }

  readonly stop = async (): Promise<void> => {
    for (const daemon of this.daemons) if (daemon.kill("SIGKILL")) await once(daemon, "exit");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };

  private give(path: string): void {
    if (NOBODY) chownSync(path, NOBODY.uid, NOBODY.gid);
  }
}

export async function startSlurm(): Promise<Contender> {
  const box = new Sandbox();
  const { folder, stop } = box;
  const [host] = hostname().split(".");
  const munge = join(folder, "munge");
  const settings = {
    ClusterName: "bench",
    SlurmctldHost: `${host}(127.0.0.1)`,
    SlurmUser: "nobody",
    SlurmdUser: "nobody",
    AuthInfo: `socket=${munge}.socket`,
    StateSaveLocation: folder,
    SlurmdSpoolDir: join(folder, "spool"),
    SlurmctldPidFile: join(folder, "controller.pid"),
    SlurmdPidFile: join(folder, "worker.pid"),
    MailProg: "/bin/true",
    ProctrackType: "proctrack/pgid",
    SelectType: "select/cons_tres",
    SelectTypeParameters: "CR_CPU",
    SlurmdParameters: "config_overrides",
    SchedulerType: "sched/builtin",
    SchedulerParameters: "batch_sched_delay=0,sched_min_interval=0,default_queue_depth=1000",
    SlurmctldDebug: "error",
    SlurmdDebug: "error",
    NodeName: `${host} NodeAddr=127.0.0.1 CPUs=${SLOTS}`,
    PartitionName: "all Nodes=ALL Default=YES State=UP",
  };
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}\n`);
  box.env.SLURM_CONF = box.write("slurm.conf", lines.join(""));
  box.write("munge.key", randomBytes(128));
  const files = ["key", "pid", "seed", "log"].map((kind) => `--${kind}-file=${munge}.${kind}`);
  box.start("munged", "--foreground", "--force", "--num-threads=10", `--socket=${munge}.socket`, ...files);
  await until("munged", () => existsSync(`${munge}.socket`));
  box.start("slurmctld", "-D");
  box.start("slurmd", "-D");
  await until("Slurm's node", async () => (await box.run("sinfo", "-h", "-o%t")) === "idle", 200);
  return {
    folder,
    stop,
    submit: (command) => box.run("sbatch", "-o/dev/null", "--wrap", command.map((word) => `'${word}'`).join(" ")),
    isBusy: async () => (await box.run("squeue", "-h", "-o%i")) !== "",
    succeeded: async () => (await box.run("squeue", "-h", "-tCD", "-o%i")).split("\n").length,
  };
}

export async function startNomad(): Promise<Contender> {
  const box = new Sandbox();
  const { folder, stop } = box;
  const start = (name: string, port: number, role: object): void => {
    const settings = {
      name,
      data_dir: join(folder, name),
      bind_addr: "127.0.0.1",
      ports: { http: port, rpc: port + 1, serf: port + 2 },
      advertise: { http: "127.0.0.1", rpc: "127.0.0.1", serf: "127.0.0.1" },
      limits: { http_max_conns_per_client: 0 },
      // By default it looks for updates, Consul and Docker.
      disable_update_check: true,
      consul: { address: "http://", auto_advertise: false, server_auto_join: false, client_auto_join: false },
      plugin: [{ raw_exec: { config: { enabled: true } } }, { docker: { config: { endpoint: box.env.DOCKER_HOST } } }],
      ...role,
    };
    box.start("nomad", "agent", `-config=${box.write(`${name}.json`, JSON.stringify(settings))}`);
  };
  const url = "http://127.0.0.1:4646/v1";
  const get = async (path: string) => JSON.parse(await send("GET", `${url}/${path}`));
  box.env.DOCKER_HOST = `unix://${folder}/no-docker`;

  start("server", 4646, { server: { enabled: true, bootstrap_expect: 1 } });
  await until("Nomad's leader", () => get("status/leader"), 200);
  const client = {
    enabled: true,
    servers: ["127.0.0.1:4647"],
    network_interface: "lo",
    alloc_mounts_dir: join(folder, "mounts"),
    cpu_total_compute: SLOTS * 100,
    memory_total_mb: 1e6,
    disk_total_mb: 1e7,
    gc_max_allocs: 1e5,
    // The other fingerprints ask the clouds' metadata services.
    options: {
      "fingerprint.allowlist": "arch,cgroup,cpu,host,memory,network,nomad,signal,storage",
      "driver.allowlist": "raw_exec",
    },
  };
  start("client", 4656, { client });
  await until("Nomad's node", async () => (await get("nodes"))[0].Status === "ready", 200);
  let serial = 0;
  return {
    folder,
    stop,
    submit([command, ...args]) {
      const task = {
        Name: "main",
        Driver: "raw_exec",
        Config: { command, args },
        Resources: { CPU: 100, MemoryMB: 10 },
        LogConfig: { Disabled: true, MaxFiles: 1, MaxFileSizeMB: 1 },
      };
      const TaskGroups = [{ Name: "main", EphemeralDisk: { SizeMB: 10 }, Tasks: [task] }];
      return send("POST", `${url}/jobs`, { Job: { ID: `job-${serial++}`, Type: "batch", TaskGroups } });
    },
    isBusy: async () => (await get(`jobs?per_page=1&filter=${encodeURIComponent('Status != "dead"')}`)).length > 0,
    succeeded: async () => (await get(`allocations?filter=${encodeURIComponent('ClientStatus == "complete"')}`)).length,
  };
}
