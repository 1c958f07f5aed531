// Shows the waves in which every node can be taken out of service once, as for an upgrade.
import type { JSX } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { count, firstFew, plural } from "../../../cli/output/words.js";
import { FleetMap } from "../map/fleet-map.js";
import { FillLegend, MarkLegend } from "../map/legend.js";
import { marking } from "../map/paint.js";
import type { Question } from "../project/project.js";
import type { Overview } from "../solver/overview.js";
import type { WaveSummary, Waves } from "../solver/upkeep.js";
import { type Job, JobStatus, MAX_NODES_UNASKED, useJob } from "./job.js";
import { LongList } from "./long-list.js";
import { Line } from "./parts.js";
import { Moves, Provisions, StrandedList } from "./steps.js";
import { Warnings } from "./summary.js";

interface LimitProps {
  label: string;
  least: number;
  onChange(value: number): void;
}

function Limit({ label, least, onChange }: LimitProps): JSX.Element {
  const onInput = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.validity.valid) onChange(input.valueAsNumber);
  };
  return (
    <label class="limit">
      {label}
      <input type="number" required min={least} defaultValue={least} onInput={onInput} />
    </label>
  );
}

export function WavesView({
  overview: { picture, placedBy },
  question,
}: {
  overview: Overview;
  question: Question;
}): JSX.Element {
  const [maxUnavailable, setMaxUnavailable] = useState(1);
  const [surge, setSurge] = useState(0);
  const [picked, setPicked] = useState<WaveSummary>();
  const planWaves = useCallback<Job<Waves>>((own) => own.waves({ maxUnavailable, surge }), [maxUnavailable, surge]);
  const job = useJob(question, planWaves, { startsAtOnce: picture.ids.length <= MAX_NODES_UNASKED });
  const { value } = job;
  const open = value?.waves.find((wave) => wave === picked);
  const scene = useMemo(() => (open ? marking(picture, open.nodes) : { picture }), [picture, open]);
  return (
    <>
      <FleetMap
        scene={scene}
        legend={(scale) =>
          open ? <MarkLegend>out of service in this wave</MarkLegend> : <FillLegend picture={picture} scale={scale} />
        }
      />
      <aside class="first" aria-label="Waves">
        <section>
          <h2>Upgrade every node</h2>
          <p class="hint">Each wave is drained, taken out of service and opened again before the next.</p>
          <Limit label="Most nodes in a wave" least={1} onChange={setMaxUnavailable} />
          <Limit label="Surge nodes that may be bought" least={0} onChange={setSurge} />
          <JobStatus job={job} start="Plan waves" doing="Planning waves" />
          {value && (
            <>
              <Warnings warnings={value.warnings} />
              <p class={value.isComplete ? "answer" : "answer bad"}>{value.verdict}</p>
              <LongList label="Blocked" items={value.blocked} first={5} isTitled>
                {({ node, by }) => (
                  <Line name={node} note={by.map(({ workload, reason }) => `${workload}: ${reason}`).join(". ")} />
                )}
              </LongList>
              {value.schedulerRisk && <p>{value.schedulerRisk}</p>}
              <LongList label="Waves" class="workloads" items={value.waves}>
                {(wave, index) => (
                  <>
                    <button
                      type="button"
                      aria-expanded={wave === open}
                      onClick={() => setPicked(wave === open ? undefined : wave)}
                    >
                      <span class="name">
                        Wave {count(index + 1)}: {firstFew(wave.nodes, wave === open ? Infinity : 2)}
                      </span>{" "}
                      <span class="figure">{plural(wave.moves.length, "move")}</span>
                    </button>
                    {wave === open && (
                      <div class="why">
                        <Provisions provisions={wave.provisions} />
                        <Moves moves={wave.moves} placedBy={placedBy} />
                      </div>
                    )}
                  </>
                )}
              </LongList>
              <Moves label="Last, off the surge nodes" moves={value.finish} placedBy={placedBy} />
              <StrandedList label="Left on surge nodes" stranded={value.left} />
            </>
          )}
        </section>
      </aside>
    </>
  );
}
