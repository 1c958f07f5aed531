// Takes nodes, racks or zones away, and shows what becomes of their replicas.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, plural } from "../../../cli/output/words.js";
import { FleetMap } from "../map/fleet-map.js";
import { FillLegend } from "../map/legend.js";
import { describeGroup, isSameGroup, type NodeGroup, type Outage } from "../project/project.js";
import type { Answer } from "../solver/client.js";
import type { Overview } from "../solver/overview.js";
import type { Picture } from "../solver/picture.js";
import type { OutageSummary, WhatIf } from "../solver/what-if.js";
import { LongList } from "./long-list.js";
import { Failure, matcherOf, Search, useReveal } from "./parts.js";
import { describePurchase, Moves, Provisions, StrandedList } from "./steps.js";
import { Warnings } from "./summary.js";

const ACTIONS = {
  fail: {
    verb: "Fail",
    done: "failed",
    left: "Stranded",
    hint: "It stops at once. Its replicas start again elsewhere, if they can.",
  },
  drain: {
    verb: "Drain",
    done: "drained",
    left: "Cannot move",
    hint: "Its replicas are moved off, one after another. What cannot move stays on it.",
  },
};

interface ReportProps extends Pick<Overview, "placedBy"> {
  step: OutageSummary;
  isLatest: boolean;
  onUndo(): void;
}

function Report({ step, placedBy, isLatest, onUndo }: ReportProps): JSX.Element {
  const { outage, nodes, moves, stranded, provisions, warnings } = step;
  const words = ACTIONS[outage.action];
  const left = stranded.reduce((sum, each) => sum + each.count, 0);
  const shortfall = moves.length > 0 ? "partly drained" : "not drained";
  const title = `${describeGroup(outage)} ${outage.action === "drain" && left > 0 ? shortfall : words.done}`;
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <h2 class="sentence">{title}</h2>
        <button type="button" onClick={onUndo}>
          Restore
        </button>
      </div>
      <p>
        {plural(nodes, "node")}: {plural(moves.length, "move")},{" "}
        <span class={left > 0 ? "bad" : undefined}>
          {count(left)} {words.left.toLowerCase()}
        </span>
        {provisions.length > 0 && `, ${describePurchase(provisions)}`}
      </p>
      <Warnings warnings={warnings} />
      <StrandedList label={words.left} stranded={stranded} />
      {moves.length > 0 && (
        <details open={isLatest}>
          <summary>Steps</summary>
          <Provisions provisions={provisions} />
          {/* A failure has no order that could be safe. */}
          <Moves moves={moves} placedBy={outage.action === "fail" && placedBy === "plan" ? undefined : placedBy} />
        </details>
      )}
    </section>
  );
}

/** Lists the zones and racks, and once something is typed, also the nodes. */
function findGroups({ zones, ids }: Picture, typed: string): NodeGroup[] {
  const matches = matcherOf(typed);
  const groups: NodeGroup[] = [
    ...zones.flatMap(({ name }) => (name === undefined ? [] : { label: "zone" as const, name })),
    ...zones.flatMap(({ name: zone, racks }) =>
      racks.flatMap(({ name }) => (name === undefined ? [] : { label: "rack" as const, name, zone })),
    ),
  ];
  const nodes = typed.trim() || groups.length === 0 ? ids.map((name): NodeGroup => ({ label: "node", name })) : [];
  return [...groups, ...nodes].filter((group) => matches(describeGroup(group)));
}

interface Props {
  overview: Overview;
  outages: Outage[];
  answer: Answer<WhatIf>;
  onChange(outages: Outage[]): void;
}

export function WhatIfView({ overview, outages, answer: { value, error, pending }, onChange }: Props): JSX.Element {
  const [action, setAction] = useState<Outage["action"]>("fail");
  const [typed, setTyped] = useState("");
  const [added, setAdded] = useState<Outage>();
  const latest = useReveal<HTMLDivElement>(pending ? undefined : added);
  const scene = useMemo(() => value ?? { picture: overview.picture }, [value, overview]);
  const groups = useMemo(() => findGroups(scene.picture, typed), [scene, typed]);
  const isOut = (group: NodeGroup): boolean => outages.some((outage) => isSameGroup(outage, group));
  const toggle = ({ label, name, zone }: NodeGroup): void => {
    const outage = { action, label, name, zone };
    setAdded(isOut(outage) ? undefined : outage);
    onChange(isOut(outage) ? outages.filter((each) => !isSameGroup(each, outage)) : [...outages, outage]);
  };

  return (
    <>
      <FleetMap
        scene={scene}
        legend={(scale) => <FillLegend picture={scene.picture} scale={scale} />}
        noteOn={(target) => (isOut(target) ? "Click to restore" : `Click to ${action}`)}
        onPick={toggle}
      />
      <aside aria-label="Outages" aria-busy={pending}>
        <section>
          <h2>Take something away</h2>
          <p class="hint">Click a node on the map, or the name of a rack or a zone, or pick one here.</p>
          <div class="joined wide">
            {(["fail", "drain"] as const).map((each) => (
              <button key={each} type="button" aria-pressed={each === action} onClick={() => setAction(each)}>
                {ACTIONS[each].verb}
              </button>
            ))}
          </div>
          <p class="hint">{ACTIONS[action].hint}</p>
          <Search label="Find a zone, a rack or a node" value={typed} onInput={setTyped} />
          <LongList label="Zones, racks and nodes" class="chips" items={groups} first={6}>
            {(group) => (
              <button type="button" onClick={() => toggle(group)}>
                {isOut(group) ? "Restore" : ACTIONS[action].verb} {describeGroup(group)}
              </button>
            )}
          </LongList>
        </section>
        <Failure error={error} />
        <div class="reports" aria-live="polite">
          {value?.steps.toReversed().map((step, index) => (
            <div key={describeGroup(step.outage)} ref={index === 0 ? latest : undefined}>
              <Report
                step={step}
                placedBy={overview.placedBy}
                isLatest={index === 0}
                onUndo={() => toggle(step.outage)}
              />
            </div>
          ))}
        </div>
      </aside>
    </>
  );
}
