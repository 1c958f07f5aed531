import type { JSX } from "preact";
import { useCallback } from "preact/hooks";
import { firstFew } from "../../../cli/output/words.js";
import { describeAmount } from "../../../sdk/model/quantity.js";
import { solver, useAnswer } from "../solver/client.js";
import type { Overview } from "../solver/overview.js";
import { Meter } from "./parts.js";

const MAX_REPLICAS = 30;

export function NodeCard({
  id,
  overview,
  onClose,
}: {
  id: string;
  overview: Overview;
  onClose(): void;
}): JSX.Element | null {
  const { value: node } = useAnswer(useCallback(() => solver.node(id), [id, overview]));
  if (!node) return null;
  const models = new Set(node.gpus.map(({ model }) => model ?? "GPU"));
  const cards = node.gpus.length > 0 ? [`${node.gpus.length} × ${[...models].join(", ")}`] : [];
  const labels = Object.entries(node.labels).map(([key, value]) => `${key}=${value}`);
  const replicas = [...new Set(node.replicas.map(({ workload, replica }) => `${workload} #${replica}`))];
  return (
    <section class="card" aria-label="Node">
      <div class="card-head">
        <h2>{node.id}</h2>
        <button type="button" class="quiet" aria-label="Close the node" onClick={onClose}>
          ×
        </button>
      </div>
      <p class="hint">{[node.state, ...cards, ...labels].join(" · ")}</p>
      {Object.entries(node.resources).map(([name, total]) => (
        <div key={name} class="usage">
          <span class="name">{name}</span>
          <span class="figure">
            {describeAmount(total - node.free[name], name)} of {describeAmount(total, name)}
          </span>
          <Meter share={total > 0 ? 1 - node.free[name] / total : 0} />
        </div>
      ))}
      <p>{replicas.length > 0 ? `Runs ${firstFew(replicas, MAX_REPLICAS)}` : "Nothing runs here."}</p>
    </section>
  );
}
