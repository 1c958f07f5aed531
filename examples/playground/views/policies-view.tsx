import { proxy } from "comlink";
import type { JSX } from "preact";
import { useCallback, useContext, useEffect, useRef, useState } from "preact/hooks";
import { percent, plural } from "../../../cli/output/words.js";
import { solver, useAnswer } from "../solver/client.js";
import type { PolicyRanking } from "../solver/compare.js";
import type { Overview } from "../solver/overview.js";
import { Theme } from "../theme.js";
import { Failure } from "./parts.js";
import { drawPolicyChart } from "./policy-chart.js";

function PolicyChart({ standings }: { standings: PolicyRanking }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(Theme);
  useEffect(() => {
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

function PolicyTable({ standings: { policies, nodes, isSample, seeds } }: { standings: PolicyRanking }): JSX.Element {
  const [{ measure }] = policies;
  return (
    <>
      <table>
        <thead>
          <tr>
            <th scope="col">Policy</th>
            <th scope="col">Unused</th>
            <th scope="col">Range</th>
          </tr>
        </thead>
        <tbody>
          {policies.map(({ policy, utilization: { [measure]: used } }) => (
            <tr key={policy}>
              <th scope="row">{policy}</th>
              <td>{percent(1 - used.mean)}</td>
              <td class="hint">
                {percent(1 - used.max)}–{percent(1 - used.min)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="hint">
        The mean and range of {seeds} random orders, on {isSample && "a sample of "}
        {plural(nodes, "node")}.
      </p>
    </>
  );
}

export function PoliciesView({ overview }: { overview: Overview }): JSX.Element {
  const [progress, setProgress] = useState(0);
  useEffect(() => () => void solver.stopComparing(), [overview]);
  const { value, error, pending } = useAnswer(
    useCallback(() => solver.compare(proxy((fraction) => setProgress(fraction))), [overview]),
  );
  return (
    <>
      <div class="stage">
        <h2>Which policy wastes least?</h2>
        <p class="hint">The fleet is emptied, and your workloads arrive at random until they ask for 130% of it.</p>
        {pending ? <progress value={progress} aria-label="Simulating" /> : <Failure error={error} />}
        {value && !pending && <PolicyChart standings={value} />}
      </div>
      <aside aria-busy={pending}>{value && !pending && <PolicyTable standings={value} />}</aside>
    </>
  );
}
