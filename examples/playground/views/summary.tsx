import type { ComponentChildren, JSX } from "preact";
import { cost, count, percent } from "../../../cli/output/words.js";
import type { Overview } from "../solver/overview.js";
import { ENGINE_NAMES, Meter, milliseconds } from "./parts.js";

const LEADING = ["gpu", "cpu", "memory"];
const MAX_RESOURCES = 3;

function Figure({ name, kind, children }: { name: string; kind?: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class={kind}>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Summary({
  overview: { summary, picture, provisions, engine, planMs },
}: {
  overview: Overview;
}): JSX.Element {
  const { placed, unplaced, utilization, costPerHour } = summary;
  const resources = [...new Set([...LEADING, ...Object.keys(utilization)])].filter((name) =>
    Object.hasOwn(utilization, name),
  );
  return (
    <dl class="summary">
      <Figure name="Placed">{count(placed)}</Figure>
      <Figure name="Unplaced" kind={unplaced > 0 ? "bad" : undefined}>
        {count(unplaced)}
      </Figure>
      <Figure name="Nodes">
        {count(picture.ids.length)}
        {provisions > 0 && (
          <small>
            {" "}
            {count(provisions)} new, {cost(costPerHour)} an hour
          </small>
        )}
      </Figure>
      {resources.slice(0, MAX_RESOURCES).map((name) => (
        <Figure key={name} name={`${name} in use`} kind="gauged">
          {percent(utilization[name])}
          <Meter share={utilization[name]} />
        </Figure>
      ))}
      <Figure name={`Planned on ${ENGINE_NAMES[engine]}`} kind="timing">
        {milliseconds(planMs)}
      </Figure>
    </dl>
  );
}
