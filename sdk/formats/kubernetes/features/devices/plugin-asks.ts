// Reads a request for the resources of a device plugin. The node still counts each of them but `nvidia.com/gpu`, so
// Kubernetes' own sums hold, and the cards keep pods and workloads of other formats out of each other's way.
import { toUnits, WHOLE_CARD } from "../../../../model/quantity.js";
import type { GpuRequest } from "../../../../model/types.js";
import { profileOfResource } from "../../cards/mig.js";
import { isOtherCardResource } from "../../cards/plugin-cards.js";
import { GPU, OFFERED_AS } from "../../labels.js";
import type { Template } from "../../template.js";
import { unchecked } from "../../warnings.js";
import type { Ask, Asker } from "./ask.js";
import type { CardIndex, Slicing } from "./card-index.js";

const SEVERAL_SLICES = unchecked(
  "time-slices",
  "a pod asks for several time slices, which are spread evenly over cards here; the plugin may give any, or refuse",
);
const SEVERAL_KINDS = unchecked(
  "several-devices",
  "a pod has several MIG instances or kinds of card; the node counts all, but only one is taken from other formats' workloads",
);

/** Spreads slices evenly over as many cards as will divide them. */
function slicesRequest(slices: number, { cards, replicas }: Slicing): GpuRequest {
  if (slices <= cards || slices > cards * replicas) return { count: slices };
  let count = cards;
  while (slices % count !== 0) count--;
  if (slices / count > replicas) count = cards;
  // A share of 1 would be one slice again.
  const share = Math.min(Math.ceil(slices / count) * Math.floor(WHOLE_CARD / replicas), WHOLE_CARD - 1);
  return { count, share: share / WHOLE_CARD };
}

function cardsAsk(resource: string, count: number, { node }: Asker, index: CardIndex): Ask {
  const profile = profileOfResource(resource);
  if (profile !== undefined) return { gpu: { profile }, estimates: count > 1 ? [SEVERAL_KINDS] : [] };
  const offered = resource === GPU ? {} : { require: { [OFFERED_AS]: resource } };
  const slicings = count > 1 ? index.slicingsOf(resource, node) : [];
  const sliced = slicings.find(({ replicas }) => replicas > 1);
  if (!sliced) return { gpu: { count, ...offered } };
  const areAlike = slicings.every(({ cards, replicas }) => cards === sliced.cards && replicas === sliced.replicas);
  return { gpu: { ...(areAlike ? slicesRequest(count, sliced) : { count }), ...offered }, doubts: [SEVERAL_SLICES] };
}

/** Returns what the pod asks of device plugins, as pairs of a resource and a count. */
export function pluginCounts({ fields }: Template): [resource: string, count: number][] {
  const counts: [string, number][] = fields.gpu ? [[GPU, fields.gpu.count ?? 1]] : [];
  for (const resource in fields.resources) {
    if (isOtherCardResource(resource)) counts.push([resource, toUnits(fields.resources[resource], 1, "up")]);
  }
  return counts;
}

/** Without nodes in view, another resource stays a plain count, which is all that an older saved fleet has of it. */
export function pluginAsk(asker: Asker, index: CardIndex): Ask | undefined {
  const counts = pluginCounts(asker.template).filter(([resource]) => resource === GPU || index.hasCardsFor(resource));
  if (counts.length === 0) return undefined;
  const ask = cardsAsk(...counts[0], asker, index);
  return counts.length > 1 ? { ...ask, estimates: [SEVERAL_KINDS] } : ask;
}
