// What an agent must remember of its cluster.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "../../protocol/private-file.js";
import { newSecret } from "../../protocol/secret.js";

export class Identity {
  readonly token: string;
  /** This is the highest epoch that the agent has seen. */
  epoch: number;
  private readonly file: string;

  constructor(folder: string) {
    this.file = join(folder, "identity.json");
    const saved = existsSync(this.file) ? JSON.parse(readFileSync(this.file, "utf8")) : undefined;
    this.token = saved?.token ?? newSecret();
    this.epoch = saved?.epoch ?? 0;
    if (!saved) this.save();
  }

  setEpoch(epoch: number): void {
    if (epoch === this.epoch) return;
    this.epoch = epoch;
    try {
      this.save();
    } catch {
      // A full disk must not cut the node off. The epoch in memory still holds until the agent restarts.
    }
  }

  private save(): void {
    writePrivateFile(this.file, JSON.stringify({ token: this.token, epoch: this.epoch }));
  }
}
