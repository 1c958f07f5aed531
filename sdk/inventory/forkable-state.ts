import type { Change, Inventory } from "./inventory.js";

/** A version is one state of a fleet. Unless the inventory holds it now, it is `toward`'s state with `changes` undone. */
interface Version {
  toward: Version | undefined;
  changes: readonly Change[];
}

/** The backing is an inventory with its caches. It is shared once any fleet that uses it has been forked. */
interface Backing<SolverState> {
  readonly solver: SolverState;
  shared: boolean;
}

const NO_CHANGES: readonly Change[] = [];
/** Walking this few changes costs no more than a decision, so it never counts toward a copy. */
const FREE_CHANGES = 64;
const MIN_COPY_COST = 1024;

/**
 * This is one fleet's view of an inventory that it may share with its forks: a persistent structure by rerooting, as in
 * Baker's arrays. The inventory holds the state of the fleet that was used last, and every other is reached by undoing
 * changes. So a fork costs nothing, keeps the caches warm, and needs no freeing. Once sharing has cost a fleet as much
 * as a copy would, in time or in retained changes, it takes a copy.
 */
export class ForkableState<SolverState extends { readonly inventory: Inventory }> {
  /** This is told of each transaction that is kept. A fork does not inherit it. */
  onCommit: ((changes: readonly Change[], inventory: Inventory) => void) | undefined = undefined;
  private readonly withCaches: (inventory: Inventory) => SolverState;
  private backing: Backing<SolverState>;
  private version: Version;
  private sharingCost = 0;

  private constructor(
    withCaches: (inventory: Inventory) => SolverState,
    backing: Backing<SolverState>,
    version: Version,
  ) {
    this.withCaches = withCaches;
    this.backing = backing;
    this.version = version;
  }

  /** `withCaches` gives an inventory its caches; it is called again for each copy. */
  static start<SolverState extends { readonly inventory: Inventory }>(
    inventory: Inventory,
    withCaches: (inventory: Inventory) => SolverState,
  ): ForkableState<SolverState> {
    return new ForkableState(
      withCaches,
      { solver: withCaches(inventory), shared: false },
      { toward: undefined, changes: NO_CHANGES },
    );
  }

  fork(): ForkableState<SolverState> {
    // A fork inherits the cost so far. Were that near the limit, each of many forks would soon take a copy.
    if (2 * this.sharingCost > this.copyCost) {
      this.checkOut();
      this.takeCopy();
    }
    this.backing.shared = true;
    const fork = new ForkableState(this.withCaches, this.backing, this.version);
    fork.sharingCost = this.sharingCost;
    return fork;
  }

  /** Runs `work` on this fleet's state, and undoes whatever it changed. */
  peek<T>(work: (solver: SolverState) => T): T {
    return this.transact(work, "rollback");
  }

  /** Runs `work` on this fleet's state, and keeps its changes unless it throws. */
  change<T>(work: (solver: SolverState) => T): T {
    return this.transact(work, "commit");
  }

  private get copyCost(): number {
    return this.backing.solver.inventory.size + MIN_COPY_COST;
  }

  private transact<T>(work: (solver: SolverState) => T, ending: "commit" | "rollback"): T {
    this.checkOut();
    const { nodes } = this.backing.solver.inventory;
    // A copy has no gaps, so it is also how columns shrink.
    if (this.sharingCost > this.copyCost || 2 * nodes.gaps > this.copyCost) this.takeCopy();
    const { solver } = this.backing;
    let succeeded = false;
    solver.inventory.begin();
    try {
      const result = work(solver);
      succeeded = true;
      return result;
    } finally {
      if (!succeeded || ending === "rollback") solver.inventory.rollback(0);
      const changes = solver.inventory.commit();
      this.advance(changes);
      if (changes.length > 0) this.onCommit?.(changes, solver.inventory);
    }
  }

  /** Starts a new version after a commit, so that the forks that are still at the old one can get back to it. */
  private advance(changes: readonly Change[]): void {
    if (!this.backing.shared || changes.length === 0) return;
    const version = { toward: undefined, changes: NO_CHANGES };
    this.version.toward = version;
    this.version.changes = changes;
    this.version = version;
    this.sharingCost += changes.length;
  }

  /** Brings the inventory to this fleet's version, and reverses the links on the way so that all lead here. */
  private checkOut(): void {
    if (!this.version.toward) return;
    const path: Version[] = [];
    for (let version: Version | undefined = this.version; version; version = version.toward) path.push(version);
    let walked = 0;
    for (let step = path.length - 2; step >= 0; step--) {
      const [next, current] = [path[step], path[step + 1]];
      walked += next.changes.length;
      current.changes = this.backing.solver.inventory.revert(next.changes);
      current.toward = next;
      next.changes = NO_CHANGES;
      next.toward = undefined;
    }
    this.sharingCost += Math.max(0, walked - FREE_CHANGES);
  }

  private takeCopy(): void {
    this.backing = { solver: this.withCaches(this.backing.solver.inventory.clone()), shared: false };
    this.version = { toward: undefined, changes: NO_CHANGES };
    this.sharingCost = 0;
  }
}
