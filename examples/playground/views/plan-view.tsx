// Shows the planned fleet beside its workloads. Picking a workload colours each node by why it fits or does not.
import type { JSX } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { FleetMap } from "../map/fleet-map.js";
import { describeVerdict, FillLegend, VerdictLegend } from "../map/legend.js";
import { solver, useAnswer } from "../solver/client.js";
import type { Overview } from "../solver/overview.js";
import { NodeCard } from "./node-card.js";
import { Failure } from "./parts.js";
import { ReplicaStepper, WhyPanel } from "./why-panel.js";
import { WorkloadList } from "./workload-list.js";

export function PlanView({ overview }: { overview: Overview }): JSX.Element {
  const { picture, workloads } = overview;
  const [picked, setPicked] = useState<{ id: string; step?: number }>();
  const [node, setNode] = useState<string>();
  const row = workloads.find(({ id }) => id === picked?.id);
  // The steps are the placed replicas, then one for all that are not. That one is shown first.
  const last = row ? row.placed.length - (row.unplaced > 0 ? 0 : 1) : 0;
  const step = Math.min(last, picked?.step ?? (row?.unplaced ? last : 0));

  const { value, error, pending } = useAnswer(
    useCallback(() => row && solver.why(row.id, row.placed[step]).then((why) => ({ row, why })), [row, step]),
  );
  // A row belongs to one plan, so this also drops the verdicts on an earlier picture.
  const why = value?.row === row ? value?.why : undefined;
  const scene = useMemo(() => ({ picture, verdicts: why?.verdicts }), [picture, why]);

  return (
    <>
      <FleetMap
        scene={scene}
        legend={(scale) => (why ? <VerdictLegend why={why} /> : <FillLegend picture={picture} scale={scale} />)}
        noteOn={({ node: at }) => (why && at !== undefined ? describeVerdict(why, why.verdicts[at]) : undefined)}
        onPick={({ name }) => setNode(name)}
      />
      <aside aria-busy={pending}>
        {node !== undefined && <NodeCard id={node} overview={overview} onClose={() => setNode(undefined)} />}
        <WorkloadList rows={workloads} open={row} onOpen={(id) => setPicked(id === undefined ? undefined : { id })}>
          {row && last > 0 && (
            <ReplicaStepper row={row} step={step} last={last} onStep={(to) => setPicked({ id: row.id, step: to })} />
          )}
          {why && <WhyPanel why={why} />}
          <Failure error={error} />
        </WorkloadList>
      </aside>
    </>
  );
}
