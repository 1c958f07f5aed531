// Works out which of the cards that nvidia-smi lists this process may use.
import type { ListedCard } from "../../sdk/formats/nvidia-smi/output.js";
import { namesDevice, visibleDevices } from "../../sdk/scheduler/local/devices.js";

/** A card, by its number in nvidia-smi, with only those of its MIG instances that are given. */
export interface GivenCard extends ListedCard {
  number: number;
}

/** An entry is a position among `cards`, the start of a UUID, or for an instance `CARD:INSTANCE`. */
function cardNamed(entry: string, cards: readonly GivenCard[]): GivenCard | undefined {
  const [, position, instance] = /^(\d+)(?::(\d+))?$/.exec(entry) ?? [];
  const matches = cards.flatMap((card, index) => {
    const isAtPosition = index === Number(position);
    if (namesDevice(entry, card.id) || (isAtPosition && instance === undefined)) return [card];
    return card.instances
      .filter(({ id }, place) => namesDevice(entry, id) || (isAtPosition && place === Number(instance)))
      .map((each) => ({ ...card, instances: [each] }));
  });
  return matches.length === 1 ? matches[0] : undefined;
}

function narrow(cards: readonly GivenCard[], entries: readonly string[]): GivenCard[] {
  const given = new Map<number, GivenCard>();
  for (const entry of entries) {
    const card = cardNamed(entry, cards);
    // As in CUDA, an entry that names no card hides those after it.
    if (!card) break;
    const earlier = given.get(card.number)?.instances ?? [];
    given.set(card.number, { ...card, instances: [...new Set([...earlier, ...card.instances])] });
  }
  return [...given.values()];
}

/** Returns the cards that both variables allow, in the order in which CUDA numbers them for this process. */
export function givenCards(listed: readonly ListedCard[]): GivenCard[] {
  let cards = listed.map((card, number) => ({ ...card, number }));
  const ofContainer = visibleDevices("NVIDIA_VISIBLE_DEVICES");
  // A container's runtime hides the other cards and numbers the rest from 0, but the variable keeps the host's numbers.
  const isApplied = ofContainer?.every((entry) => /^\d/.test(entry)) && cards.length <= ofContainer.length;
  if (ofContainer && !isApplied) cards = narrow(cards, ofContainer).sort((a, b) => a.number - b.number);
  const ofCuda = visibleDevices("CUDA_VISIBLE_DEVICES");
  return ofCuda ? narrow(cards, ofCuda) : cards;
}
