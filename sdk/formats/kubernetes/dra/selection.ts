// Finds the devices that a request selects, and says the same with a selector on their cards.
import { compareText } from "../../../model/dictionary.js";
import type { Selector } from "../../../model/types.js";
import type { Cluster } from "../cluster.js";
import { OFFERED_AS } from "../labels.js";
import { oneOf, toSelector } from "../selectors.js";
import { type Cause, notice, unchecked } from "../warnings.js";
import { DeviceKinds, namesAllItReads } from "./device-kinds.js";
import { type Device, isGpuDriver } from "./devices.js";
import { CLASSES, classSchema, type DeviceRequest } from "./schemas.js";

const NO_CEL = unchecked(
  "device-selectors",
  'device selectors are not evaluated; give the reader the option cel, from "fleetfit/formats/cel"',
);
const NOT_UNDERSTOOD = unchecked("device-selectors", "a device selector is not understood, and is passed over");
const FAILS = unchecked(
  "device-selectors",
  "a device selector fails on some device, as on a missing attribute; kube-scheduler may then place the pod nowhere",
);
const UNSEEN_CLASS = unchecked("resource-claims", "a DeviceClass is not in the input, so its selectors are unknown");
const NO_SUCH_CLASS = notice("unbound-claim", "a resource claim names a DeviceClass that does not exist");

/** A selector on attributes may have this many terms. Past that, it lists the cards' ids. */
const MAX_TERMS = 32;

export interface Selection {
  devices: readonly Device[];
  expressions: readonly string[];
  /** The request is for cards, even if it selects none. */
  isForCards: boolean;
  doubts: readonly Cause[];
}

export class DeviceSelection {
  readonly #cluster: Cluster;
  readonly #devices: readonly Device[];
  readonly #kinds: DeviceKinds;
  readonly #classes: ReadonlyMap<string, readonly string[]>;
  readonly #known = new Map<string, Selection>();

  constructor(cluster: Cluster, devices: readonly Device[]) {
    this.#cluster = cluster;
    this.#devices = devices;
    this.#kinds = new DeviceKinds(devices);
    const classes = cluster.read(CLASSES, classSchema);
    this.#classes = new Map(classes.map(({ reference, spec }) => [reference.name, expressionsOf(spec?.selectors)]));
  }

  of({ deviceClassName = "", selectors }: DeviceRequest): Selection {
    const key = JSON.stringify([deviceClassName, selectors]);
    const selection = this.#known.get(key) ?? this.#select(deviceClassName, expressionsOf(selectors));
    this.#known.set(key, selection);
    return selection;
  }

  #select(className: string, own: readonly string[]): Selection {
    const ofClass = this.#classes.get(className);
    const expressions = [...(ofClass ?? []), ...own];
    if (!ofClass && this.#cluster.listsAll(CLASSES))
      return { devices: [], expressions, isForCards: true, doubts: [NO_SUCH_CLASS] };
    const { cel } = this.#cluster;
    const tests = expressions.map((expression) => this.#compile(expression));
    const doubts = new Set(ofClass ? [] : [UNSEEN_CLASS]);
    if (tests.includes(undefined)) doubts.add(cel ? NOT_UNDERSTOOD : NO_CEL);
    const names = [className, ...expressions].join(" ");
    // Where the class cannot be evaluated, its name and text still show the driver.
    const isClassKnown = ofClass?.every((_, index) => tests[index]);
    const passes = (position: number): boolean =>
      tests.every((test) => {
        const verdict = test ? test(position) : true;
        if (verdict === undefined) doubts.add(FAILS);
        return verdict;
      });
    const devices = this.#devices.filter(
      ({ driver }, position) => (isClassKnown || names.includes(driver)) && passes(position),
    );
    const mayBeForCards = isClassKnown || isGpuDriver(className);
    const isForCards = devices.length > 0 ? devices.some(({ isCard }) => isCard) : Boolean(mayBeForCards);
    return { devices: devices.filter(({ isCard }) => isCard), expressions, isForCards, doubts: [...doubts] };
  }

  /** Returns a test of the device at a position, or undefined if the expression is not understood. */
  #compile(expression: string): ((position: number) => boolean | undefined) | undefined {
    const test = this.#cluster.cel?.(expression);
    if (!test) return undefined;
    if (namesAllItReads(expression)) return this.#kinds.once(this.#kinds.keysIn(expression), test);
    return (position) => test(this.#devices[position]);
  }

  /**
   * Returns a selector for exactly the selected cards. It names the attributes that the expressions mention, and not the
   * cards themselves, so that it also holds on a node that is bought.
   */
  selectorFor(selections: readonly Selection[]): Selector {
    const selected = new Set(selections.flatMap(({ devices }) => devices));
    const keys = this.#kinds.keysIn(selections.flatMap(({ expressions }) => expressions).join(" "));
    const isMentioned = (key: string): boolean => key === OFFERED_AS || keys.includes(key);
    const termAt = this.#kinds.once(keys, ({ labels }) =>
      JSON.stringify(Object.entries(labels).filter(([key]) => isMentioned(key))),
    );
    const spelt = new Set<string>();
    for (const [position, device] of this.#devices.entries()) if (selected.has(device)) spelt.add(termAt(position));
    const terms = [...spelt].sort(compareText).map((term) => JSON.parse(term) as [string, string][]);
    const passes = this.#kinds.once(keys, ({ labels }) =>
      terms.some((term) => term.every(([key, value]) => labels[key] === value)),
    );
    const isExact =
      terms.length <= MAX_TERMS &&
      this.#devices.every((one, position) => !one.isCard || selected.has(one) || !passes(position));
    if (isExact) return toSelector(terms.map((term) => term.map(([key, value]) => oneOf(key, [value]))));
    return { id: [...selected].map(({ id }) => id), [OFFERED_AS]: { exists: true } };
  }
}

function expressionsOf(selectors: DeviceRequest["selectors"] = []): string[] {
  return selectors.map(({ cel }) => cel.expression);
}
