// The form of the parts in `card-types.ts`.
import * as v from "valibot";
import type { LinkClass } from "./card-types.js";
import { isDictionary } from "./dictionary.js";
import { LIMITS } from "./limits.js";
import { either, fields, integer, list, name } from "./schema-parts.js";

export const migStartSchema = integer(0, LIMITS.migSlices - 1);

const instance = either(
  [name, fields({ profile: name, start: v.optional(migStartSchema), id: v.optional(name) })],
  (value) => Number(isDictionary(value)),
);

export const migSchema = either(
  [v.literal("dynamic", '"dynamic", or a list of profiles'), list(instance, LIMITS.migSlices)],
  (value) => Number(Array.isArray(value)),
);

export const migProfilesSchema = list(
  fields({ name, size: integer(1, LIMITS.migSlices), starts: list(migStartSchema, LIMITS.migSlices) }),
  LIMITS.migProfiles,
);

const LINK = "a class of link; use NV1, NV2 and so on, or PIX, PXB, PHB, NODE or SYS";
const linkClass = v.pipe(
  v.string(LINK),
  v.regex(/^(NV[1-9]\d?|PIX|PXB|PHB|NODE|SYS)$/, LINK),
) as v.GenericSchema<LinkClass>;

export const gpuLinksSchema = list(fields({ cards: list(integer(0)), link: linkClass }));
