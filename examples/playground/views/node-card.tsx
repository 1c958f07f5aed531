import type { JSX } from "preact";
import { useCallback } from "preact/hooks";
import { describeInstance } from "../../../cli/output/devices.js";
import { percent } from "../../../cli/output/words.js";
import { groupBy } from "../../../sdk/model/group-by.js";
import { describeAmount } from "../../../sdk/model/quantity.js";
import { solver, useAnswer } from "../solver/client.js";
import type { Overview } from "../solver/overview.js";
import type { NodeDetail } from "../solver/worker.js";
import { LongList } from "./long-list.js";
import { Line, Meter, useReveal } from "./parts.js";
import { describeTask } from "./steps.js";

/** Lists the NVLinks of a card, such as `NV12 to card 1`. Any two cards are joined by PCIe, which says little. */
function describeLinks({ gpuLinks }: NodeDetail, card: number): string[] {
  const own = gpuLinks.filter(({ cards, link }) => cards.includes(card) && link.startsWith("NV"));
  return [...groupBy(own, ({ link }) => link)].map(([link, alike]) => {
    const others = alike.flatMap(({ cards }) => cards.filter((other) => other !== card));
    return `${link} to ${others.length > 1 ? "cards" : "card"} ${others.join(", ")}`;
  });
}

function Card({ node, number }: { node: NodeDetail; number: number }): JSX.Element {
  const { share, numa, state, mig } = node.gpus[number];
  const tasks = node.replicas.filter(({ gpus }) => gpus.includes(number));
  const facts = [state, numa !== undefined && `NUMA domain ${numa}`, ...describeLinks(node, number)];
  const users = mig ? "MIG" : tasks.map(describeTask).join(", ") || "idle";
  return (
    <div class="usage">
      <Line name={`Card ${number}`} note={facts.filter(Boolean).join(" · ")}>
        {!mig && share > 0 && share < 1 ? `${users} (${percent(1 - share)})` : users}
      </Line>
      {mig ? (
        <ul class="slices" aria-label={`MIG instances of card ${number}`}>
          {mig.map((instance) => (
            <li key={instance.start} class={instance.used ? "used" : undefined}>
              {describeInstance(instance)}
              <small>
                {tasks
                  .filter((task) => task.mig?.start === instance.start)
                  .map(describeTask)
                  .join(", ") || "free"}
              </small>
            </li>
          ))}
        </ul>
      ) : (
        <Meter share={1 - share} />
      )}
    </div>
  );
}

interface Props {
  id: string;
  overview: Overview;
  /** The card scrolls into view each time that this changes. */
  taps: number | undefined;
  onClose(): void;
}

export function NodeCard({ id, overview, taps, onClose }: Props): JSX.Element | null {
  const { value: node } = useAnswer(useCallback(() => solver.node(id), [id, overview]));
  const card = useReveal<HTMLElement>(node?.id === id ? taps : undefined);
  if (!node) return null;
  const models = new Set(node.gpus.map(({ model }) => model ?? "GPU"));
  const cards = node.gpus.length > 0 ? [`${node.gpus.length} × ${[...models].join(", ")}`] : [];
  const labels = Object.entries(node.labels).map(([key, value]) => `${key}=${value}`);
  return (
    <section ref={card} class="card" aria-label="Node">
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
      <LongList label="Cards" items={node.gpus} first={16} isTitled>
        {(_, number) => <Card node={node} number={number} />}
      </LongList>
      <LongList label="Runs" class="inline" items={node.replicas} first={30} isTitled>
        {describeTask}
      </LongList>
      {node.replicas.length === 0 && <p>Nothing runs here.</p>}
    </section>
  );
}
