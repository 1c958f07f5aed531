// Shows the planned fleet beside its workloads. Picking a workload colours each node by why it fits or does not.
import type { JSX } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { plural } from "../../../cli/output/words.js";
import { FleetMap } from "../map/fleet-map.js";
import type { Scale } from "../map/layout.js";
import { describeVerdict, FillLegend, MarkLegend, VerdictLegend } from "../map/legend.js";
import { marking } from "../map/paint.js";
import { solver, useAnswer } from "../solver/client.js";
import type { Overview } from "../solver/overview.js";
import { LongList } from "./long-list.js";
import { NodeCard } from "./node-card.js";
import { Failure, Line, matcherOf, Search } from "./parts.js";
import { DegradedList, describeLocation, describeTask, Evictions, Provisions } from "./steps.js";
import { UnplacedList } from "./unplaced-list.js";
import { ReplicaStepper, WhyPanel } from "./why-panel.js";
import { WorkloadList } from "./workload-list.js";

/** A line breaks between the words, and not after a flag's dashes. */
function Command({ line }: { line: string }): JSX.Element {
  return (
    <code class="command">
      {line.split(" ").map((word, index) => [index > 0 && " ", <span key={index}>{word}</span>])}
    </code>
  );
}

export function PlanView({ overview }: { overview: Overview }): JSX.Element {
  const { picture, workloads, evictions, provisions, unplaced, degraded, command } = overview;
  const [picked, setPicked] = useState<{ id: string; step?: number }>();
  const [showsAllNodes, setShowsAllNodes] = useState(false);
  // A lone machine is all that there is to look at.
  const [node, setNode] = useState(picture.ids.length === 1 ? picture.ids[0] : undefined);
  const [taps, setTaps] = useState<number>();
  const [typed, setTyped] = useState("");
  const matches = matcherOf(typed);
  const [cause, setCause] = useState<string>();
  // A search looks through all the workloads.
  const group = typed.trim() ? undefined : unplaced.find((each) => each.cause === cause);
  const inGroup = useMemo(() => group && new Set(group.workloads), [group]);
  const rows = workloads.filter(({ workload }) => matches(workload) && inGroup?.has(workload) !== false);
  const found = useMemo(() => (typed.trim() ? picture.ids.filter(matches) : []), [picture, typed]);

  const row = rows.find(({ workload }) => workload === picked?.id);
  // The steps are the placed replicas, then one for all that are not. That one is shown first.
  const isShort = row !== undefined && row.running < row.wanted;
  const last = row ? Math.max(0, row.placed.length - (isShort ? 0 : 1)) : 0;
  const step = Math.min(last, picked?.step ?? (isShort ? last : 0));
  const { value, error, pending } = useAnswer(
    useCallback(() => row && solver.why(row.workload, row.placed[step]).then((why) => ({ row, why })), [row, step]),
  );
  // A row belongs to one plan, so this also drops the verdicts on an earlier picture.
  const why = value?.row === row ? value?.why : undefined;
  const homes = useMemo(() => [...new Set(why?.locations.map((location) => location.node))], [why]);
  const isListing = showsAllNodes && homes.length > 0;

  const marked = isListing ? homes : !why && found.length > 0 ? found : undefined;
  const scene = useMemo(
    () => (marked ? marking(picture, marked) : { picture, verdicts: why?.verdicts }),
    [picture, why, marked],
  );
  const legend = (scale: Scale): JSX.Element => {
    if (marked) return <MarkLegend>{isListing ? `runs ${row?.workload}` : "found"}</MarkLegend>;
    return why ? <VerdictLegend why={why} /> : <FillLegend picture={picture} scale={scale} />;
  };
  const openNode = (id: string): void => {
    setNode(id);
    setTaps((before = 0) => before + 1);
  };

  return (
    <>
      <FleetMap
        scene={scene}
        legend={legend}
        noteOn={({ node: at }) =>
          why && !marked && at !== undefined ? describeVerdict(why, why.verdicts[at]) : undefined
        }
        onPick={({ name }) => openNode(name)}
      />
      <aside aria-label="Details" aria-busy={pending}>
        <Search label="Find a node or a workload" value={typed} onInput={setTyped} />
        {node !== undefined && (
          <NodeCard id={node} overview={overview} taps={taps} onClose={() => setNode(undefined)} />
        )}
        {found.length > 0 && (
          <section>
            <h2>{plural(found.length, "node")}</h2>
            <LongList label="Nodes found" class="chips" items={found} first={12}>
              {(id) => (
                <button type="button" onClick={() => openNode(id)}>
                  {id}
                </button>
              )}
            </LongList>
          </section>
        )}
        {typed.trim() && rows.length + found.length === 0 && <p class="hint">No node or workload has such a name.</p>}
        {!typed.trim() && <UnplacedList groups={unplaced} picked={group} onPick={setCause} />}
        <WorkloadList
          rows={rows}
          cause={group?.cause}
          open={row}
          onOpen={(id) => setPicked(id === undefined ? undefined : { id })}
        >
          {homes.length > 0 && (
            <div class="joined wide">
              <button type="button" aria-pressed={!isListing} onClick={() => setShowsAllNodes(false)}>
                Why
              </button>
              <button type="button" aria-pressed={isListing} onClick={() => setShowsAllNodes(true)}>
                {homes.length > 1 ? `All ${plural(homes.length, "node")}` : "Its node"}
              </button>
            </div>
          )}
          {row && why && isListing && (
            <LongList label="Where it runs" items={why.locations}>
              {(location) => (
                <Line name={describeTask({ ...location, workload: row.workload })}>{describeLocation(location)}</Line>
              )}
            </LongList>
          )}
          {row && last > 0 && !isListing && (
            <ReplicaStepper
              row={row}
              step={step}
              last={last}
              onStep={(to) => setPicked({ id: row.workload, step: to })}
            />
          )}
          {why && !isListing && <WhyPanel why={why} />}
          <Failure error={error} />
        </WorkloadList>
        <section>
          <Evictions evictions={evictions} />
          <DegradedList placements={degraded} />
          <Provisions provisions={provisions} />
          {command && (
            <>
              <h3>The same plan in a terminal</h3>
              <Command line={command} />
            </>
          )}
        </section>
      </aside>
    </>
  );
}
