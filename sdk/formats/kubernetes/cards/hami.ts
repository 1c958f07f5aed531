// HAMi keeps its books in annotations: a node's lists its cards, and a pod's what it holds of each.
import * as v from "valibot";
import { FleetfitError } from "../../../model/errors.js";
import { LIMITS } from "../../../model/limits.js";
import { WHOLE_CARD } from "../../../model/quantity.js";
import { list, name, text } from "../../../model/schema-parts.js";
import type { GpuGroup } from "../../../model/types.js";
import { parse } from "../../../model/validate.js";
import { flag, integer, someFields } from "../schema-parts.js";

export const HAMI_CARDS = "hami.io/node-nvidia-register";
export const HAMI_HOLDINGS = "hami.io/vgpu-devices-allocated";
/** A card that HAMi shares out has this label, whose value is its mode. */
export const HAMI_MODE = "hami.io/mode";
export const HAMI_NUMA = "hami.io/numa";
/** A card has 100 of this resource, unless HAMi is told to over-commit it. */
export const CORES = "gpucores";

const PLACE = ["metadata", "annotations", HAMI_CARDS];
/** HAMi's JSON leaves out zeros and `false`. */
const amount = v.optional(integer(0));
const cardsSchema = list(
  someFields({
    id: name,
    count: amount,
    devmem: amount,
    devcore: amount,
    type: v.optional(text),
    numa: v.optional(integer()),
    health: v.optional(flag),
    mode: v.optional(text),
  }),
  LIMITS.cardsPerNode,
);

/** Before version 2.8, the annotation is a list of records, each of which ends in a colon. */
function decode(annotation: string): unknown {
  if (!annotation.trimStart().startsWith("[")) {
    return annotation.split(":").flatMap((record) => {
      const [id, count, devmem, devcore, type, numa, health, , mode] = record.trim().split(",");
      const numbers = { count: Number(count), devmem: Number(devmem), devcore: Number(devcore), numa: Number(numa) };
      return id === "" ? [] : { id, ...numbers, type, health: health === "true", mode };
    });
  }
  try {
    return JSON.parse(annotation);
  } catch {
    throw new FleetfitError("syntax", "this is no list of cards in JSON", { segments: PLACE });
  }
}

export function readHamiCards(annotation: string): GpuGroup[] {
  return parse(cardsSchema, decode(annotation), PLACE).map((card) => {
    const { id, type, count = 0, devmem = 0, devcore = 0, numa = 0, health, mode = "hami-core" } = card;
    return {
      id,
      ...(type && { model: type }),
      resources: { memory: `${devmem}Mi`, [CORES]: devcore },
      labels: { [HAMI_MODE]: mode, [HAMI_NUMA]: String(numa) },
      maxTasks: Math.min(Math.max(count, 1), WHOLE_CARD),
      ...((!health || count === 0) && { state: "cordoned" as const }),
    };
  });
}

export interface Holding {
  mebibytes: number;
  cores: number;
}

/** Returns what all of a pod's containers hold of each card, by its UUID. */
export function readHoldings(annotation: unknown): Map<string, Holding> {
  const holdings = new Map<string, Holding>();
  for (const record of typeof annotation === "string" ? annotation.split(/[:;]/) : []) {
    // In MIG mode, the UUID is followed by the instance in brackets.
    const [, id, mebibytes, cores] = /^([^,[]+)[^,]{0,32},NVIDIA,(\d{1,9}),(\d{1,9})$/.exec(record.slice(0, 256)) ?? [];
    if (id === undefined) continue;
    const held = holdings.get(id) ?? { mebibytes: 0, cores: 0 };
    holdings.set(id, { mebibytes: held.mebibytes + Number(mebibytes), cores: held.cores + Number(cores) });
  }
  return holdings;
}
