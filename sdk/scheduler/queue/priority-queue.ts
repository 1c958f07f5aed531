// A priority queue that can skip: it finds the first item whose wake condition is met, without visiting the others.
// It is an augmented treap. The invariant is that each node holds, field by field, the minimum of the conditions in its
// subtree, so a search leaves out every subtree whose minimum is not met.
import { scramble } from "../../model/hash.js";
import type { Levels } from "./wake-conditions.js";

export interface QueueKey {
  readonly priority: number;
  readonly arrival: number;
}

/** The higher priority comes first, and then the earlier arrival. */
export function precedes(a: QueueKey, b: QueueKey): boolean {
  return a.priority === b.priority ? a.arrival < b.arrival : a.priority > b.priority;
}

export function compareKeys(a: QueueKey, b: QueueKey): number {
  return b.priority - a.priority || a.arrival - b.arrival;
}

// An item keeps its own condition and then its subtree's minimum in one array, each in the order of `meets`. As fields
// of an object, these numbers would each be boxed, and a search would spend its time on cache misses.
const FIELDS = 5;
const OWN = 0;
const MINIMUM = FIELDS;

function meets(levels: Levels, conditions: readonly number[], offset: number): boolean {
  return (
    conditions[offset] <= levels.event &&
    conditions[offset + 1] <= levels.cpu &&
    conditions[offset + 2] <= levels.memory &&
    conditions[offset + 3] <= levels.gpu &&
    conditions[offset + 4] <= levels.cannotReserve
  );
}

export class QueueItem<V> implements QueueKey {
  readonly value: V;
  readonly priority: number;
  readonly arrival: number;
  /** The treap is a heap by this weight, which is a hash so that equal queues get equal trees. */
  readonly weight: number;
  readonly conditions: number[];
  left: QueueItem<V> | undefined = undefined;
  right: QueueItem<V> | undefined = undefined;

  constructor(value: V, { priority, arrival }: QueueKey, { event, cpu, memory, gpu, cannotReserve }: Levels) {
    this.value = value;
    this.priority = priority;
    this.arrival = arrival;
    this.weight = scramble(arrival) >> 1;
    this.conditions = [event, cpu, memory, gpu, cannotReserve, event, cpu, memory, gpu, cannotReserve];
  }

  withChildren(left: QueueItem<V> | undefined, right: QueueItem<V> | undefined): QueueItem<V> {
    this.left = left;
    this.right = right;
    const { conditions } = this;
    for (let field = 0; field < FIELDS; field++) {
      let minimum = conditions[OWN + field];
      if (left) minimum = Math.min(minimum, left.conditions[MINIMUM + field]);
      if (right) minimum = Math.min(minimum, right.conditions[MINIMUM + field]);
      conditions[MINIMUM + field] = minimum;
    }
    return this;
  }
}

type Tree<V> = QueueItem<V> | undefined;

function insert<V>(tree: Tree<V>, item: QueueItem<V>): QueueItem<V> {
  if (!tree) return item;
  if (precedes(item, tree)) {
    const left = insert(tree.left, item);
    if (left.weight <= tree.weight) return tree.withChildren(left, tree.right);
    return left.withChildren(left.left, tree.withChildren(left.right, tree.right));
  }
  const right = insert(tree.right, item);
  if (right.weight <= tree.weight) return tree.withChildren(tree.left, right);
  return right.withChildren(tree.withChildren(tree.left, right.left), right.right);
}

function join<V>(front: Tree<V>, back: Tree<V>): Tree<V> {
  if (!front || !back) return front ?? back;
  return front.weight > back.weight
    ? front.withChildren(front.left, join(front.right, back))
    : back.withChildren(join(front, back.left), back.right);
}

function remove<V>(tree: Tree<V>, item: QueueItem<V>): Tree<V> {
  if (!tree) return undefined;
  if (tree === item) return join(tree.left, tree.right);
  return precedes(item, tree)
    ? tree.withChildren(remove(tree.left, item), tree.right)
    : tree.withChildren(tree.left, remove(tree.right, item));
}

function firstMet<V>(tree: Tree<V>, levels: Levels, after: QueueKey | undefined): Tree<V> {
  if (!tree || !meets(levels, tree.conditions, MINIMUM)) return undefined;
  if (after && !precedes(after, tree)) return firstMet(tree.right, levels, after);
  const onTheLeft = firstMet(tree.left, levels, after);
  if (onTheLeft) return onTheLeft;
  return meets(levels, tree.conditions, OWN) ? tree : firstMet(tree.right, levels, after);
}

/** No two items may have the same key. */
export class PriorityQueue<V> {
  private root: Tree<V>;

  get isEmpty(): boolean {
    return this.root === undefined;
  }

  add(value: V, key: QueueKey, condition: Levels): QueueItem<V> {
    const item = new QueueItem(value, key, condition);
    this.root = insert(this.root, item);
    return item;
  }

  delete(item: QueueItem<V>): void {
    this.root = remove(this.root, item);
  }

  /** Returns the first item whose condition these levels meet or, given `after`, the first such item behind that key. */
  first(levels: Levels, after?: QueueKey): QueueItem<V> | undefined {
    return firstMet(this.root, levels, after);
  }
}
