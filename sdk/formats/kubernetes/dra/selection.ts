// Finds the devices that a request selects, and says the same with a selector on their cards.
import { compareText } from "../../../model/dictionary.js";
import type { Selector } from "../../../model/types.js";
import type { Cluster } from "../cluster.js";
import { OFFERED_AS } from "../labels.js";
import { oneOf, toSelector } from "../selectors.js";
import { type Cause, notice, unchecked } from "../warnings.js";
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
  readonly #classes: ReadonlyMap<string, readonly string[]>;
  readonly #known = new Map<string, Selection>();

  constructor(cluster: Cluster, devices: readonly Device[]) {
    this.#cluster = cluster;
    this.#devices = devices;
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
    const tests = expressions.map((expression) => cel?.(expression));
    const doubts = new Set(ofClass ? [] : [UNSEEN_CLASS]);
    if (tests.includes(undefined)) doubts.add(cel ? NOT_UNDERSTOOD : NO_CEL);
    const names = [className, ...expressions].join(" ");
    // Where the class cannot be evaluated, its name and text still show the driver.
    const isClassKnown = ofClass?.every((_, index) => tests[index]);
    const candidates = isClassKnown ? this.#devices : this.#devices.filter(({ driver }) => names.includes(driver));
    const devices = candidates.filter((device) =>
      tests.every((test) => {
        const verdict = test ? test(device) : true;
        if (verdict === undefined) doubts.add(FAILS);
        return verdict;
      }),
    );
    const mayBeForCards = isClassKnown || isGpuDriver(className);
    const isForCards = devices.length > 0 ? devices.some(({ isCard }) => isCard) : Boolean(mayBeForCards);
    return { devices: devices.filter(({ isCard }) => isCard), expressions, isForCards, doubts: [...doubts] };
  }

  /**
   * Returns a selector for exactly the selected cards. It names the attributes that the expressions mention, and not the
   * cards themselves, so that it also holds on a node that is bought.
   */
  selectorFor(selections: readonly Selection[]): Selector {
    const selected = new Set(selections.flatMap(({ devices }) => devices));
    const words = new Set(selections.flatMap(({ expressions }) => expressions.join(" ").split(/\W+/)));
    const isMentioned = (key: string): boolean => key === OFFERED_AS || words.has(key.slice(key.indexOf("/") + 1));
    const termOf = ({ labels }: Device): string =>
      JSON.stringify(Object.entries(labels).filter(([key]) => isMentioned(key)));
    const terms = [...new Set([...selected].map(termOf))]
      .sort(compareText)
      .map((term) => JSON.parse(term) as [string, string][]);
    const passes = ({ labels }: Device): boolean =>
      terms.some((term) => term.every(([key, value]) => labels[key] === value));
    const isExact =
      terms.length <= MAX_TERMS && this.#devices.every((one) => !one.isCard || selected.has(one) || !passes(one));
    if (isExact) return toSelector(terms.map((term) => term.map(([key, value]) => oneOf(key, [value]))));
    return { id: [...selected].map(({ id }) => id), [OFFERED_AS]: { exists: true } };
  }
}

function expressionsOf(selectors: DeviceRequest["selectors"] = []): string[] {
  return selectors.map(({ cel }) => cel.expression);
}
