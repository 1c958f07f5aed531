import { combine, hashData, hashText, scramble } from "../model/hash.js";
import type { NodeRecord } from "../model/shape.js";
import type { Binding } from "./binding.js";

/** The digest is the hash of a fleet's state. It is a sum over nodes and bindings, so a change costs one term, in any order. */
export class Digest {
  private low: number;
  private high = 0;
  private text: string | undefined;

  constructor(seed: number) {
    this.low = seed;
  }

  countNode({ id, shape, labels }: NodeRecord, sign: number): void {
    this.count(hashText(id), combine(shape.hash, hashData(labels)), sign);
  }

  countBinding({ definition, replica, task, cards, devices }: Binding, node: string, sign: number): void {
    let place = hashText(node);
    // Version 1 saved fleets and plans without the card that a capability implies, and their basis must still match.
    const isImplied = definition.tasks[task].demand.onCards !== undefined;
    if (!isImplied) for (const card of cards) place = (place + scramble(card + 1)) | 0;
    if (devices.numa !== undefined) place = combine(place, devices.numa);
    if (devices.mig) place = combine(place, devices.mig.start);
    this.count(combine(combine(definition.hash, replica), task), place, sign);
  }

  toString(): string {
    this.text ??= [this.high, this.low].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
    return this.text;
  }

  private count(what: number, where: number, sign: number): void {
    this.text = undefined;
    this.low = (this.low + sign * combine(what, where)) | 0;
    this.high = (this.high + sign * combine(where, ~what)) | 0;
  }
}
