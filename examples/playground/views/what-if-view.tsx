// Click to take nodes, racks or zones away, and see what becomes of their replicas.
import type { JSX } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { cost, count, plural } from "../../../cli/output/words.js";
import { FleetMap } from "../map/fleet-map.js";
import { FillLegend } from "../map/legend.js";
import { solver, useAnswer } from "../solver/client.js";
import type { Overview } from "../solver/overview.js";
import type { NodeGroup, Outage, OutageSummary } from "../solver/what-if.js";
import { Failure } from "./parts.js";

const MAX_ZONE_BUTTONS = 24;
const MAX_STRANDED = 50;
const ACTIONS = {
  fail: { verb: "Fail", done: "failed", hint: "It stops at once. Its replicas start again elsewhere, if they can." },
  drain: { verb: "Drain", done: "drained", hint: "It is emptied in a safe order. What cannot move stays on it." },
};

interface Props {
  overview: Overview;
  outages: Outage[];
  onChange(outages: Outage[]): void;
}

function Report({ step, isLatest, onUndo }: { step: OutageSummary; isLatest: boolean; onUndo(): void }): JSX.Element {
  const { outage, moved, moves, stranded, provisions, costPerHour } = step;
  const title = `${outage.label} ${outage.name} ${ACTIONS[outage.action].done}`;
  const strandedCount = stranded.reduce((sum, each) => sum + each.count, 0);
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <h2 class="sentence">{title}</h2>
        <button type="button" onClick={onUndo}>
          Undo
        </button>
      </div>
      <p>
        {count(moved)} moved, <span class={strandedCount > 0 ? "bad" : undefined}>{count(strandedCount)} stranded</span>
        {provisions > 0 && `, ${plural(provisions, "new node")} at ${cost(costPerHour)} an hour`}
      </p>
      <ul class="lines" aria-label="Stranded">
        {stranded.slice(0, MAX_STRANDED).map(({ workload, count: replicas, reason }) => (
          <li key={workload}>
            <span class="name">
              {workload}
              <small>{reason}</small>
            </span>
            <span class="pill">{count(replicas)} stranded</span>
          </li>
        ))}
      </ul>
      {moved > 0 && (
        <details open={isLatest}>
          <summary>{moves.length < moved ? `A sample of ${moves.length} moves` : "Moves"}</summary>
          <ul class="lines" aria-label="Moves">
            {moves.map(({ workload, replica, task, from, to }) => (
              <li key={`${workload} ${replica} ${task} ${to}`}>
                <span class="name">
                  {workload} #{replica}
                </span>
                <span class="figure wraps">
                  {from} → {to}
                </span>
              </li>
            ))}
          </ul>
        </details>
      )}
    </section>
  );
}

export function WhatIfView({ overview, outages, onChange }: Props): JSX.Element {
  const [action, setAction] = useState<Outage["action"]>("fail");
  const { value, error, pending } = useAnswer(
    useCallback(() => (outages.length > 0 ? solver.whatIf(outages) : undefined), [outages, overview]),
  );
  const scene = useMemo(() => value ?? { picture: overview.picture }, [value, overview]);
  const outageOf = ({ label, name }: NodeGroup): Outage | undefined =>
    outages.find((each) => each.label === label && each.name === name);
  const undo = (domain: NodeGroup): void => onChange(outages.filter((each) => each !== outageOf(domain)));
  const toggle = ({ label, name }: NodeGroup): void =>
    outageOf({ label, name }) ? undo({ label, name }) : onChange([...outages, { action, label, name }]);
  const zones = overview.picture.zones.flatMap(({ name }): NodeGroup[] =>
    name === undefined ? [] : [{ label: "zone", name }],
  );

  return (
    <>
      <FleetMap
        scene={scene}
        legend={(scale) => <FillLegend picture={scene.picture} scale={scale} />}
        noteOn={(target) => (outageOf(target) ? "Click to restore" : `Click to ${action}`)}
        onPick={toggle}
      />
      <aside aria-busy={pending}>
        <section>
          <h2>Take something away</h2>
          <p class="hint">Click a node on the map, or the name of a rack or a zone.</p>
          <div class="joined wide">
            {(["fail", "drain"] as const).map((each) => (
              <button key={each} type="button" aria-pressed={each === action} onClick={() => setAction(each)}>
                {ACTIONS[each].verb}
              </button>
            ))}
          </div>
          <p class="hint">{ACTIONS[action].hint}</p>
          <div class="chips">
            {zones.slice(0, MAX_ZONE_BUTTONS).map((zone) => (
              <button key={zone.name} type="button" onClick={() => toggle(zone)}>
                {outageOf(zone) ? "Restore" : ACTIONS[action].verb} zone {zone.name}
              </button>
            ))}
          </div>
        </section>
        <Failure error={error} />
        <div class="reports" aria-live="polite">
          {value?.steps.toReversed().map((step, index) => (
            <Report
              key={`${step.outage.label} ${step.outage.name}`}
              step={step}
              isLatest={index === 0}
              onUndo={() => undo(step.outage)}
            />
          ))}
        </div>
      </aside>
    </>
  );
}
