import type { ComponentChildren, JSX } from "preact";
import { count, plural } from "../../../cli/output/words.js";
import type { WorkloadRow } from "../solver/overview.js";
import { LongList } from "./long-list.js";

interface Props {
  rows: readonly WorkloadRow[];
  /** The rows are only those that are unplaced for this reason. */
  cause?: string;
  open?: WorkloadRow;
  onOpen(id: string | undefined): void;
  /** The children are shown under the open row. */
  children: ComponentChildren;
}

function Standing({ row: { running, wanted, change } }: { row: WorkloadRow }): JSX.Element {
  if (running < wanted) return <span class="pill">{count(wanted - running)} unplaced</span>;
  return <span class="hint">{plural(running, "replica") + (change === "new" ? "" : `, ${change}`)}</span>;
}

export function WorkloadList({ rows, cause, open, onOpen, children }: Props): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <section>
      <h2>Workloads</h2>
      <p class="hint">
        {cause === undefined
          ? "Pick one to see why it is where it is."
          : `${plural(rows.length, "workload")}: ${cause}.`}
      </p>
      <LongList label="Workloads" class="workloads" items={rows}>
        {(row) => (
          <>
            <button
              type="button"
              aria-expanded={row === open}
              onClick={() => onOpen(row === open ? undefined : row.workload)}
            >
              <span class="name">{row.workload}</span> <Standing row={row} />
            </button>
            {row === open && <div class="why">{children}</div>}
          </>
        )}
      </LongList>
    </section>
  );
}
