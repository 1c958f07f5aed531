// Remedies for what is particular to some cards: their groups, their cordons, and the MIG instances on them.
import { fittingCards, judgeCard } from "../../../engine/card-fit.js";
import { cardQueryOf } from "../../../engine/card-query.js";
import { firstShortage } from "../../../engine/fit.js";
import { type Binding, compareBindings } from "../../../inventory/binding.js";
import { placeOf } from "../../../inventory/card-use.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { intersect, slotsOf } from "../../../inventory/mask.js";
import type { Card } from "../../../model/card.js";
import type { CardDemand } from "../../../model/demand.js";
import { nominalShareOf } from "../../../model/mig-profiles.js";
import type { Remedy } from "../../../rules/remedy.js";
import { existingInTiers } from "../../../rules/traits.js";
import type { Request } from "../../decision/request.js";
import { release, updateNode } from "../../node-changes.js";
import { describeInstance } from "../../running-instances.js";
import { editGpu } from "./shortages.js";

/** Each remedy that names a node is tried by itself, so only this many are offered of each kind. */
const MAX_NODES = 4;

function editFleet(topic: string, cost: number, text: string, edit: (inventory: Inventory) => void): Remedy {
  return {
    topic,
    cost,
    text: () => text,
    apply: (whatIf) => ({ ...whatIf, edits: [...(whatIf.edits ?? []), edit] }),
  };
}

/** Returns the node's cards that are of the kind that the task wants, whether or not they have room. */
function suitableCards({ inventory: { columns, nodes } }: Request, demand: CardDemand, slot: number): Card[] {
  const wanted = cardQueryOf(columns, demand);
  return nodes.shape(slot).cards.filter(({ number, mig }) => {
    const { hasModel, hasLabels } = judgeCard(columns, wanted, columns.cards.firstOf(slot) + number);
    return hasModel && hasLabels && (demand.profile === undefined ? !mig : mig?.profiles.includes(demand.profile));
  });
}

function uncordonCards(request: Request, demand: CardDemand, slot: number): Remedy[] {
  const { nodes, columns } = request.inventory;
  if (!nodes.shape(slot).cards.some(({ cordoned }) => cordoned)) return [];
  const cordoned = suitableCards(request, demand, slot).filter((card) => card.cordoned);
  const fitting = fittingCards(columns, cardQueryOf(columns, demand), slot).length;
  if (cordoned.length === 0 || fitting + cordoned.length < demand.count) return [];
  const numbers = cordoned.map(({ number }) => number);
  const text = `uncordon ${numbers.length > 1 ? "cards" : "card"} ${numbers.join(", ")} of ${nodes.ids[slot]}`;
  const gpus = nodes
    .shape(slot)
    .spec.gpus?.flatMap((group) => Array.from({ length: group.count ?? 1 }, () => ({ ...group, count: 1 })))
    .map((card, number) => (numbers.includes(number) ? { ...card, state: undefined } : card));
  return [editFleet("uncordon cards", 0.4, text, (inventory) => updateNode(inventory, slot, { gpus }))];
}

interface Clearing {
  readonly slot: number;
  readonly card: Card;
  readonly start: number;
  readonly inTheWay: readonly Binding[];
  /** The tasks in the way hold this many thousandths of the card. */
  readonly share: number;
}

/** Lists each place that the profile could have on the node, with the tasks whose instances overlap it. */
function clearingsOn(request: Request, demand: CardDemand, slot: number): Clearing[] {
  const { cards } = request.inventory.columns;
  return suitableCards(request, demand, slot).flatMap((card) => {
    const tasks = cards.useOf(cards.firstOf(slot) + card.number)?.tasks ?? [];
    const places = card.cordoned ? [] : (card.mig?.places.filter(({ profile }) => profile === demand.profile) ?? []);
    return places.map(({ start, slices }) => {
      const inTheWay = tasks.filter((task) => ((placeOf(card.mig, task)?.slices ?? slices) & slices) !== 0);
      const share = inTheWay.reduce((sum, task) => sum + task.demand.cards[0].share, 0);
      return { slot, card, start, inTheWay, share };
    });
  });
}

const bySize = (a: Clearing, b: Clearing): number => a.inTheWay.length - b.inTheWay.length || a.share - b.share;

function clear({ inventory }: Request, { slot, card, start, inTheWay }: Clearing): Remedy {
  const tasks = inTheWay.toSorted(compareBindings);
  const names = tasks.map(
    ({ definition, replica, devices }) => `replica ${replica} of ${definition.id} (${describeInstance(devices.mig)})`,
  );
  const where = `start ${start} on card ${card.number} of ${inventory.nodes.ids[slot]}`;
  const text = `move or stop ${names.join(" and ")}, which ${tasks.length > 1 ? "are" : "is"} in the way of ${where}`;
  return editFleet("mig instances", 0.6, text, (changed) => {
    for (const { definition, replica } of tasks) release(changed, definition.id, replica);
  });
}

function migRemedies(request: Request, task: number, demand: CardDemand, slots: readonly number[]): Remedy[] {
  const { definition, inventory } = request;
  const clearings = slots
    .flatMap((slot) =>
      clearingsOn(request, demand, slot)
        .filter(({ inTheWay }) => inTheWay.length > 0)
        .sort(bySize)
        .slice(0, 1),
    )
    .sort(bySize);
  const others = [...inventory.knownNames.migProfiles].filter((other) => other !== demand.profile).sort();
  const otherProfiles = others.map((profile) => {
    // A larger profile gives up less than any smaller one, and the nearest in size is best.
    const change = nominalShareOf(profile) / demand.share - 1;
    const cost = 0.65 + (change >= 0 ? change / 100 : 0.1 - change / 4);
    return editGpu(definition, task, "profile", cost, `ask for the profile ${profile}`, { profile });
  });
  return [...clearings.slice(0, MAX_NODES).map((clearing) => clear(request, clearing)), ...otherProfiles];
}

/** Each of these remedies is tried by itself. */
export function deviceRemedies(request: Request): Remedy[] {
  const { definition, inventory, part, tiers } = request;
  const tasks = part.tasks.filter((task) => definition.tasks[task].demand.cards.length > 0);
  if (tasks.length === 0) return [];
  const allowed = slotsOf(intersect(existingInTiers(inventory, tiers), request.allowed));
  const query = request.query();
  const slots = allowed.filter((slot) => !firstShortage(query, slot));
  return tasks.flatMap((task) => {
    const [demand] = definition.tasks[task].demand.cards;
    const remedies = slots.flatMap((slot) => uncordonCards(request, demand, slot)).slice(0, MAX_NODES);
    if (demand.together !== undefined) {
      const text = `let its cards differ in ${demand.together} (drop gpu.together)`;
      remedies.push(editGpu(definition, task, "together", 0.7, text, { together: undefined }));
    }
    return demand.profile === undefined ? remedies : [...remedies, ...migRemedies(request, task, demand, slots)];
  });
}
