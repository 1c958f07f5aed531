import { compact } from "../compact.js";
import type { Format } from "../format.js";
import { writeYaml } from "../text/yaml.js";
import { readFleet, readWorkloads, spotOf } from "./read.js";
import { kindsOf } from "./sections.js";

/** The fields of a node or a workload go one to a line. */
const FLOW_LEVEL = 3;

/** This format is fleetfit's own YAML and JSON. */
export const fleetfit: Format<"fleetfit"> = {
  name: "fleetfit",
  // Any prose is a YAML string. A file of nothing but comments is ours, so that the reader says what it lacks.
  recognizes: ({ documents }) => documents.every((document) => typeof document === "object"),
  holds({ documents }) {
    const kinds = [...new Set(documents.flatMap(kindsOf))];
    return kinds.length > 0 ? kinds : ["fleet"];
  },
  readFleet,
  readWorkloads,
  spotOf,
  writer: {
    kinds: ["fleet", "workloads"],
    write: ({ fleet, workloads, unchecked }) => {
      const head = { version: 1, ...compact({ unchecked }) };
      return writeYaml(
        [{ ...head, ...(fleet && { nodes: [], ...fleet }), ...(workloads && { workloads }) }],
        FLOW_LEVEL,
      );
    },
  },
};
