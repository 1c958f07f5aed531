// Node accepts one connection in each turn of its event loop. So when turns are slow, agents that dial at once can wait
// in the listener's backlog for longer than the node timeout, and nothing in the process shows that they are there.

/** The backlog is known to be empty once a whole turn has accepted no connection. */
export class Backlog {
  /** More connections may be waiting. */
  isDraining = false;
  private hasAccepted = false;
  private hasEmptied = false;

  /** The listener calls this for each connection. */
  accepted(): void {
    if (!this.isDraining) setImmediate(() => this.endTurn());
    this.isDraining = true;
    this.hasAccepted = true;
  }

  /** Says whether it has been empty at some time since the last call. */
  takeWasEmpty(): boolean {
    const wasEmpty = this.hasEmptied || !this.isDraining;
    this.hasEmptied = false;
    return wasEmpty;
  }

  private endTurn(): void {
    this.isDraining = this.hasAccepted;
    this.hasAccepted = false;
    if (this.isDraining) setImmediate(() => this.endTurn());
    else this.hasEmptied = true;
  }
}
