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

function meets(levels: Levels, condition: Levels): boolean {
  return (
    condition.event <= levels.event &&
    condition.cpu <= levels.cpu &&
    condition.memory <= levels.memory &&
    condition.gpu <= levels.gpu &&
    condition.cannotReserve <= levels.cannotReserve
  );
}

export class QueueItem<V> implements QueueKey {
  readonly value: V;
  readonly priority: number;
  readonly arrival: number;
  readonly condition: Levels;
  /** The treap is a heap by this weight, which is a hash so that equal queues get equal trees. */
  readonly weight: number;
  readonly minimum: { -readonly [Field in keyof Levels]: Levels[Field] };
  left: QueueItem<V> | undefined = undefined;
  right: QueueItem<V> | undefined = undefined;

  constructor(value: V, { priority, arrival }: QueueKey, condition: Levels) {
    const { event, cpu, memory, gpu, cannotReserve } = condition;
    this.value = value;
    this.priority = priority;
    this.arrival = arrival;
    this.condition = condition;
    this.weight = scramble(arrival) >> 1;
    this.minimum = { event, cpu, memory, gpu, cannotReserve };
  }

  withChildren(left: QueueItem<V> | undefined, right: QueueItem<V> | undefined): QueueItem<V> {
    this.left = left;
    this.right = right;
    const { minimum, condition } = this;
    const a = left?.minimum ?? condition;
    const b = right?.minimum ?? condition;
    minimum.event = Math.min(condition.event, a.event, b.event);
    minimum.cpu = Math.min(condition.cpu, a.cpu, b.cpu);
    minimum.memory = Math.min(condition.memory, a.memory, b.memory);
    minimum.gpu = Math.min(condition.gpu, a.gpu, b.gpu);
    minimum.cannotReserve = Math.min(condition.cannotReserve, a.cannotReserve, b.cannotReserve);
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
  if (!tree || !meets(levels, tree.minimum)) return undefined;
  if (after && !precedes(after, tree)) return firstMet(tree.right, levels, after);
  const onTheLeft = firstMet(tree.left, levels, after);
  if (onTheLeft) return onTheLeft;
  return meets(levels, tree.condition) ? tree : firstMet(tree.right, levels, after);
}

/** No two items may have the same key. */
export class PriorityQueue<V> {
  private root: Tree<V>;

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
