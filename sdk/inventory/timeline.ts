import type { Change, Inventory } from "./inventory.js";

/** One state of a fleet. Unless it is the one in the inventory, it is `toward`'s state with `changes` undone. */
interface Version {
  toward: Version | undefined;
  changes: readonly Change[];
}

/** An inventory with its caches, and whether more than one fleet has ever lived in it. */
interface Home<SolverState> {
  readonly solver: SolverState;
  shared: boolean;
}

const NO_CHANGES: readonly Change[] = [];
/** Walking this few changes costs no more than a decision, so it never counts toward a copy. */
const FREE_WALK = 64;
const MIN_COPY_COST = 1024;

/**
 * One fleet's handle on an inventory that it may share with its forks. The inventory holds the state of whichever was
 * used last, and the others are reached by undoing changes. So a fork costs nothing, keeps the caches warm, and needs
 * no freeing. When sharing has cost a fleet as much as a copy would, in time or in retained changes, it takes a copy.
 */
export class Timeline<SolverState extends { readonly inventory: Inventory }> {
  private readonly settle: (inventory: Inventory) => SolverState;
  private home: Home<SolverState>;
  private version: Version;
  private sharingCost = 0;

  private constructor(settle: (inventory: Inventory) => SolverState, home: Home<SolverState>, version: Version) {
    this.settle = settle;
    this.home = home;
    this.version = version;
  }

  /** `settle` gives an inventory its caches; it is called again for each copy. */
  static start<SolverState extends { readonly inventory: Inventory }>(
    inventory: Inventory,
    settle: (inventory: Inventory) => SolverState,
  ): Timeline<SolverState> {
    return new Timeline(
      settle,
      { solver: settle(inventory), shared: false },
      { toward: undefined, changes: NO_CHANGES },
    );
  }

  fork(): Timeline<SolverState> {
    // A fork inherits the cost so far. Were that near the limit, each of many forks would soon take a copy.
    if (2 * this.sharingCost > this.copyCost) {
      this.checkOut();
      this.moveOut();
    }
    this.home.shared = true;
    const fork = new Timeline(this.settle, this.home, this.version);
    fork.sharingCost = this.sharingCost;
    return fork;
  }

  /** Runs `work` on this fleet's state, and undoes whatever it changed. */
  peek<T>(work: (solver: SolverState) => T): T {
    return this.transact(work, false);
  }

  /** Runs `work` on this fleet's state, and keeps its changes unless it throws. */
  change<T>(work: (solver: SolverState) => T): T {
    return this.transact(work, true);
  }

  private get copyCost(): number {
    return this.home.solver.inventory.size + MIN_COPY_COST;
  }

  private transact<T>(work: (solver: SolverState) => T, keep: boolean): T {
    this.checkOut();
    const { nodes } = this.home.solver.inventory;
    // A copy has no gaps, so it is also how columns shrink.
    if (this.sharingCost > this.copyCost || 2 * nodes.gaps > this.copyCost) this.moveOut();
    const { solver } = this.home;
    let succeeded = false;
    solver.inventory.begin();
    try {
      const result = work(solver);
      succeeded = true;
      return result;
    } finally {
      if (!succeeded || !keep) solver.inventory.rollback(0);
      this.advance(solver.inventory.commit());
    }
  }

  private advance(changes: readonly Change[]): void {
    if (!this.home.shared || changes.length === 0) return;
    const version = { toward: undefined, changes: NO_CHANGES };
    this.version.toward = version;
    this.version.changes = changes;
    this.version = version;
    this.sharingCost += changes.length;
  }

  private checkOut(): void {
    if (!this.version.toward) return;
    const path: Version[] = [];
    for (let version: Version | undefined = this.version; version; version = version.toward) path.push(version);
    let walked = 0;
    for (let step = path.length - 2; step >= 0; step--) {
      const [next, current] = [path[step], path[step + 1]];
      walked += next.changes.length;
      current.changes = this.home.solver.inventory.revert(next.changes);
      current.toward = next;
      next.changes = NO_CHANGES;
      next.toward = undefined;
    }
    this.sharingCost += Math.max(0, walked - FREE_WALK);
  }

  private moveOut(): void {
    this.home = { solver: this.settle(this.home.solver.inventory.clone()), shared: false };
    this.version = { toward: undefined, changes: NO_CHANGES };
    this.sharingCost = 0;
  }
}
