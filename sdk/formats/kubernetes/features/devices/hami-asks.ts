// HAMi gives each container `nvidia.com/gpu` cards, and of each card some memory and a percentage of its cores.
import { own } from "../../../../model/dictionary.js";
import { MEBIBYTE, toUnits } from "../../../../model/quantity.js";
import type { GpuGroup, GpuRequest } from "../../../../model/types.js";
import { PODS } from "../../api-kind.js";
import { CORES, HAMI_HOLDINGS, HAMI_MODE, HAMI_NUMA, type Holding, readHoldings } from "../../cards/hami.js";
import type { Cluster } from "../../cluster.js";
import { GPU } from "../../labels.js";
import { hasFinished } from "../../live-pods.js";
import type { Container, Requirement } from "../../pod-schema.js";
import { oneOf, toSelector } from "../../selectors.js";
import { unchecked } from "../../warnings.js";
import { type Ask, type Asker, annotationsOf } from "./ask.js";
import type { CardIndex } from "./card-index.js";

const MEMORY = "nvidia.com/gpumem";
const PERCENT = "nvidia.com/gpumem-percentage";
const CORE_PERCENT = "nvidia.com/gpucores";
export const HAMI_RESOURCES: readonly string[] = [MEMORY, PERCENT, CORE_PERCENT, "nvidia.com/priority"];

const SEVERAL_CONTAINERS = unchecked(
  "hami",
  "HAMi's shares of several containers count as distinct cards, each with the largest of the shares",
);
const NO_CORES = unchecked("hami", "HAMi keeps a pod that asks for no cores off a card whose cores are all taken");
const UNSEEN_TYPES = unchecked("hami", "HAMi's lists of card types are not evaluated without its Nodes");

interface Share extends Holding {
  count: number;
  percent: number;
}

function shareOf({ resources }: Container): Share[] {
  const stated = { ...resources?.requests, ...resources?.limits };
  const [count, mebibytes, percent, cores] = [GPU, MEMORY, PERCENT, CORE_PERCENT].map((resource) =>
    toUnits(own(stated, resource) ?? 0, 1, "up"),
  );
  // HAMi's webhook gives one card to a container that states only its share.
  return count + mebibytes + percent + cores === 0 ? [] : [{ count: count || 1, mebibytes, percent, cores }];
}

const most = <K extends string>(items: readonly Record<K, number>[], key: K): number =>
  Math.max(...items.map((item) => item[key]));

/** A share that names no memory takes all of it, which leaves the card to nobody else. */
const isWhole = ({ mebibytes, percent }: Share): boolean => mebibytes === 0 && (percent === 0 || percent >= 100);

function requestOf(share: Share): GpuRequest {
  const { count, mebibytes, percent, cores } = share;
  if (isWhole(share) || cores >= 100) return mebibytes ? { count, share: 1, resources: memoryOf(share) } : { count };
  const resources = { ...memoryOf(share), ...(cores > 0 && { [CORES]: cores }) };
  return mebibytes > 0 ? { count, resources } : { count, share: percent / 100, ...(cores > 0 && { resources }) };
}

function memoryOf({ mebibytes }: Share): Record<string, string> {
  return mebibytes > 0 ? { memory: `${mebibytes}Mi` } : {};
}

function joined(shares: readonly Share[]): Share {
  const count = shares.reduce((sum, share) => sum + share.count, 0);
  if (shares.some(isWhole)) return { count, mebibytes: 0, percent: 0, cores: 0 };
  return {
    count,
    mebibytes: most(shares, "mebibytes"),
    percent: most(shares, "percent"),
    cores: most(shares, "cores"),
  };
}

/** The spec stands where the holdings agree with it, so that the pod still equals its manifest. */
function heldShare(stated: readonly Share[], holdings: readonly Holding[], card: GpuGroup | undefined): Share {
  const held = { count: holdings.length, mebibytes: most(holdings, "mebibytes"), cores: most(holdings, "cores") };
  const [share] = stated;
  if (stated.length !== 1 || share.count !== held.count) return { ...held, percent: 0 };
  const size = toUnits(card?.resources?.memory ?? 0, 1, "down") / MEBIBYTE;
  const expected = share.mebibytes || Math.floor((size * (share.percent || 100)) / 100) || held.mebibytes;
  const agrees = expected === held.mebibytes && (isWhole(share) || share.cores === held.cores);
  return agrees ? share : { ...held, percent: 0 };
}

export class HamiAsks {
  readonly #cluster: Cluster;
  #hasSpentCard: boolean | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  ask(asker: Asker, index: CardIndex): Ask | undefined {
    const { template, annotations, node } = asker;
    const holdings = node === undefined ? new Map<string, Holding>() : readHoldings(annotations[HAMI_HOLDINGS]);
    const namesShare = HAMI_RESOURCES.some((resource) => template.fields.resources?.[resource] !== undefined);
    if (!namesShare && holdings.size === 0 && index.hamiModels.size === 0) return undefined;
    const stated = (template.spec.containers ?? []).flatMap(shareOf);
    if (stated.length + holdings.size === 0) return undefined;

    const onNode = node === undefined ? [] : index.on(node);
    const cards = [...holdings.keys()].map((id) => onNode.findIndex((card) => card.id === id));
    const held = [...holdings.values()];
    const share = held.length > 0 ? heldShare(stated, held, onNode[cards[0]]) : joined(stated);
    const gpu = requestOf(share);
    const rules = cardRules(annotations, index);
    if (!isWhole(share)) rules.push({ key: HAMI_MODE, operator: "Exists" });
    if (rules.length > 0) gpu.require = toSelector([rules]);
    if (/^(1|t|true)$/i.test(String(annotations["nvidia.com/numa-bind"]))) gpu.together = HAMI_NUMA;
    if (!namesShare && held.length === 0 && !gpu.require && !gpu.together) return undefined;

    const isUneven = held.some(({ mebibytes, cores }) => mebibytes !== held[0].mebibytes || cores !== held[0].cores);
    const isJoined = stated.length > 1 && !stated.every(isWhole);
    const namesTypes = annotations["nvidia.com/use-gputype"] ?? annotations["nvidia.com/nouse-gputype"];
    return {
      gpu,
      cards: cards.includes(-1) ? undefined : cards,
      replaces: HAMI_RESOURCES,
      estimates: isJoined && (isUneven || held.length === 0) ? [SEVERAL_CONTAINERS] : [],
      doubts: [
        ...(!isWhole(share) && share.cores === 0 && this.#isAnyCardSpent() ? [NO_CORES] : []),
        ...(namesTypes && index.hamiModels.size === 0 ? [UNSEEN_TYPES] : []),
      ],
    };
  }

  /** Says whether several pods together hold all the cores of some card. */
  #isAnyCardSpent(): boolean {
    if (this.#hasSpentCard !== undefined) return this.#hasSpentCard;
    const taken = new Map<string, number>();
    for (const { body } of this.#cluster.objects(PODS)) {
      for (const [id, { cores }] of hasFinished(body) ? [] : readHoldings(annotationsOf(body)[HAMI_HOLDINGS])) {
        if (cores < 100) taken.set(id, (taken.get(id) ?? 0) + cores);
      }
    }
    this.#hasSpentCard = [...taken.values()].includes(100);
    return this.#hasSpentCard;
  }
}

/** HAMi matches a type as a part of the card's model, in any case. */
function cardRules(annotations: Asker["annotations"], { hamiModels }: CardIndex): Requirement[] {
  const modelsLike = (types: string[]): string[] =>
    [...hamiModels].filter((model) => types.some((type) => model.toUpperCase().includes(type.toUpperCase())));
  return [
    ["use-gputype", "model", "In"],
    ["nouse-gputype", "model", "NotIn"],
    ["use-gpuuuid", "id", "In"],
    ["nouse-gpuuuid", "id", "NotIn"],
    ["vgpu-mode", HAMI_MODE, "In"],
  ].flatMap(([annotation, key, operator]): Requirement[] => {
    const stated = annotations[`nvidia.com/${annotation}`];
    if (!stated || (key === "model" && hamiModels.size === 0)) return [];
    const values = key === "model" ? modelsLike(String(stated).split(",")) : String(stated).split(",");
    if (operator === "In") return [oneOf(key, values)];
    return values.length > 0 ? [{ key, operator: "NotIn", values }] : [];
  });
}
