// Shows the cheapest fleet that holds what runs after the plan.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { monthly } from "../../../cli/output/saving-words.js";
import { cost } from "../../../cli/output/words.js";
import { FleetMap } from "../map/fleet-map.js";
import { FillLegend, MarkLegend } from "../map/legend.js";
import { marking } from "../map/paint.js";
import type { Question } from "../project/project.js";
import type { Overview } from "../solver/overview.js";
import type { Saving } from "../solver/upkeep.js";
import { type Job, JobStatus, MAX_NODES_UNASKED, useJob } from "./job.js";
import { LongList } from "./long-list.js";
import { Line } from "./parts.js";
import { Moves, Provisions } from "./steps.js";
import { Warnings } from "./summary.js";

function SavingReport({ saving, placedBy }: { saving: Saving } & Pick<Overview, "placedBy">): JSX.Element {
  const { before, after, lowerBound } = saving.costPerHour;
  if (before === 0)
    return (
      <p class="answer">
        No node has a price. Open a price list, or give each node a costPerHour. The preset “Cloud bill” shows how.
      </p>
    );
  return (
    <>
      <p class="answer">{saving.verdict}</p>
      <table>
        <thead>
          <tr>
            <th scope="col">Cost</th>
            <th scope="col">An hour</th>
            <th scope="col">A month</th>
          </tr>
        </thead>
        <tbody>
          {Object.entries({ before, after, "lower bound": lowerBound }).map(([label, perHour]) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td>{cost(perHour)}</td>
              <td>{monthly(perHour)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <LongList label="To remove" items={saving.removals} first={10} isTitled>
        {({ node, instanceType, costPerHour }) => (
          <Line name={node} note={instanceType}>
            {costPerHour === undefined ? undefined : `${cost(costPerHour)} an hour`}
          </Line>
        )}
      </LongList>
      <Provisions provisions={saving.provisions} />
      <LongList label="What stops further savings" items={saving.obstacles} first={10} isTitled>
        {(obstacle) => obstacle}
      </LongList>
      <Moves moves={saving.moves} placedBy={placedBy} />
    </>
  );
}

const findSaving: Job<Saving> = (own) => own.saving();

export function SavingView({
  overview: { picture, placedBy },
  question,
}: {
  overview: Overview;
  question: Question;
}): JSX.Element {
  const job = useJob(question, findSaving, { startsAtOnce: picture.ids.length <= MAX_NODES_UNASKED });
  const removed = useMemo(() => job.value?.removals.map(({ node }) => node) ?? [], [job.value]);
  const scene = useMemo(() => (removed.length > 0 ? marking(picture, removed) : { picture }), [picture, removed]);
  return (
    <>
      <FleetMap
        scene={scene}
        legend={(scale) =>
          removed.length > 0 ? <MarkLegend>to remove</MarkLegend> : <FillLegend picture={picture} scale={scale} />
        }
      />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll the answer */}
      <aside class="first" aria-label="Saving" tabIndex={0}>
        <section>
          <h2>What could be saved?</h2>
          <p class="hint">
            This searches for the cheapest fleet that holds all that runs after the plan, and the moves that lead to it.
          </p>
          <JobStatus job={job} start="Search" doing="Searching" />
          {job.value && <Warnings warnings={job.value.warnings} />}
          {job.value && <SavingReport saving={job.value} placedBy={placedBy} />}
        </section>
      </aside>
    </>
  );
}
