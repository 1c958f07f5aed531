// The KAI scheduler shares a card by annotations. A reservation pod holds it from Kubernetes, and a label names its users.
import { WHOLE_CARD } from "../../../../model/quantity.js";
import { countCards } from "../../cards/plugin-cards.js";
import { dig } from "../../controllers/controller.js";
import { GPU, KAI_GROUP } from "../../labels.js";
import { unchecked } from "../../warnings.js";
import type { Ask, Asker } from "./ask.js";
import { type CardIndex, resourceOf } from "./card-index.js";

const RESERVATIONS: ReadonlySet<string> = new Set(["kai-resource-reservation", "runai-reservation"]);
const FRACTION = "gpu-fraction";
const MEMORY = "gpu-memory";

const UNREADABLE = unchecked("kai", `KAI's ${FRACTION} or ${MEMORY} is no valid amount, so the pod takes no share`);

export function namesKaiShare(annotations: Asker["annotations"]): boolean {
  return annotations[FRACTION] !== undefined || annotations[MEMORY] !== undefined;
}

/** A pod on several cards has one label for each, under the group's name. */
function groupsOf({ body }: Asker): string[] {
  const labels = Object.entries(dig(body, "metadata", "labels") ?? {});
  const named = labels.filter(([key]) => key === KAI_GROUP || key.startsWith(`${KAI_GROUP}/`));
  return [...new Set(named.map(([, group]) => String(group)))];
}

export class KaiAsks {
  /** A node's groups take its cards in the order in which they are met, since no object says which card one has. */
  readonly #groupsByNode = new Map<string, string[]>();

  ask(asker: Asker, index: CardIndex): Ask | undefined {
    const { annotations, namespace, node } = asker;
    // The pods that share the card take it themselves.
    if (node !== undefined && RESERVATIONS.has(namespace) && groupsOf(asker).length > 0) return { gpu: undefined };
    if (!namesKaiShare(annotations)) return undefined;
    const [fraction, mebibytes] = [FRACTION, MEMORY].map((key) => Number(annotations[key]));
    const count = Number(annotations["gpu-fraction-num-devices"] ?? 1);
    const isFraction = fraction >= 1 / WHOLE_CARD && fraction <= 1;
    const isWhole = (amount: number): boolean => Number.isInteger(amount) && amount > 0 && amount < 1e9;
    if (!isWhole(count) || !(isFraction || isWhole(mebibytes)))
      return { gpu: asker.template.fields.gpu, estimates: [UNREADABLE] };
    const gpu = isFraction ? { count, share: fraction } : { count, resources: { memory: `${mebibytes}Mi` } };
    return { gpu, cards: node === undefined ? undefined : this.#cardsOf(groupsOf(asker), node, index) };
  }

  #cardsOf(groups: readonly string[], node: string, index: CardIndex): number[] | undefined {
    const known = [...new Set([...(this.#groupsByNode.get(node) ?? []), ...groups])];
    this.#groupsByNode.set(node, known);
    const onNode = index.on(node);
    const position = onNode.findIndex((group) => resourceOf(group) === GPU);
    if (position < 0 || known.length > countCards([onNode[position]])) return undefined;
    return groups.map((group) => countCards(onNode.slice(0, position)) + known.indexOf(group));
  }
}
