// Lists the steps of a plan. Several views share these.
import type { JSX } from "preact";
import { describeDevices } from "../../../cli/output/devices.js";
import { describeDegraded, describeEviction, movesNote } from "../../../cli/output/plan-words.js";
import { cost, count, plural } from "../../../cli/output/words.js";
import type { DrainOptions, Eviction, Location, Move, Placement, Provision } from "../../../sdk/index.js";
import type { Stranded } from "../solver/what-if.js";
import { LongList } from "./long-list.js";
import { Line } from "./parts.js";

export function describeTask(ref: { workload: string; replica: number; task?: string; name?: string }): string {
  const { workload, replica, task = "main", name = `${workload} #${replica}` } = ref;
  return task === "main" ? name : `${name} ${task}`;
}

export function describeLocation({ node, gpus = [], mig, numa }: Location): string {
  return describeDevices(node, { gpus: [...gpus], numa, mig: mig && { profile: "MIG", ...mig } });
}

export function describePurchase(provisions: readonly Provision[]): string {
  const price = provisions.reduce((sum, { costPerHour }) => sum + costPerHour, 0);
  return plural(provisions.length, "new node") + (price > 0 ? ` at ${cost(price)} an hour` : "");
}

interface MovesProps {
  moves: readonly Move[];
  label?: string;
  /** With this, the title says what the moves promise. */
  placedBy?: DrainOptions["placedBy"];
}

export function Moves({ moves, label = "Moves", placedBy }: MovesProps): JSX.Element {
  return (
    <LongList
      label={placedBy ? `${label}: ${movesNote(placedBy)}` : label}
      items={moves}
      class="lines numbered"
      isTitled
    >
      {(move) => <Line name={describeTask(move)}>{`${move.from} → ${move.to}`}</Line>}
    </LongList>
  );
}

export function Provisions({ provisions }: { provisions: readonly Provision[] }): JSX.Element {
  return (
    <LongList label="New nodes" items={provisions} first={10} isTitled>
      {({ node, instanceType, launchMode, zone, costPerHour }) => (
        <Line name={node} note={[instanceType, launchMode, zone].filter(Boolean).join(", ")}>
          {costPerHour > 0 ? `${cost(costPerHour)} an hour` : undefined}
        </Line>
      )}
    </LongList>
  );
}

export function Evictions({ evictions }: { evictions: readonly Eviction[] }): JSX.Element {
  return (
    <LongList label="Evictions" items={evictions} first={10} isTitled>
      {(eviction) => (
        <Line name={describeTask(eviction)} note={describeEviction(eviction)}>
          {eviction.node}
        </Line>
      )}
    </LongList>
  );
}

export function DegradedList({ placements }: { placements: readonly Placement[] }): JSX.Element {
  return (
    <LongList label="Degraded" items={placements} first={10} isTitled>
      {(placement) => (
        <Line name={describeTask({ ...placement, task: undefined })} note={describeDegraded(placement.degraded)}>
          {placement.node}
        </Line>
      )}
    </LongList>
  );
}

export function StrandedList({ label, stranded }: { label: string; stranded: readonly Stranded[] }): JSX.Element {
  return (
    <LongList label={label} items={stranded}>
      {({ workload, count: replicas, reason, refusals }) => (
        <>
          <span class="name">
            {workload}
            <small>{reason}</small>
            {refusals && <small>Refused: {refusals}</small>}
          </span>
          <span class="pill">
            {count(replicas)} {label.toLowerCase()}
          </span>
        </>
      )}
    </LongList>
  );
}
