// How much less a request would have to ask for to fit on a given node.
import { judgeCard, largestShareOn } from "../../../engine/card-fit.js";
import { fits, shortfall } from "../../../engine/fit.js";
import { nearestDomain } from "../../../engine/numa-allocator.js";
import { numaAt } from "../../../engine/numa-fit.js";
import { memoize } from "../../../model/bounded-cache.js";
import type { Definition } from "../../../model/definition.js";
import { type Amount, LEADING_RESOURCES } from "../../../model/demand.js";
import { isSize, MEBIBYTE, type Quantity, toQuantity, WHOLE_CARD } from "../../../model/quantity.js";
import type { GpuRequest, Needs, Workload } from "../../../model/types.js";
import { editWorkload, NO_REMEDIES, type Obstacle, type Remedy } from "../../../rules/remedy.js";
import type { Request } from "../../decision/request.js";
import { nearestShortfall } from "./numa.js";

type NeedsEdit = (needs: Needs) => Partial<Needs>;

function editTask(
  { tasks }: Definition,
  task: number,
  { topic, cost, text, setting }: Parameters<typeof editWorkload>[0],
  fields: NeedsEdit,
): Remedy {
  const where = tasks.length > 1 ? ` for the task ${tasks[task].name}` : "";
  const words = { text: text + where, setting: setting && setting + where };
  return editWorkload({ topic: topic + where, cost, ...words }, (spec): Partial<Workload> => {
    if (!spec.tasks) return fields(spec);
    return { tasks: spec.tasks.map((each, index) => (index === task ? { ...each, ...fields(each) } : each)) };
  });
}

function less(resource: string, units: number, asked: number): string {
  if (units === asked) return `no ${resource}`;
  const amount = toQuantity(units, resource);
  return resource === "cpu" ? `${amount} fewer ${amount === 1 ? "core" : "cores"}` : `${amount} less ${resource}`;
}

/** Asking for none of something needs no value. */
function lowering(field: string, value: Quantity): string | undefined {
  return value === 0 ? undefined : `lower ${field} to ${value}`;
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
): Remedy {
  const units = readable(resource, short, asked);
  const field = optional ? "optionalResources" : "resources";
  const left = toQuantity(asked - units, resource);
  const words = { text: `ask for ${less(resource, units, asked)}`, setting: lowering(resource, left) };
  return editTask(definition, task, { topic: `resource ${resource}`, cost: units / asked, ...words }, (needs) => ({
    [field]: { ...needs[field], [resource]: left },
  }));
}

/** The shortfall comes off the task that asks for most, and then off the next. */
function resourceRemedies(request: Request, resource: string): Obstacle["remediesAt"] {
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
  const remediesFor = memoize((short: number) => {
    let left = short;
    return askers.flatMap(({ task, amount }) => {
      const units = Math.min(left, amount.units);
      left -= units;
      return units > 0 ? askLess(definition, task, amount, units) : [];
    });
  });
  return (slot) => {
    const short = term?.units ? Math.max(shortfall(query, term, slot), nearestShortfall(query, resource, slot)) : 0;
    if (!term || short <= 0) return NO_REMEDIES;
    if (short < term.units) return remediesFor(short);
    // Asking for nothing is no advice where a node is merely full.
    const isAbsent =
      !LEADING_RESOURCES.includes(resource) && !Object.hasOwn(inventory.nodes.shape(slot).sizes, resource);
    return isAbsent ? remediesFor(term.units) : undefined;
  };
}

export function editGpu(
  definition: Definition,
  task: number,
  topic: string,
  cost: number,
  text: string,
  fields: GpuRequest,
): Remedy {
  return editTask(definition, task, { topic: `gpu ${topic}`, cost, text }, ({ gpu }) => ({
    gpu: { ...gpu, ...fields },
  }));
}

export function fewerCards(definition: Definition, task: number, fewer: number): Remedy {
  const [{ count }] = definition.tasks[task].demand.cards;
  const text = fewer === count ? "no gpu" : `${fewer} fewer ${fewer === 1 ? "card" : "cards"}`;
  const words = { text: `ask for ${text}`, setting: lowering("gpu.count", count - fewer) };
  return editTask(definition, task, { topic: "gpu count", cost: fewer / count, ...words }, ({ gpu }) => ({
    gpu: { ...gpu, count: count - fewer },
  }));
}

/** Finds the cheapest way to get cards on a node: it takes the best few, and gives up what the worst of them lacks. */
function cardRemedies(request: Request, task: number): Obstacle["remediesAt"] {
  const { definition, inventory } = request;
  const query = request.query();
  const { columns, cards: wanted } = query;
  const [{ count, share, models = [], amounts }] = definition.tasks[task].demand.cards;
  const fewer = memoize((by: number) => fewerCards(definition, task, by));
  const allow = memoize((model: string | undefined) =>
    model === undefined
      ? editGpu(definition, task, "models", 0.8, "allow any model", { models: undefined })
      : editGpu(definition, task, "models", 0.5, `allow the model ${model}`, { models: [...models, model] }),
  );
  const anyLabels = editGpu(definition, task, "require", 0.8, "drop gpu.require", { require: undefined });
  const smaller = memoize((newShare: number) =>
    editGpu(definition, task, "share", 1 - newShare / (share || 1), `ask for a share of ${newShare / WHOLE_CARD}`, {
      share: newShare / WHOLE_CARD,
    }),
  );
  const lessOf = amounts.map(({ resource, units: asked }) =>
    memoize((short: number) => {
      const units = readable(resource, short, asked);
      const left = toQuantity(asked - units, resource);
      const text = `ask for ${less(resource, units, asked)} of each card`;
      const words = { text, setting: lowering(`gpu.resources.${resource}`, left) };
      return editTask(definition, task, { topic: `card ${resource}`, cost: units / asked, ...words }, ({ gpu }) => ({
        gpu: { ...gpu, resources: { ...gpu?.resources, [resource]: left } },
      }));
    }),
  );
  const fleetHasNoCards =
    inventory.totals.cards === 0 && inventory.offerings.every(({ shape }) => shape.cards.length === 0);
  const remediesForCard = (card: number, model: string | undefined): Remedy[] | undefined => {
    if (!wanted) return undefined;
    const { hasModel, hasLabels, isAvailable, shortages } = judgeCard(columns, wanted, card);
    // An instance has no smaller share to fall back on.
    let maxShare = isAvailable ? WHOLE_CARD : wanted.profile ? undefined : largestShareOn(columns, card);
    if (maxShare === undefined || (!hasLabels && !wanted.selector)) return undefined;
    const remedies = [...(hasModel ? [] : [allow(model)]), ...(hasLabels ? [] : [anyLabels])];
    for (const { term, units } of shortages) {
      const free = term.column.freeAt(card);
      const size = term.column.sizeAt(card);
      if (free <= 0 && size > 0) return undefined;
      if (term.share > 0) maxShare = Math.min(maxShare, Math.floor((WHOLE_CARD * free) / size));
      else remedies.push(lessOf[wanted.terms.indexOf(term)](Math.min(units, term.units)));
    }
    if (maxShare >= share) return remedies;
    return maxShare > 0 ? [...remedies, smaller(maxShare)] : undefined;
  };
  return (slot) => {
    if (fits(query, slot)) return NO_REMEDIES;
    if (fleetHasNoCards) return [fewer(count)];
    const numa = numaAt(query, slot);
    const domain = numa && nearestDomain(numa, slot);
    const options = inventory.nodes
      .shape(slot)
      .cards.filter(
        ({ number }) => domain === undefined || columns.cards.goesWith(columns.cards.firstOf(slot) + number, domain),
      )
      .map(({ number, model }) => remediesForCard(columns.cards.firstOf(slot) + number, model))
      .filter((remedies) => remedies !== undefined)
      .sort((a, b) => costOf(a) - costOf(b))
      .slice(0, count)
      .map((remedies, index) => (index + 1 < count ? [...remedies, fewer(count - index - 1)] : remedies));
    return options.sort((a, b) => a.length - b.length || costOf(a) - costOf(b)).at(0);
  };
}

export function costOf(remedies: readonly Remedy[]): number {
  return remedies.reduce((sum, { cost }) => sum + cost, 0);
}

export function shortagesOf(request: Request): Obstacle[] {
  const { definition, part } = request;
  const task = part.tasks.find((each) => definition.tasks[each].demand.cards.length > 0);
  const resources = part.demand.amounts.map(({ resource }) => resourceRemedies(request, resource));
  const cards = task === undefined ? [] : [cardRemedies(request, task)];
  return [...resources, ...cards].map((remediesAt) => ({ kind: "shortage", remediesAt }));
}
