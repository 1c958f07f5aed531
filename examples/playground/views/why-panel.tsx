import type { JSX } from "preact";
import { count, plural } from "../../../cli/output/words.js";
import type { Outcome } from "../../../sdk/index.js";
import { Swatch } from "../map/legend.js";
import type { WorkloadRow } from "../solver/overview.js";
import { VERDICT, type Why } from "../solver/why.js";
import { describeLocation } from "./steps.js";

const OUTCOMES: Record<Outcome["kind"], string> = {
  placed: "has room",
  provisioned: "adds a node",
  exhausted: "no suitable room",
  "no-instance-type": "no instance type will do",
  "missing-pool": "no such pool",
};

interface StepperProps {
  row: WorkloadRow;
  step: number;
  last: number;
  onStep(step: number): void;
}

export function ReplicaStepper({ row, step, last, onStep }: StepperProps): JSX.Element {
  return (
    <label class="stepper">
      <span>{step < row.placed.length ? `Replica ${count(row.placed[step])}` : "Unplaced"}</span>
      <input
        type="range"
        aria-label="Replica"
        min={0}
        max={last}
        value={step}
        onChange={(event) => onStep(event.currentTarget.valueAsNumber)}
      />
    </label>
  );
}

function Headline({ why: { place, wasRunning, fitting, cause: refusal, tiers } }: { why: Why }): JSX.Element {
  if (!place) {
    return (
      <p>
        <strong>No place:</strong> {refusal ?? "it fits now, but nothing has started it again"}.
      </p>
    );
  }
  const { degraded } = place;
  const bought = tiers.map(({ outcome }) => outcome).find((outcome) => outcome.kind === "provisioned");
  const cause = wasRunning
    ? "It was running there already."
    : bought
      ? `That is a new ${bought.instanceType} node.`
      : fitting > 1
        ? `When its turn came, that was the best of ${plural(fitting, "node")} that fit.`
        : "When its turn came, no other node fit.";
  return (
    <p>
      On <strong>{describeLocation(place)}</strong>. {cause}
      {degraded?.violated && ` It has to share a ${degraded.violated.join(" and a ")} with another replica.`}
      {degraded?.interruptiblePrimary && " No replica is on durable capacity."}
    </p>
  );
}

function describeTerms(terms: Record<string, number>): string {
  return Object.entries(terms)
    .map(([name, value]) => `${name} ${Number(value.toFixed(2))}`)
    .join(", ");
}

interface Line {
  key: string;
  lead?: JSX.Element;
  text: string;
  note?: string;
  figure?: string;
}

function Lines({ title, lines }: { title: string; lines: Line[] }): JSX.Element | null {
  if (lines.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul class="lines" aria-label={title}>
        {lines.map(({ key, lead, text, note, figure }) => (
          <li key={key}>
            {lead}
            <span class="name">
              {text}
              {note && <small>{note}</small>}
            </span>
            {figure && <span class="figure">{figure}</span>}
          </li>
        ))}
      </ul>
    </>
  );
}

export function WhyPanel({ why }: { why: Why }): JSX.Element {
  const fixes = why.fixes.map(({ change, advice = change }) => ({ key: change, text: advice }));
  const tiers = why.tiers.map(({ pool, tier, outcome }) => ({
    key: `${pool}/${tier}`,
    text: tier || pool,
    figure: OUTCOMES[outcome.kind],
  }));
  const best = why.best.map(({ node, score, terms }) => ({
    key: node,
    lead: <Swatch verdict={node === why.place?.node ? VERDICT.chosen : VERDICT.fits} />,
    text: node,
    note: describeTerms(terms),
    figure: score.toFixed(3),
  }));
  const isTie = best.length > 1 && why.best[0].score === why.best[1].score && best[0].note === best[1].note;
  const refusals = why.refusals.map(({ reason, nodes, nearest }, rank) => ({
    key: reason,
    lead: <Swatch verdict={VERDICT.refused + rank} />,
    text: reason,
    note: nearest && `nearest: ${nearest}`,
    figure: plural(nodes, "node"),
  }));
  return (
    <>
      <Headline why={why} />
      <Lines
        title="Tiers tried, cheapest first"
        lines={tiers.length > 1 || tiers[0]?.figure === OUTCOMES["missing-pool"] ? tiers : []}
      />
      <Lines title="Best scores" lines={best} />
      {isTie && <p class="hint">Ties go to the node listed first.</p>}
      <Lines title="Refused" lines={refusals} />
      <Lines title="What would make all of it fit" lines={fixes} />
    </>
  );
}
