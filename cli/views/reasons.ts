import type { ReasonCount } from "../../sdk/model/results.js";
import { causesOf, concernsReplica, describeNearest, describeReason } from "../output/reason-words.js";
import { table } from "../output/table.js";
import { plural } from "../output/words.js";

export function reasonsTable(reasons: readonly ReasonCount[]): Iterable<string> {
  return table(causesOf(reasons), [
    { cell: (reason) => (concernsReplica(reason) ? "" : plural(reason.nodes, "node")), align: "right" },
    { cell: (reason) => [describeReason(reason), ...describeNearest([reason])].join("; ") },
  ]);
}
