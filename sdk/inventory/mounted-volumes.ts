// Where volumes are mounted now, and where those that a transaction has unmounted were left.
import type { Definition } from "../model/definition.js";
import { adjustCount } from "../model/dictionary.js";
import type { Binding } from "./binding.js";

/** This maps a slot to a count, and holds no zeros. */
export type SlotCounts = ReadonlyMap<number, number>;

const NOWHERE: SlotCounts = new Map();

/** Adds to one count, and returns it. */
function adjust(counts: Map<string, Map<number, number>>, key: string, slot: number, sign: number): number {
  const bySlot = counts.get(key) ?? new Map<number, number>();
  const count = adjustCount(bySlot, slot, sign);
  if (bySlot.size > 0) counts.set(key, bySlot);
  else counts.delete(key);
  return count;
}

/** Counts the users of each named volume, and the volumes of each driver, by node. */
export class MountedVolumes {
  private readonly users = new Map<string, Map<number, number>>();
  /** Users may disagree about a volume's driver, so those that state each one are counted separately. */
  private readonly usersThroughDriver = new Map<string, Map<number, number>>();
  private readonly attached = new Map<string, Map<number, number>>();

  /** Returns how many replicas mount the volume on each node. */
  usersOf(name: string): SlotCounts {
    return this.users.get(name) ?? NOWHERE;
  }

  /** Returns how many different volumes the driver has attached to each node. */
  attachedBy(driver: string): SlotCounts {
    return this.attached.get(driver) ?? NOWHERE;
  }

  /** Returns the nodes on which the volume counts towards the driver's limit already. */
  attachmentsOf(name: string, driver: string): SlotCounts {
    return this.usersThroughDriver.get(JSON.stringify([driver, name])) ?? NOWHERE;
  }

  update({ definition, replica, task, slot }: Binding, sign: number): void {
    if (task !== 0) return;
    for (const { name, driver } of definition.relations?.volumes?.mountsOf(replica) ?? []) {
      if (name !== undefined) adjust(this.users, name, slot, sign);
      if (driver === undefined) continue;
      const isFirstInOrLastOut =
        name === undefined ||
        adjust(this.usersThroughDriver, JSON.stringify([driver, name]), slot, sign) === (sign > 0 ? 1 : 0);
      if (isFirstInOrLastOut) adjust(this.attached, driver, slot, sign);
    }
  }
}

/** Returns the key of a replica's volume. A per-node replica has no lasting number, so its own volumes have none. */
function keyOf({ id, perNode, relations }: Definition, replica: number, position: number): string | undefined {
  const { name, topology } = relations?.volumes?.mountsOf(replica)[position] ?? {};
  if (topology === undefined || (name === undefined && perNode)) return undefined;
  return JSON.stringify([topology, name ?? [id, replica, position]]);
}

/**
 * A volume with a `topology` does not follow its replica. Moves, replacements and outages all unbind a replica before
 * they place it again, so the domain is noted here at that moment, and is kept until the transaction ends.
 */
export class VolumeHomes {
  private readonly domains = new Map<string, string>();
  private readonly noted: { readonly key: string; readonly mark: number }[] = [];

  /** Returns the domain in which the volume at this position of the workload's list was left, if it was. */
  domainOf(definition: Definition, replica: number, position: number): string | undefined {
    const key = this.domains.size > 0 ? keyOf(definition, replica, position) : undefined;
    return key === undefined ? undefined : this.domains.get(key);
  }

  /** Notes the domains of a binding's volumes. `mark` is the journal's length before the binding is removed. */
  note(
    { definition, replica }: Pick<Binding, "definition" | "replica">,
    labelOf: (key: string) => string | undefined,
    mark: number,
  ): void {
    definition.relations?.volumes?.mountsOf(replica).forEach(({ topology }, position) => {
      const key = keyOf(definition, replica, position);
      const domain = topology === undefined ? undefined : labelOf(topology);
      if (key === undefined || domain === undefined || this.domains.has(key)) return;
      this.domains.set(key, domain);
      this.noted.push({ key, mark });
    });
  }

  /** Takes note of where an earlier transaction left a replica's volumes. No rollback undoes it. */
  recall(definition: Definition, replica: number, labelOf: (key: string) => string | undefined): void {
    this.note({ definition, replica }, labelOf, -1);
  }

  /** The transaction has ended. */
  clear(): void {
    if (this.noted.length === 0) return;
    this.noted.length = 0;
    this.domains.clear();
  }

  /** Forgets what was noted from this point of the journal on. */
  rollback(mark: number): void {
    for (let last = this.noted.at(-1); last && last.mark >= mark; last = this.noted.at(-1)) {
      this.domains.delete(last.key);
      this.noted.pop();
    }
  }
}
