import type { JSX } from "preact";
import type { Question } from "../project/project.js";
import type { EngineTiming } from "../solver/race.js";
import { type Job, JobStatus, useJob } from "./job.js";
import { ENGINE_NAMES, Meter, milliseconds } from "./parts.js";

/** A smaller lead than this may be the clock's noise. */
const CLEAR_LEAD = { ratio: 1.2, ms: 1 };

function describeLead({ wasm, js }: EngineTiming["ms"]): string {
  const ratio = Math.max(wasm, js) / Math.min(wasm, js);
  if (Math.abs(wasm - js) < CLEAR_LEAD.ms || ratio < CLEAR_LEAD.ratio) return "Too close to call";
  return `${ENGINE_NAMES[wasm < js ? "wasm" : "js"]} is ${ratio.toFixed(1)}× as fast`;
}

function TimingCard({ timing: { title, ms, identical } }: { timing: EngineTiming }): JSX.Element {
  return (
    <section class="card heat" aria-label={title}>
      <p class="hint">{title}</p>
      <p class="lead">{describeLead(ms)}</p>
      {(["wasm", "js"] as const).map((engine) => (
        <div key={engine} class="lane">
          <span>{ENGINE_NAMES[engine]}</span>
          <Meter share={ms[engine] / Math.max(ms.wasm, ms.js)} muted={engine === "js"} />
          <span class="figure">{milliseconds(ms[engine])}</span>
        </div>
      ))}
      <p class={identical ? "hint" : "bad"}>
        {identical ? "✓ The plans are identical." : "The plans differ, which is a bug."}
      </p>
    </section>
  );
}

const race: Job<EngineTiming[]> = (own) => own.race();

export function EnginesView({ question }: { question: Question }): JSX.Element {
  const job = useJob(question, race, { startsAtOnce: false });
  return (
    <div class="stage whole">
      <h2>Two engines, one answer</h2>
      <p class="hint">
        Wasm SIMD scans several nodes at once. Plain JS takes over where Wasm is forbidden. Both make the same calls
        here, in your browser, and each keeps its best of three rounds. A race takes some seconds.
      </p>
      {job.value?.map((timing) => (
        <TimingCard key={timing.title} timing={timing} />
      ))}
      <JobStatus job={job} start="Race" again="Race again" doing="Racing" />
    </div>
  );
}
