import type { Format, Kind } from "../format.js";
import type { Source } from "../source.js";
import { NODES, PODS } from "./api-kind.js";
import { isController } from "./controllers/index.js";
import { NODE_POOLS } from "./features/node-pools.js";
import { isApiObject, objectsOf } from "./objects.js";
import { readFleet } from "./read-fleet.js";
import { readWorkloads } from "./read-workloads.js";
import { spotOf } from "./spots.js";
import { write } from "./write/index.js";

function holds(source: Source): Kind[] {
  const objects = objectsOf(source);
  if (!objects.some(({ type }) => type === NODES)) {
    const hasPods = objects.some((object) => isController(object) || object.type === PODS);
    return !hasPods && objects.some(({ type }) => type === NODE_POOLS) ? ["fleet"] : ["workloads"];
  }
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
