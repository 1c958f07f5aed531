// Every device has a UUID of its own, but most expressions read only its model or its memory. Devices that agree in
// what an expression reads are of one kind, and it is evaluated once for them all.
import { own } from "../../../model/dictionary.js";
import type { Device } from "./devices.js";

const BY_DOMAIN = /(?:attributes|capacity)\s*\[\s*["'][\w.-]+["']\s*\]/.source;
const BY_NAME = /(?:\.\??\s*\w+\b(?!\s*\()|\[\s*["']\w+["']\s*\])/.source;
const SPELT_OUT = new RegExp(String.raw`\bdevice\.(?:driver\b|${BY_DOMAIN}\s*${BY_NAME})`, "g");

/** Tells whether the expression spells out the name of all that it reads, and neither loops over names nor builds one. */
export function namesAllItReads(expression: string): boolean {
  return !/\bdevice\b/.test(expression.replace(SPELT_OUT, ""));
}

export class DeviceKinds {
  readonly #devices: readonly Device[];
  readonly #keys = new Set<string>();
  /** For each set of keys, this gives every device's kind as the position of the first device of that kind. */
  readonly #kinds = new Map<string, Int32Array>();

  constructor(devices: readonly Device[]) {
    this.#devices = devices;
    for (const { attributes, capacity } of devices) {
      for (const key in attributes) this.#keys.add(key);
      for (const key in capacity) this.#keys.add(key);
    }
  }

  /** Returns the keys of the attributes and capacities whose names are words of the text. */
  keysIn(text: string): string[] {
    const words = new Set(text.split(/\W+/));
    return [...this.#keys].filter((key) => words.has(key.slice(key.indexOf("/") + 1)));
  }

  /** Wraps a function that reads only the driver and these keys, so that it runs once for each kind. It takes a position. */
  once<T>(keys: readonly string[], compute: (device: Device) => T): (position: number) => T {
    const kinds = this.#kindsBy(keys);
    const results = new Map<number, T>();
    return (position) => {
      const kind = kinds[position];
      if (!results.has(kind)) results.set(kind, compute(this.#devices[kind]));
      return results.get(kind) as T;
    };
  }

  #kindsBy(keys: readonly string[]): Int32Array {
    const name = JSON.stringify(keys);
    let kinds = this.#kinds.get(name);
    if (kinds) return kinds;
    const firsts = new Map<string, number>();
    kinds = Int32Array.from(this.#devices, ({ driver, attributes, capacity }, position) => {
      const values = JSON.stringify([driver, keys.map((key) => [own(attributes, key), own(capacity, key)])]);
      if (!firsts.has(values)) firsts.set(values, position);
      return firsts.get(values) as number;
    });
    this.#kinds.set(name, kinds);
    return kinds;
  }
}
