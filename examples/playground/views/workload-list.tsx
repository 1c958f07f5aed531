import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { count, plural } from "../../../cli/output/words.js";
import type { WorkloadRow } from "../solver/overview.js";

const MAX_ROWS = 100;
const ROWS_WITHOUT_FILTER = 12;

interface Props {
  rows: readonly WorkloadRow[];
  open?: WorkloadRow;
  onOpen(id: string | undefined): void;
  /** The children are shown under the open row. */
  children: ComponentChildren;
}

export function WorkloadList({ rows, open, onOpen, children }: Props): JSX.Element {
  const [typed, setTyped] = useState("");
  const canFilter = rows.length > ROWS_WITHOUT_FILTER;
  const matching = canFilter ? rows.filter(({ id }) => id.toLowerCase().includes(typed.toLowerCase())) : rows;
  return (
    <section>
      <h2>Workloads</h2>
      <p class="hint">
        {rows.length > 0 ? "Pick one to see why it is where it is." : "There are none. Open a file of them."}
      </p>
      {canFilter && (
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter workloads"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      )}
      <ul class="workloads">
        {matching.slice(0, MAX_ROWS).map((row) => (
          <li key={row.id}>
            <button
              type="button"
              aria-expanded={row === open}
              onClick={() => onOpen(row === open ? undefined : row.id)}
            >
              <span class="name">{row.id}</span>
              {row.unplaced > 0 ? (
                <span class="pill">{count(row.unplaced)} unplaced</span>
              ) : (
                <span class="hint">{plural(row.placed.length, "replica")}</span>
              )}
            </button>
            {row === open && <div class="why">{children}</div>}
          </li>
        ))}
      </ul>
      {matching.length > MAX_ROWS && <p class="hint">and {count(matching.length - MAX_ROWS)} more</p>}
    </section>
  );
}
