// The PersistentVolumes that an administrator has made, and that no claim has taken yet.
import * as v from "valibot";
import { groupBy } from "../../../model/group-by.js";
import { toUnits } from "../../../model/quantity.js";
import { list, text } from "../../../model/schema-parts.js";
import { asCondition, termsOf } from "../../../model/selector.js";
import { HOSTNAME } from "../labels.js";
import { labelSelector } from "../pod-schema.js";
import { metadata, quantities, scalar, someFields } from "../schema-parts.js";
import { labelMatcher } from "../selectors.js";
import type { Reach, ReachReader } from "./reach.js";

const optional = v.optional;

const kindOfVolume = { accessModes: optional(list(text)), volumeMode: optional(text) };

export const claimSpecSchema = someFields({
  ...kindOfVolume,
  resources: optional(someFields({ requests: optional(quantities) })),
  selector: optional(labelSelector),
});

export type ClaimSpec = v.InferOutput<typeof claimSpecSchema>;

const volumeSchema = someFields({
  metadata,
  spec: someFields({ ...kindOfVolume, capacity: optional(quantities), storageClassName: optional(scalar) }),
});

export interface FreeVolume extends v.InferOutput<typeof volumeSchema> {
  readonly body: unknown;
  readonly bytes: number;
  readonly reach: Reach;
  /** A local disk has the hostname of the one node that reaches it. */
  readonly host: string | undefined;
}

const bytesOf = (quantity: number | string = 0): number => toUnits(quantity, 1, "up");

function hostOf({ require = {} }: Reach): string | undefined {
  const [term, ...others] = termsOf(require);
  if (!term || others.length > 0 || Object.keys(term).length !== 1 || term[HOSTNAME] === undefined) return undefined;
  const { in: hosts } = asCondition(term[HOSTNAME]);
  return hosts?.length === 1 ? String(hosts[0]) : undefined;
}

/** A node's free disks of one class are counted in its `volumeLimits` under this name. No CSI driver's has a colon. */
export function localDriver(className: string): string {
  return `free:${className}`;
}

export class FreeVolumes {
  /** Each class's volumes are listed from the smallest up, which is the order in which claims take them. */
  readonly byClass: ReadonlyMap<string, FreeVolume[]>;
  readonly #taken = new Set<FreeVolume>();
  /** In each list of matches, all the volumes before this position are taken. */
  readonly #firstFree = new Map<readonly FreeVolume[], number>();
  readonly #matches = new Map<string, FreeVolume[]>();

  constructor(bodies: readonly unknown[], reaches: ReachReader) {
    const volumes = bodies.flatMap((body) => {
      const { success, output } = v.safeParse(volumeSchema, body);
      const reach = reaches.read(body);
      if (!success || !reach) return [];
      return [{ ...output, body, bytes: bytesOf(output.spec.capacity?.storage), reach, host: hostOf(reach) }];
    });
    volumes.sort((a, b) => a.bytes - b.bytes);
    this.byClass = groupBy(volumes, ({ spec }) => spec.storageClassName ?? "");
  }

  /** Returns the volumes that could serve a claim, taken or not. Equal claims get the same list. */
  matching(className: string, claim: ClaimSpec): readonly FreeVolume[] {
    const key = JSON.stringify([className, claim]);
    const known = this.#matches.get(key);
    if (known) return known;
    const { accessModes = [], volumeMode = "Filesystem", resources, selector = {} } = claim;
    const isSelected = labelMatcher(selector);
    const wanted = bytesOf(resources?.requests?.storage);
    const matches = (this.byClass.get(className) ?? []).filter(
      ({ bytes, metadata, spec }) =>
        bytes >= wanted &&
        (spec.volumeMode ?? "Filesystem") === volumeMode &&
        accessModes.every((mode) => spec.accessModes?.includes(mode)) &&
        isSelected(metadata.labels ?? {}),
    );
    this.#matches.set(key, matches);
    return matches;
  }

  /** Gives the smallest of these volumes that is still free to a claim. */
  take(matches: readonly FreeVolume[]): FreeVolume | undefined {
    let position = this.#firstFree.get(matches) ?? 0;
    while (this.#taken.has(matches[position])) position++;
    this.#firstFree.set(matches, position);
    const volume = matches.at(position);
    if (volume) this.#taken.add(volume);
    return volume;
  }
}
