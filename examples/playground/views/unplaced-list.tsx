import type { JSX } from "preact";
import { count } from "../../../cli/output/words.js";
import type { UnplacedGroup } from "../solver/overview.js";
import { LongList } from "./long-list.js";

interface Props {
  groups: readonly UnplacedGroup[];
  picked?: UnplacedGroup;
  onPick(cause: string | undefined): void;
}

/** Lists the reasons why replicas are unplaced. Picking one narrows the list of workloads to those that have it. */
export function UnplacedList({ groups, picked, onPick }: Props): JSX.Element | null {
  if (groups.length === 0) return null;
  return (
    <section>
      <h2>Unplaced, by reason</h2>
      <LongList label="Unplaced, by reason" class="causes" items={groups} first={6}>
        {(group) => (
          <button
            type="button"
            aria-pressed={group === picked}
            onClick={() => onPick(group === picked ? undefined : group.cause)}
          >
            <span class="name">{group.cause}</span> <span class="pill">{count(group.replicas)}</span>
          </button>
        )}
      </LongList>
    </section>
  );
}
