import { BoundedCache } from "./bounded-cache.js";

/** A node of the trie. Most have a single child, which is stored without a Map. */
class TrieNode<T> {
  value: T | undefined = undefined;
  firstToken: unknown = undefined;
  firstChild: TrieNode<T> | undefined = undefined;
  otherChildren: Map<unknown, TrieNode<T>> | undefined = undefined;
}

const [LIST, MAP, END] = [Symbol(), Symbol(), Symbol()];

/** These estimate the memory of a trie node, and of a value with the keys and lists that it holds. */
const NODE_BYTES = 96;
const VALUE_BYTES = 512;

/**
 * Computes a value once for validated data that is spelt alike (hash consing). Fleets and batches repeat a few
 * spellings very many times, and following one through a trie costs a tenth of turning it into a string key.
 */
export class Interner<T> {
  /** There is one trie for each number of parts. */
  private readonly tries: BoundedCache<number, TrieNode<T>>;

  constructor(maxKibibytes: number) {
    this.tries = new BoundedCache({ limit: 1024 * maxKibibytes });
  }

  get(parts: readonly unknown[], compute: () => T): T {
    let node = this.tries.get(parts.length) ?? this.tries.set(parts.length, new TrieNode(), NODE_BYTES);
    for (const part of parts) node = this.walk(node, part);
    if (node.value !== undefined) return node.value;
    this.tries.addWeight(VALUE_BYTES);
    this.tries.dropIfFull();
    node.value = compute();
    return node.value;
  }

  private walk(from: TrieNode<T>, data: unknown): TrieNode<T> {
    if (typeof data !== "object" || data === null) return this.follow(from, data);
    let node = this.follow(from, Array.isArray(data) ? LIST : MAP);
    if (Array.isArray(data)) for (const item of data) node = this.walk(node, item);
    else for (const key in data) node = this.walk(this.follow(node, key), (data as Record<string, unknown>)[key]);
    return this.follow(node, END);
  }

  private follow(node: TrieNode<T>, token: unknown): TrieNode<T> {
    if (node.firstChild && token === node.firstToken) return node.firstChild;
    return node.otherChildren?.get(token) ?? this.addChild(node, token);
  }

  private addChild(node: TrieNode<T>, token: unknown): TrieNode<T> {
    const child = new TrieNode<T>();
    if (node.firstChild) {
      node.otherChildren ??= new Map();
      node.otherChildren.set(token, child);
    } else {
      node.firstToken = token;
      node.firstChild = child;
    }
    // Text is held twice: as the token, and in the key that the value makes of it.
    this.tries.addWeight(NODE_BYTES + (typeof token === "string" ? 2 * token.length : 0));
    return child;
  }
}
