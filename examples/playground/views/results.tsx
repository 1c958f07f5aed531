import type { JSX } from "preact";
import { useCallback, useState } from "preact/hooks";
import type { Outage } from "../project/project.js";
import { solver, useAnswer } from "../solver/client.js";
import type { Shown } from "../solver/use-plan.js";
import { EnginesView } from "./engines-view.js";
import { PlanView } from "./plan-view.js";
import { PoliciesView } from "./policies-view.js";
import { SavingView } from "./saving-view.js";
import { OutageSummary, Summary, Warnings } from "./summary.js";
import { Tabs } from "./tabs.js";
import { WavesView } from "./waves-view.js";
import { WhatIfView } from "./what-if-view.js";

const VIEWS = ["Where and why", "What if", "Waves", "Savings", "Policies", "Wasm vs JS"] as const;
type View = (typeof VIEWS)[number];

interface Props {
  shown: Shown;
  /** The files have changed since this plan was made. */
  isStale: boolean;
  outages: Outage[];
  onOutages(outages: Outage[]): void;
}

/** Files open on the view that they ask about: a fleet with prices and nothing to place asks what could be saved. */
function firstView({ overview }: Shown, outages: readonly Outage[]): View {
  if (outages.length > 0) return "What if";
  return overview.hasPrices && overview.command === undefined ? "Savings" : "Where and why";
}

export function Results({ shown, isStale, outages, onOutages }: Props): JSX.Element {
  const { overview, question, warnings } = shown;
  const [view, setView] = useState<View>(() => firstView(shown, outages));
  const asksWhatIf = view === "What if" && outages.length > 0;
  const whatIf = useAnswer(
    useCallback(() => (asksWhatIf ? solver.whatIf(outages) : undefined), [asksWhatIf, outages, overview]),
  );
  return (
    <div class={isStale || (asksWhatIf && whatIf.pending) ? "answers stale" : "answers"}>
      {asksWhatIf && whatIf.value ? (
        <OutageSummary whatIf={whatIf.value} overview={overview} />
      ) : (
        <Summary overview={overview} />
      )}
      <Warnings warnings={warnings} />
      <Tabs label="Views" names={VIEWS} current={view} onSelect={(name) => setView(name)} />
      <div class="view" role="tabpanel" aria-label={view}>
        {view === "Where and why" && <PlanView overview={overview} />}
        {view === "What if" && (
          <WhatIfView overview={overview} outages={outages} answer={whatIf} onChange={onOutages} />
        )}
        {view === "Waves" && <WavesView overview={overview} question={question} />}
        {view === "Savings" && <SavingView overview={overview} question={question} />}
        {view === "Policies" && <PoliciesView question={question} />}
        {view === "Wasm vs JS" && <EnginesView question={question} />}
      </div>
    </div>
  );
}
