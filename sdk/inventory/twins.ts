/**
 * Two nodes that were provisioned from one offering are twins: they differ only in their names. What is known of one
 * mostly holds for the other, so caches need not start again for each new node.
 */
export class Twins {
  /** This gives the slot of the latest node from each offering. */
  private readonly latest = new Map<number, number>();
  private removalsVersion = -1;
  /** This lists the older twin of each node that was provisioned since the nodes last changed in any other way. */
  private olderTwins: number[] = [];
  private nodesVersion = -1;

  /** Notes the node that has just been provisioned, and the inventory's versions after that. */
  add(offering: number, slot: number, nodesVersion: number, removalsVersion: number): void {
    if (removalsVersion !== this.removalsVersion) this.latest.clear();
    const twin = this.latest.get(offering);
    // Any other change since the last node, such as a growth of every mask, starts the list again.
    if (twin === undefined || nodesVersion !== this.nodesVersion + 1) this.olderTwins = [];
    else this.olderTwins.push(twin);
    this.latest.set(offering, slot);
    this.nodesVersion = nodesVersion;
    this.removalsVersion = removalsVersion;
  }

  /** If only twins were added between these two versions, returns the older twin of each, in the order of slots. */
  addedBetween(before: number, now: number): number[] | undefined {
    const added = now - before;
    const first = this.olderTwins.length - added;
    return now === this.nodesVersion && first >= 0 ? this.olderTwins.slice(first) : undefined;
  }
}
