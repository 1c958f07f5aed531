import type { Format, Kind } from "../format.js";
import type { Source } from "../source.js";
import { NODES } from "./api-kind.js";
import { isController } from "./controllers/index.js";
import { isApiObject, objectsOf } from "./objects.js";
import { readFleet } from "./read-fleet.js";
import { readWorkloads } from "./read-workloads.js";
import { spotOf } from "./spots.js";
import { write } from "./write/index.js";

function holds(source: Source): Kind[] {
  const objects = objectsOf(source);
  if (!objects.some(({ type }) => type === NODES)) return ["workloads"];
  return objects.some(isController) ? ["fleet", "workloads"] : ["fleet"];
}

/** Cluster dumps and manifests. */
export const kubernetes: Format<"kubernetes"> = {
  name: "kubernetes",
  repeatedKeys: "keep-last",
  recognizes: ({ documents }) => documents.some(isApiObject),
  holds,
  readFleet,
  readWorkloads,
  spotOf,
  writer: { kinds: ["fleet", "workloads"], write },
};
