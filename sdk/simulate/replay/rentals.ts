// The nodes of elastic tiers: when each is up, what they all cost, and when an idle one is given back.
import type { FleetView } from "../../handle/index.js";
import type { Provision } from "../../model/results.js";
import type { Agenda } from "./agenda.js";

interface Rental {
  readonly upAt: number;
  readonly costPerHour: number;
  /** Reserved capacity is paid for anyway, and a spare is there to be idle. */
  readonly isKept: boolean;
  /** The appointment to give it back, while it is idle. */
  due: number | undefined;
}

export class Rentals {
  /** Of all nodes, rented or not. */
  costPerHour = 0;
  provisioned = 0;
  scaledIn = 0;
  private totalLeadMs = 0;
  private readonly byNode = new Map<string, Rental>();
  /** Those that may have fallen idle, or busy, since the last review. */
  private readonly touched = new Set<string>();
  private readonly agenda: Agenda;
  private readonly idleMs: number;
  private readonly remove: (id: string) => void;

  constructor(fleet: FleetView, agenda: Agenda, idleMs: number, remove: (id: string) => void) {
    this.agenda = agenda;
    this.idleMs = idleMs;
    this.remove = remove;
    fleet.forEachNode((id, { costPerHour, tier, hotSpare }) => {
      if (tier.elastic) this.rent(id, 0, costPerHour, hotSpare || tier.launchMode === "reserved");
      else this.costPerHour += costPerHour;
    });
  }

  get meanLeadMs(): number {
    return this.totalLeadMs / Math.max(1, this.provisioned);
  }

  /** It is paid for from now, while it is still coming up. */
  provision({ node, leadMs, costPerHour, launchMode }: Provision, now: number): void {
    this.provisioned++;
    this.totalLeadMs += leadMs;
    this.rent(node, now + leadMs, costPerHour, launchMode === "reserved");
  }

  upAt(node: string): number {
    return this.byNode.get(node)?.upAt ?? 0;
  }

  touch(node: string): void {
    if (this.byNode.has(node)) this.touched.add(node);
  }

  /** Starts the clock of each node that has fallen idle, and stops that of each that is busy again. */
  review(fleet: FleetView, now: number): void {
    if (this.touched.size === 0) return;
    for (const node of this.touched) {
      const rental = this.byNode.get(node);
      if (!rental || rental.isKept) continue;
      if (fleet.isIdle(node)) {
        rental.due ??= this.agenda.add(Math.max(now, rental.upAt) + this.idleMs, () => this.giveBack(node, rental));
      } else if (rental.due !== undefined) {
        this.agenda.callOff(rental.due);
        rental.due = undefined;
      }
    }
    this.touched.clear();
  }

  private rent(node: string, upAt: number, costPerHour: number, isKept: boolean): void {
    this.byNode.set(node, { upAt, costPerHour, isKept, due: undefined });
    this.touched.add(node);
    this.costPerHour += costPerHour;
  }

  private giveBack(node: string, { costPerHour }: Rental): void {
    this.byNode.delete(node);
    this.costPerHour = Math.max(0, this.costPerHour - costPerHour);
    this.scaledIn++;
    this.remove(node);
  }
}
