import type { FleetDocument, Workload } from "../../model/types.js";
import type { Contents, Format, Kind, Warn } from "../format.js";
import { Losses } from "../losses.js";
import { Source } from "../source.js";
import { draftOfJob, draftOfNode, finishJob, finishNode } from "./drafts.js";
import { headerOf, meaningsOf, readTable, spotOf } from "./read.js";
import { countKnown, identifyingTitle } from "./titles.js";
import { writeTable } from "./write.js";

/** This format holds inventories and job lists as CSV or TSV, with our titles or those of the openb trace. */
export const csv: Format<"csv"> = {
  name: "csv",
  recognizes(source) {
    const header = headerOf(source);
    const isNamedSo = /\.[ct]sv$/i.test(source.name ?? "");
    if (!header) return isNamedSo && !/^\s*[[{]|:\s/.test(source.text.slice(0, 200));
    return isNamedSo || header.known > 1 || header.row === 0;
  },
  holds: (source) => [kindOf(source)],
  readFleet,
  readWorkloads,
  spotOf,
  writer: { kinds: ["fleet", "workloads"], write },
};

function readFleet(source: Source): Required<Pick<FleetDocument, "nodes">> {
  return { nodes: readTable(source, "fleet", finishNode) };
}

function readWorkloads(source: Source): Workload[] {
  return readTable(source, "workloads", finishJob);
}

function kindOf(source: Source): Kind {
  const titles = meaningsOf(source);
  if (identifyingTitle(titles, "workloads")) return "workloads";
  if (identifyingTitle(titles, "fleet")) return "fleet";
  const lead = countKnown(titles, "workloads") - countKnown(titles, "fleet");
  const isNamedAsJobs = /(?:job|pod|workload|task|service|(?<![a-z])apps?(?![a-z]))[^/\\]*$/i.test(source.name ?? "");
  return lead > 0 || (lead === 0 && isNamedAsJobs) ? "workloads" : "fleet";
}

function write({ fleet, workloads = [] }: Contents, warn: Warn): string {
  const { nodes = [], pools = [], running = [], budgets = [], quotas = [], daemons = [] } = fleet ?? {};
  const text = fleet ? writeTable(nodes.map(draftOfNode), "fleet") : writeTable(workloads.map(draftOfJob), "workloads");
  // A row that does not read back is missing from the copy, and so is reported as lost.
  const written = new Source(text, undefined, { onError: () => {} });
  const losses = new Losses();
  if (fleet) losses.compare(nodes, readFleet(written).nodes);
  else losses.compare(workloads, readWorkloads(written));
  losses.report("a table", warn);
  for (const [section, entries] of Object.entries(
    fleet ? { pools, running, quotas, daemons, budgets, workloads } : {},
  )) {
    if (entries.length > 0) warn("not-written", `a table of nodes cannot hold ${section}, which are left out`);
  }
  return text;
}
