import type { Format } from "../format.js";
import { readFleet } from "./host.js";
import { isManifest, spotOf } from "./manifest.js";
import { readWorkloads } from "./read.js";
import { write } from "./write.js";

/** This format is that of JT-DMF Compute Resource Management manifests. */
export const crm: Format<"crm"> = {
  name: "crm",
  recognizes: ({ documents }) => documents.some(isManifest),
  // The host is a hint, so it is read only when a fleet is asked for.
  holds: () => ["workloads"],
  readFleet,
  readWorkloads,
  spotOf,
  writer: { kinds: ["workloads"], write },
};
