// Two controllers and four agents as real processes, with a cable that can be cut wherever two of them talk.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Client, createClient } from "../../../service/client/index.js";
import type { Job } from "../../../service/protocol/api.js";
import { Daemon, newAgent, TOKEN } from "./daemon.js";
import { Ledger } from "./ledger.js";
import { Cable } from "./network.js";
import { PATIENCE, until } from "./wait.js";

const NODES = ["n1", "n2", "n3", "n4"];
export const SLOTS_PER_NODE = 4;

export interface ClusterController {
  readonly daemon: Daemon;
  /** Clients, agents and the other controller all reach it through this. */
  readonly front: Cable;
  readonly database: Cable;
  /** This asks it alone, and only once. */
  readonly client: Client;
}

export interface ClusterAgent {
  readonly daemon: Daemon;
  /** It has one cable to each controller. */
  readonly cables: readonly Cable[];
}

export interface Roles {
  epoch: number;
  primary: ClusterController;
  standby: ClusterController;
}

async function newController(folder: string, name: string, url: string, flags: string[]): Promise<ClusterController> {
  const database = await Cable.to(() => Number(new URL(url).port));
  // The controller takes any free port at each start, so that it cannot find its port taken.
  let port = 0;
  const front = await Cable.to(() => {
    const listening = daemon.isRunning ? daemon.logged("listening").at(-1) : undefined;
    if (listening) port = Number(new URL(listening.url as string).port);
    return port;
  });
  const daemon = new Daemon(folder, name, [
    ...["server", "--listen", "127.0.0.1:0", "--advertise", front.url],
    ...["--database", url.replace(/:\d+\//, `:${database.port}/`), ...flags],
  ]);
  return { daemon, front, database, client: createClient({ server: front.url, token: TOKEN, patience: 0 }) };
}

export class Cluster {
  readonly folder = mkdtempSync(join(tmpdir(), "fleetfit-cluster-"));
  readonly ledger = new Ledger(this.folder);
  readonly controllers: ClusterController[] = [];
  readonly agents: ClusterAgent[] = [];
  /** This asks both controllers, and keeps trying through a failover. */
  client!: Client;

  async start(database: string, ...flags: string[]): Promise<void> {
    const { folder, controllers, agents } = this;
    for (const name of ["a", "b"]) controllers.push(await newController(folder, name, database, flags));
    for (const id of NODES) {
      const cables = await Promise.all(controllers.map(({ front }) => Cable.to(() => front.port)));
      const servers = cables.map(({ url }) => url);
      agents.push({ daemon: newAgent(folder, id, SLOTS_PER_NODE, servers), cables });
    }
    this.client = createClient({ server: controllers.map(({ front }) => front.url), token: TOKEN, patience: PATIENCE });
    await this.heal();
  }

  get daemons(): Daemon[] {
    return [...this.controllers, ...this.agents].map(({ daemon }) => daemon);
  }

  agent(id: string): ClusterAgent {
    return this.agents[NODES.indexOf(id)];
  }

  async roles(): Promise<Roles> {
    const { epoch, primary } = await this.client.getStatus();
    const [a, b] = this.controllers;
    return a.front.url === primary ? { epoch, primary: a, standby: b } : { epoch, primary: b, standby: a };
  }

  /** Resolves when the standby says that it leads. It is asked nothing that it would pass on to a paused primary. */
  async takeover({ standby }: Roles): Promise<void> {
    await until(`${standby.daemon.name} to lead`, async () => (await roleOf(standby)) === "primary");
  }

  ended(id: string, client = this.client): Promise<Job> {
    return until(`${id} to end`, async () => {
      const job = await client.getJob(id);
      return job.endedAt !== undefined && job;
    });
  }

  /** Mends every cable and runs every process. Resolves when both controllers answer and every node is connected. */
  async heal(): Promise<void> {
    for (const cable of this.cables) cable.mend();
    for (const daemon of this.daemons) daemon.run();
    for (const { client, daemon } of this.controllers) {
      await until(
        `every node to be connected, according to ${daemon.name}`,
        async () => {
          const nodes = await client.listNodes();
          return nodes.filter(({ connected }) => connected).length === NODES.length;
        },
        50,
      );
    }
  }

  /** Returns the end of each log, to go with a failure. */
  describe(): string {
    return this.daemons.map((daemon) => `--- ${daemon.name}\n${daemon.log().slice(-2500)}`).join("\n");
  }

  async stop(): Promise<void> {
    this.ledger.releaseAll();
    await Promise.all(this.daemons.map((daemon) => daemon.kill()));
    for (const cable of this.cables) cable.close();
    await Promise.all(this.agents.map(({ daemon }) => daemon.keeperExit()));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private get cables(): Cable[] {
    const ofControllers = this.controllers.flatMap(({ front, database }) => [front, database]);
    return [...ofControllers, ...this.agents.flatMap(({ cables }) => cables)];
  }
}

export async function roleOf({ front }: ClusterController): Promise<string> {
  return (await (await fetch(`${front.url}/healthz`)).json()).role;
}
