import type { ComponentChildren, JSX } from "preact";
import { count, percent, plural } from "../../../cli/output/words.js";
import type { Provision } from "../../../sdk/index.js";
import type { FileProblem } from "../solver/load.js";
import type { Overview } from "../solver/overview.js";
import { inPageWords } from "../solver/page-words.js";
import type { WhatIf } from "../solver/what-if.js";
import { LongList } from "./long-list.js";
import { ENGINE_NAMES, Meter, milliseconds } from "./parts.js";
import { describePurchase } from "./steps.js";

const LEADING = ["gpu", "cpu", "memory"];
const MAX_RESOURCES = 3;

function Figure({ name, kind, children }: { name: string; kind?: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class={kind}>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Trouble({ name, replicas }: { name: string; replicas: number }): JSX.Element {
  return (
    <Figure name={name} kind={replicas > 0 ? "bad" : undefined}>
      {count(replicas)}
    </Figure>
  );
}

function Nodes({
  name,
  nodes,
  provisions,
}: {
  name: string;
  nodes: number;
  provisions: readonly Provision[];
}): JSX.Element {
  return (
    <Figure name={name}>
      {count(nodes)}
      {provisions.length > 0 && <small> {describePurchase(provisions)}</small>}
    </Figure>
  );
}

function Utilization({ utilization }: { utilization: Record<string, number> }): JSX.Element {
  const names = [...new Set([...LEADING, ...Object.keys(utilization)])].filter((name) =>
    Object.hasOwn(utilization, name),
  );
  return (
    <>
      {names.slice(0, MAX_RESOURCES).map((name) => (
        <Figure key={name} name={`${name} in use`} kind="gauged">
          {percent(utilization[name])}
          <Meter share={utilization[name]} />
        </Figure>
      ))}
    </>
  );
}

export function Summary({ overview }: { overview: Overview }): JSX.Element {
  const { verdict, command, summary, picture, provisions, engine, planMs } = overview;
  return (
    <>
      <p class="verdict">{verdict}</p>
      <dl class="summary">
        {command && <Figure name="Placed">{count(summary.placed)}</Figure>}
        {command && <Trouble name="Unplaced" replicas={summary.unplaced} />}
        <Nodes name="Nodes" nodes={picture.ids.length} provisions={provisions} />
        <Utilization utilization={summary.utilization} />
        <Figure name={`Planned on ${ENGINE_NAMES[engine]}`} kind="timing">
          {milliseconds(planMs)}
        </Figure>
      </dl>
    </>
  );
}

export function OutageSummary({ whatIf, overview }: { whatIf: WhatIf; overview: Overview }): JSX.Element {
  const { steps, nodesUp, utilization, stuck } = whatIf;
  const stranded = steps
    .flatMap(({ outage, stranded: left }) => (outage.action === "fail" ? left : []))
    .reduce((sum, each) => sum + each.count, 0);
  const { unplaced } = overview.summary;
  const [hasFailure, hasDrain] = ["fail", "drain"].map((action) =>
    steps.some(({ outage }) => outage.action === action),
  );
  const clauses = [
    stuck > 0 && `${plural(stuck, "replica")} could not be drained`,
    hasFailure && `${plural(stranded, "replica")} stranded`,
    !hasFailure && stuck === 0 && "no replica is left behind",
    unplaced > 0 && `${count(unplaced)} had no place before`,
    steps.some(({ warnings }) => warnings.some(({ unchecked }) => unchecked)) && "not all was checked",
  ];
  return (
    <>
      <p class="verdict">
        After {plural(steps.length, "outage")}: {clauses.filter(Boolean).join("; ")}.
      </p>
      <dl class="summary">
        <Figure name="Moves">{count(steps.reduce((sum, { moves }) => sum + moves.length, 0))}</Figure>
        {hasDrain && <Trouble name="Cannot move" replicas={stuck} />}
        {hasFailure && <Trouble name="Stranded" replicas={stranded} />}
        <Nodes name="Nodes up" nodes={nodesUp} provisions={whatIf.provisions} />
        <Utilization utilization={utilization} />
      </dl>
    </>
  );
}

type Warning = Pick<FileProblem, "message" | "unchecked">;

/** What could change the answer is open from the start, as the command prints it above its answer. */
export function Warnings({ warnings }: { warnings: readonly Warning[] }): JSX.Element | null {
  if (warnings.length === 0) return null;
  const unchecked = warnings.filter((warning) => warning.unchecked);
  const others = warnings.filter((warning) => !warning.unchecked);
  const group = (label: string, title: string, items: readonly Warning[], isOpen: boolean): JSX.Element | false =>
    items.length > 0 && (
      <details open={isOpen}>
        <summary>{title}</summary>
        <LongList label={label} items={items}>
          {({ message }) => inPageWords(message)}
        </LongList>
      </details>
    );
  return (
    <div class="warnings">
      {group("Not checked", "Not checked, though it could change this answer", unchecked, true)}
      {group("Warnings", plural(others.length, "warning"), others, others.length <= 2)}
    </div>
  );
}
