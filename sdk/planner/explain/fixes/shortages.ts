// How much less a request would have to ask for to have room on a given node.
import { cardShortfall, fits, hasModel, shortfall } from "../../../engine/fit.js";
import { HELD, UNTOUCHED } from "../../../inventory/card-columns.js";
import type { Definition } from "../../../model/definition.js";
import { type Amount, LEADING_RESOURCES } from "../../../model/demand.js";
import { isSize, MEBIBYTE, toQuantity, WHOLE_CARD } from "../../../model/quantity.js";
import type { GpuRequest, Needs, Workload } from "../../../model/types.js";
import type { Request } from "../../decision/request.js";
import { CLEAR, memoized, type Obstacle } from "./obstacles.js";
import { type Change, edit } from "./variant.js";

type NeedsEdit = (needs: Needs) => Partial<Needs>;

function editTask(
  { tasks }: Definition,
  task: number,
  topic: string,
  cost: number,
  text: string,
  fields: NeedsEdit,
): Change {
  const where = tasks.length > 1 ? ` for the task ${tasks[task].name}` : "";
  return edit(topic + where, cost, text + where, (spec): Partial<Workload> => {
    if (!spec.tasks) return fields(spec);
    return { tasks: spec.tasks.map((each, index) => (index === task ? { ...each, ...fields(each) } : each)) };
  });
}

function less(resource: string, units: number, asked: number): string {
  if (units === asked) return `no ${resource}`;
  const amount = toQuantity(units, resource);
  return resource === "cpu" ? `${amount} fewer ${amount === 1 ? "core" : "cores"}` : `${amount} less ${resource}`;
}

/** Sizes are rounded up to whole mebibytes, and large ones to gibibytes, so that they can be read. */
function readable(resource: string, units: number, asked: number): number {
  const unit = units > 100 * 1024 * MEBIBYTE ? 1024 * MEBIBYTE : MEBIBYTE;
  const rounded = Math.ceil(units / unit) * unit;
  return isSize(resource) && units > MEBIBYTE && rounded < asked ? rounded : units;
}

export function askLess(
  definition: Definition,
  task: number,
  { resource, units: asked, optional }: Amount,
  short: number,
): Change {
  const units = readable(resource, short, asked);
  const field = optional ? "optionalResources" : "resources";
  return editTask(
    definition,
    task,
    `resource ${resource}`,
    units / asked,
    `ask for ${less(resource, units, asked)}`,
    (needs) => ({
      [field]: { ...needs[field], [resource]: toQuantity(asked - units, resource) },
    }),
  );
}

/** What is missing comes off the task that asks for most, and then off the next. */
function ofResource(request: Request, resource: string): Obstacle {
  const { definition, part, inventory } = request;
  const query = request.query();
  const term = query.terms.find((each) => each.resource === resource);
  const askers = part.tasks
    .flatMap((task) =>
      definition.tasks[task].demand.amounts
        .filter((each) => each.resource === resource)
        .map((amount) => ({ task, amount })),
    )
    .sort((a, b) => b.amount.units - a.amount.units);
  const changesFor = memoized((short: number) => {
    let left = short;
    return askers.flatMap(({ task, amount }) => {
      const units = Math.min(left, amount.units);
      left -= units;
      return units > 0 ? askLess(definition, task, amount, units) : [];
    });
  });
  return (slot) => {
    const short = term?.units ? shortfall(query, term, slot) : 0;
    if (!term || short <= 0) return CLEAR;
    if (short < term.units) return changesFor(short);
    // Asking for nothing is no advice where a node is merely full.
    const isAbsent =
      !LEADING_RESOURCES.includes(resource) && !Object.hasOwn(inventory.nodes.shape(slot).sizes, resource);
    return isAbsent ? changesFor(term.units) : undefined;
  };
}

function editGpu(
  definition: Definition,
  task: number,
  topic: string,
  cost: number,
  text: string,
  fields: GpuRequest,
): Change {
  return editTask(definition, task, `gpu ${topic}`, cost, text, ({ gpu }) => ({ gpu: { ...gpu, ...fields } }));
}

export function fewerCards(definition: Definition, task: number, fewer: number): Change {
  const [{ count }] = definition.tasks[task].demand.cards;
  const text = fewer === count ? "no gpu" : `${fewer} fewer ${fewer === 1 ? "card" : "cards"}`;
  return editGpu(definition, task, "count", fewer / count, `ask for ${text}`, { count: count - fewer });
}

/** The cheapest way to have cards on the node: some of its cards, and what the last of those lacks. */
function ofCards(request: Request, task: number): Obstacle {
  const { definition, inventory } = request;
  const query = request.query();
  const { columns, cards: wanted } = query;
  const [{ count, share, models = [], amounts }] = definition.tasks[task].demand.cards;
  const fewer = memoized((by: number) => fewerCards(definition, task, by));
  const allow = memoized((model: string | undefined) =>
    model === undefined
      ? editGpu(definition, task, "models", 0.8, "allow any model", { models: undefined })
      : editGpu(definition, task, "models", 0.5, `allow the model ${model}`, { models: [...models, model] }),
  );
  const smaller = memoized((room: number) =>
    editGpu(definition, task, "share", 1 - room / (share || 1), `ask for a share of ${room / WHOLE_CARD}`, {
      share: room / WHOLE_CARD,
    }),
  );
  const lessOf = amounts.map(({ resource, units: asked }) =>
    memoized((short: number) => {
      const units = readable(resource, short, asked);
      const text = `ask for ${less(resource, units, asked)} of each card`;
      return editTask(definition, task, `card ${resource}`, units / asked, text, ({ gpu }) => ({
        gpu: { ...gpu, resources: { ...gpu?.resources, [resource]: toQuantity(asked - units, resource) } },
      }));
    }),
  );
  const areNone = inventory.totals.cards === 0 && inventory.offerings.every(({ shape }) => shape.cards.length === 0);
  const changesAt = (card: number, model: string | undefined): Change[] | undefined => {
    const room = columns.cards.roomOf(card);
    if (!wanted || room === HELD) return undefined;
    const changes = hasModel(columns, wanted, card) ? [] : [allow(model)];
    let most = room === UNTOUCHED ? WHOLE_CARD : Math.min(room, WHOLE_CARD - 1);
    for (const [index, term] of wanted.terms.entries()) {
      const short = cardShortfall(columns, term, card);
      if (short <= 0) continue;
      const [free, size] = [term.free, term.size].map((address) => columns.arena.f64[(address >>> 3) + card]);
      if (free <= 0 && size > 0) return undefined;
      if (term.share > 0) most = Math.min(most, Math.floor((WHOLE_CARD * free) / size));
      else changes.push(lessOf[index](Math.min(short, term.units)));
    }
    return most >= share ? changes : most > 0 ? [...changes, smaller(most)] : undefined;
  };
  return (slot) => {
    if (fits(query, slot)) return CLEAR;
    if (areNone) return [fewer(count)];
    const options = inventory.nodes
      .shape(slot)
      .cards.map(({ model }, number) => changesAt(columns.cards.firstOf(slot) + number, model))
      .filter((changes) => changes !== undefined)
      .sort((a, b) => costOf(a) - costOf(b))
      .slice(0, count)
      .map((changes, index) => (index + 1 < count ? [...changes, fewer(count - index - 1)] : changes));
    return options.sort((a, b) => a.length - b.length || costOf(a) - costOf(b)).at(0);
  };
}

export function costOf(changes: readonly Change[]): number {
  return changes.reduce((sum, { cost }) => sum + cost, 0);
}

export function shortagesOf(request: Request): Obstacle[] {
  const { definition, part } = request;
  const task = part.tasks.find((each) => definition.tasks[each].demand.cards.length > 0);
  const resources = part.demand.amounts.map(({ resource }) => ofResource(request, resource));
  return task === undefined ? resources : [...resources, ofCards(request, task)];
}
