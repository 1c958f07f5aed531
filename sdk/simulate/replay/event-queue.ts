import TinyQueue from "tinyqueue";

interface TimedEvent {
  readonly time: number;
  readonly id: number;
  readonly action: () => void;
}

/** The future events of a discrete-event simulation. Events with the same time run in the order of their scheduling. */
export class EventQueue {
  private readonly heap = new TinyQueue<TimedEvent>([], (a, b) => a.time - b.time || a.id - b.id);
  /** A cancelled event stays in the heap until it reaches the top. */
  private readonly cancelled = new Set<number>();
  private nextId = 0;

  /** This is Infinity if no event is left. */
  get nextTime(): number {
    let next = this.heap.peek();
    while (next && this.cancelled.has(next.id)) {
      this.cancelled.delete(next.id);
      this.heap.pop();
      next = this.heap.peek();
    }
    return next?.time ?? Number.POSITIVE_INFINITY;
  }

  /** Returns the event's id. */
  schedule(time: number, action: () => void): number {
    const id = this.nextId++;
    this.heap.push({ time, id, action });
    return id;
  }

  /** The event must not have run yet. */
  cancel(id: number): void {
    this.cancelled.add(id);
  }

  runUntil(time: number): void {
    while (this.nextTime <= time) this.heap.pop()?.action();
  }
}
