// Tracks the nodes of elastic tiers: when each comes up, what the fleet costs, and when an idle node is scaled in.
import type { FleetView } from "../../handle/index.js";
import type { Provision } from "../../model/results.js";
import type { EventQueue } from "./event-queue.js";

interface ElasticNode {
  readonly upAt: number;
  readonly costPerHour: number;
  /** Such a node is never scaled in: reserved capacity is paid for anyway, and a hot spare is meant to be idle. */
  readonly isKept: boolean;
  /** While the node is idle, this is the id of the event that will scale it in. */
  eventId: number | undefined;
}

export class ElasticNodes {
  /** This covers all nodes, elastic or not. */
  costPerHour = 0;
  provisioned = 0;
  scaledIn = 0;
  private totalLeadMs = 0;
  private readonly byNode = new Map<string, ElasticNode>();
  /** These nodes may have become idle, or busy, since the last review. */
  private readonly touched = new Set<string>();
  private readonly events: EventQueue;
  private readonly idleMs: number;
  private readonly remove: (id: string) => void;

  constructor(fleet: FleetView, events: EventQueue, idleMs: number, remove: (id: string) => void) {
    this.events = events;
    this.idleMs = idleMs;
    this.remove = remove;
    fleet.forEachNode((id, { costPerHour, tier, hotSpare }) => {
      const isKept = hotSpare || tier.launchMode === "reserved";
      if (tier.elastic) this.track(id, { upAt: 0, costPerHour, isKept, eventId: undefined });
      else this.costPerHour += costPerHour;
    });
  }

  get meanLeadMs(): number {
    return this.totalLeadMs / Math.max(1, this.provisioned);
  }

  /** A new node is paid for from now, although it is still coming up. */
  provision({ node, leadMs, costPerHour, launchMode }: Provision, now: number): void {
    this.provisioned++;
    this.totalLeadMs += leadMs;
    this.track(node, { upAt: now + leadMs, costPerHour, isKept: launchMode === "reserved", eventId: undefined });
  }

  upAt(node: string): number {
    return this.byNode.get(node)?.upAt ?? 0;
  }

  touch(node: string): void {
    if (this.byNode.has(node)) this.touched.add(node);
  }

  /** Schedules the scale-in of each node that has become idle, and cancels that of each that is busy again. */
  review(fleet: FleetView, now: number): void {
    if (this.touched.size === 0) return;
    for (const node of this.touched) {
      const elastic = this.byNode.get(node);
      if (!elastic || elastic.isKept) continue;
      if (fleet.isIdle(node)) {
        elastic.eventId ??= this.events.schedule(Math.max(now, elastic.upAt) + this.idleMs, () =>
          this.scaleIn(node, elastic),
        );
      } else if (elastic.eventId !== undefined) {
        this.events.cancel(elastic.eventId);
        elastic.eventId = undefined;
      }
    }
    this.touched.clear();
  }

  private track(node: string, elastic: ElasticNode): void {
    this.byNode.set(node, elastic);
    this.touched.add(node);
    this.costPerHour += elastic.costPerHour;
  }

  private scaleIn(node: string, { costPerHour }: ElasticNode): void {
    this.byNode.delete(node);
    this.costPerHour = Math.max(0, this.costPerHour - costPerHour);
    this.scaledIn++;
    this.remove(node);
  }
}
