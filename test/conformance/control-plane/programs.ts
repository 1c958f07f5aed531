// Starts etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback, with their files in one folder.
import { type ChildProcess, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Api, LOOPBACK } from "./api.js";

export const PROGRAMS = ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl"];

/** With no kubelets, the node lifecycle controller would take every node for lost, so only these run. */
const CONTROLLERS = [
  "deployment",
  "replicaset",
  "statefulset",
  "daemonset",
  "job",
  "disruption",
  "resourcequota",
  "horizontal-pod-autoscaler",
  "persistentvolume-binder",
];

/** A Go program does less work in all if it runs on one thread, and collects garbage less often. */
export const THRIFTY_GO = { GOMAXPROCS: "1", GOGC: "400" };

const REQUESTS_PER_SECOND = 2000;
const START_TIMEOUT_MS = 240_000;

type Flags = Record<string, string | number | boolean>;

async function freePort() {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export class Programs {
  folder = mkdtempSync(join(tmpdir(), "fleetfit-conformance-"));
  private children = new Map<string, ChildProcess>();

  /** `goSettingsOf` returns what is added to a program's environment. */
  constructor(private readonly goSettingsOf: (program: string) => object = () => THRIFTY_GO) {
    process.on("exit", this.stop);
  }

  stop = () => {
    process.off("exit", this.stop);
    for (const child of this.children.values()) child.kill("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };

  write(name: string, content: string | object) {
    const path = join(this.folder, name);
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
    return path;
  }

  private launch(program: string, flags: Flags) {
    const log = openSync(join(this.folder, `${program}.log`), "w");
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const env = { ...process.env, ...this.goSettingsOf(program) };
    this.children.set(program, spawn(program, args, { stdio: ["ignore", log, log], env }));
    closeSync(log);
  }

  private assertRunning() {
    for (const [program, { exitCode, signalCode }] of this.children) {
      if (exitCode === null && signalCode === null) continue;
      throw new Error(`${program} stopped:\n${readFileSync(join(this.folder, `${program}.log`), "utf8").slice(-2000)}`);
    }
  }

  /** Starts a program that serves HTTPS under a certificate of its own making, and returns its client once it is up. */
  private async serve(
    program: string,
    flags: Flags,
    { certificate = program, health = "/readyz", token }: { certificate?: string; health?: string; token?: string },
  ) {
    const port = await freePort();
    this.launch(program, { ...flags, "bind-address": LOOPBACK, "secure-port": port, "cert-dir": this.folder });
    const deadline = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      await sleep(100);
      this.assertRunning();
      try {
        const api = new Api({ port, ca: readFileSync(join(this.folder, `${certificate}.crt`)), token });
        await api.send("GET", health);
        return api;
      } catch (cause) {
        if (Date.now() > deadline) throw new Error(`${program} did not start`, { cause });
      }
    }
  }

  async startEtcd() {
    const ports = await Promise.all([freePort(), freePort()]);
    const [clients, peers] = ports.map((port) => `http://${LOOPBACK}:${port}`);
    this.launch("etcd", {
      "data-dir": join(this.folder, "etcd"),
      "listen-client-urls": clients,
      "advertise-client-urls": clients,
      "listen-peer-urls": peers,
      "initial-advertise-peer-urls": peers,
      "initial-cluster": `default=${peers}`,
      "unsafe-no-fsync": true,
    });
    return new Api({ port: ports[0] });
  }

  async startApiServer(etcd: Api) {
    const token = randomUUID();
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const key = this.write("service-accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
    const flags = {
      "etcd-servers": `http://${LOOPBACK}:${etcd.options.port}`,
      "advertise-address": LOOPBACK,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": "10.0.0.0/24",
      "token-auth-file": this.write("tokens.csv", `${token},suite,suite,system:masters\n`),
      "anonymous-auth": false,
      "service-account-issuer": "conformance",
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "enable-priority-and-fairness": false,
      // Nothing reads events, which would be nearly half of the writes.
      "runtime-config": "/v1/events=false,events.k8s.io/v1=false",
      // These two wait for controllers that do not run here.
      "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition",
    };
    const api = await this.serve("kube-apiserver", flags, { certificate: "apiserver", token });
    const server = `https://${LOOPBACK}:${api.options.port}`;
    const kubeconfig = this.write("kubeconfig", {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "suite",
      contexts: [{ name: "suite", context: { cluster: "suite", user: "suite" } }],
      clusters: [{ name: "suite", cluster: { server, "certificate-authority": join(this.folder, "apiserver.crt") } }],
      users: [{ name: "suite", user: { token } }],
    });
    return { api, kubeconfig };
  }

  /** `settings` are the fields of its configuration that differ from the defaults. */
  startScheduler(kubeconfig: string, settings: object = {}) {
    const config = this.write("scheduler.json", {
      apiVersion: "kubescheduler.config.k8s.io/v1",
      kind: "KubeSchedulerConfiguration",
      clientConnection: { kubeconfig, qps: REQUESTS_PER_SECOND, burst: REQUESTS_PER_SECOND },
      leaderElection: { leaderElect: false },
      ...settings,
    });
    return this.serve("kube-scheduler", { config, "authorization-always-allow-paths": "/readyz,/metrics" }, {});
  }

  private startControllers(kubeconfig: string) {
    const flags = {
      kubeconfig,
      controllers: CONTROLLERS.map((name) => `${name}-controller`).join(","),
      "leader-elect": false,
      "kube-api-qps": REQUESTS_PER_SECOND,
      "kube-api-burst": REQUESTS_PER_SECOND,
      "horizontal-pod-autoscaler-sync-period": "300ms",
      "pvclaimbinder-sync-period": "1s",
      "authorization-always-allow-paths": "/healthz,/metrics",
    };
    return this.serve("kube-controller-manager", flags, { health: "/healthz" });
  }

  /** Returns a client for each program, and the path of a kubeconfig. */
  async start(extender: object) {
    const etcd = await this.startEtcd();
    const { api, kubeconfig } = await this.startApiServer(etcd);
    const [scheduler, controllers] = await Promise.all([
      this.startScheduler(kubeconfig, { podMaxBackoffSeconds: 1, extenders: [extender] }),
      this.startControllers(kubeconfig),
    ]);
    return { etcd, kubeconfig, api, scheduler, controllers };
  }
}
