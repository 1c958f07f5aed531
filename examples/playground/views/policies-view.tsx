import { proxy } from "comlink";
import type { JSX } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { count, plural } from "../../../cli/output/words.js";
import type { Question } from "../project/project.js";
import type { PolicyRanking } from "../solver/compare.js";
import { Theme } from "../theme.js";
import { type Job, JobStatus, useJob } from "./job.js";
import { drawPolicyChart } from "./policy-chart.js";
import { Warnings } from "./summary.js";

function PolicyChart({ standings }: { standings: PolicyRanking }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(Theme);
  useLayoutEffect(() => {
    const chart = drawPolicyChart(canvas.current as HTMLCanvasElement, standings);
    return () => chart.destroy();
  }, [standings, theme]);
  return (
    <div class="chart">
      <canvas
        ref={canvas}
        role="img"
        aria-label="Capacity that each policy leaves unused. The table has the figures."
      />
    </div>
  );
}

function PolicyTable({ standings: { table } }: { standings: PolicyRanking }): JSX.Element {
  const [names, ...figures] = table;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll the table
    <section class="wide-table" aria-label="Figures" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {table.map(({ title }) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {names.cells.map((policy, row) => (
            <tr key={policy}>
              <th scope="row">{policy}</th>
              {figures.map(({ title, cells }) => (
                <td key={title}>{cells[row]}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function describeBasis({ nodes, fleetNodes, seeds }: PolicyRanking): string {
  const sample = nodes < fleetNodes ? `a sample of ${count(nodes)} of the ` : "";
  const kinds = sample ? ", with each kind of node in proportion" : "";
  return `The table gives what is allocated, as means over ${seeds} random orders, on ${sample}${plural(fleetNodes, "node")}${kinds}.`;
}

const compare: Job<PolicyRanking> = (own, onProgress) => own.compare(proxy(onProgress));

export function PoliciesView({ question }: { question: Question }): JSX.Element {
  const job = useJob(question, compare, { startsAtOnce: true });
  const { value } = job;
  return (
    <div class="stage whole">
      <h2>Which policy wastes least?</h2>
      <p class="hint">The fleet is emptied, and your workloads arrive at random until they ask for 130% of it.</p>
      <JobStatus job={job} start="Compare" doing="Simulating" />
      {value && (
        <>
          <Warnings warnings={value.warnings} />
          <p class="answer">{value.verdict}</p>
          <PolicyChart standings={value} />
          <PolicyTable standings={value} />
          <p class="hint">{describeBasis(value)}</p>
        </>
      )}
    </div>
  );
}
