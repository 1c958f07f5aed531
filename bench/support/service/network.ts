// Partitions. In a network namespace of our own the kernel drops the packets; elsewhere a proxy holds the bytes back.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

const OUTER_NAMESPACE = "FLEETFIT_OUTER_NAMESPACE";
/** The resolver wants a second address, and the rule for local routes must come after the rules that drop packets. */
const SET_UP =
  "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && ip rule add pref 100 lookup local && ip rule del pref 0";

const ownNamespace = (): string => readlinkSync("/proc/self/ns/net");

/** This process has nothing but a loopback interface, which it shares with no other part of the machine. */
export const isIsolated = process.env[OUTER_NAMESPACE] !== undefined && process.env[OUTER_NAMESPACE] !== ownNamespace();

/**
 * Runs this program again in new network and process namespaces, so that nothing that it starts outlives it. Returns its
 * status, or undefined if the machine does not allow that.
 */
export function rerunIsolated(): number | undefined {
  const unshare = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c"];
  if (spawnSync("unshare", [...unshare, `${SET_UP} && ip rule add dport 1 blackhole`]).status !== 0) return undefined;
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, [OUTER_NAMESPACE]: ownNamespace() };
  // The shell stays, since the first process of a namespace must reap the orphans.
  const script = `${SET_UP} && "$@"; exit $?`;
  return spawnSync("unshare", [...unshare, script, "sh", ...command], { env, stdio: "inherit" }).status ?? 1;
}

/** This is a port that leads to another. While it is cut, neither side hears anything, not even that the other has gone. */
export class Cable {
  private readonly server = createServer({ noDelay: true }, (near) => this.accept(near));
  private readonly sockets = new Set<Socket>();
  private held: (() => void)[] | undefined;
  private readonly target: () => number;

  static async to(target: () => number): Promise<Cable> {
    const cable = new Cable(target);
    await once(cable.server.listen(0, "127.0.0.1"), "listening");
    return cable;
  }

  private constructor(target: () => number) {
    this.target = target;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  cut(): void {
    if (this.held) return;
    this.held = [];
    this.changeRules("add");
  }

  mend(): void {
    const { held } = this;
    if (!held) return;
    this.held = undefined;
    this.changeRules("del");
    for (const deliver of held) deliver();
  }

  close(): void {
    this.mend();
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private changeRules(verb: "add" | "del"): void {
    if (!isIsolated) return;
    const rules = ["sport", "dport"].map((end) => `rule ${verb} pref 10 ${end} ${this.port} blackhole\n`);
    execFileSync("ip", ["-batch", "-"], { input: rules.join("") });
  }

  private pass(deliver: () => void): void {
    if (this.held) this.held.push(deliver);
    else deliver();
  }

  private accept(near: Socket): void {
    const far = connect({ port: this.target(), host: "127.0.0.1", noDelay: true });
    this.forward(near, far);
    this.forward(far, near);
  }

  private forward(from: Socket, to: Socket): void {
    this.sockets.add(from);
    from.on("data", (bytes) => this.pass(() => to.write(bytes))).on("error", () => {});
    from.on("close", () => {
      this.sockets.delete(from);
      this.pass(() => to.destroySoon());
    });
  }
}
