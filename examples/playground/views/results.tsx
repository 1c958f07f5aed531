import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Overview } from "../solver/overview.js";
import type { Outage } from "../solver/what-if.js";
import { EnginesView } from "./engines-view.js";
import { PlanView } from "./plan-view.js";
import { PoliciesView } from "./policies-view.js";
import { Summary } from "./summary.js";
import { Tabs } from "./tabs.js";
import { WhatIfView } from "./what-if-view.js";

const VIEWS = ["Where and why", "What if", "Policies", "Wasm vs JS"] as const;

export function Results({ overview }: { overview: Overview }): JSX.Element {
  const [view, setView] = useState<(typeof VIEWS)[number]>(VIEWS[0]);
  // This state is kept here, so that it survives a switch to another view.
  const [outages, setOutages] = useState<Outage[]>([]);
  return (
    <>
      <Summary overview={overview} />
      <Tabs label="Views" names={VIEWS} current={view} onSelect={(name) => setView(name)} />
      <div class="view" role="tabpanel" aria-label={view}>
        {view === "Where and why" && <PlanView overview={overview} />}
        {view === "What if" && <WhatIfView overview={overview} outages={outages} onChange={setOutages} />}
        {view === "Policies" && <PoliciesView overview={overview} />}
        {view === "Wasm vs JS" && <EnginesView />}
      </div>
    </>
  );
}
