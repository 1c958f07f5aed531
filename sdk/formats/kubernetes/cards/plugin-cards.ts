// Reads the cards behind the resources that a node's device plugins advertise.
import { own } from "../../../model/dictionary.js";
import { checkLimit, LIMITS } from "../../../model/limits.js";
import { type Quantity, toUnits, WHOLE_CARD } from "../../../model/quantity.js";
import type { GpuGroup, Resources } from "../../../model/types.js";
import { GPU, GPU_MEBIBYTES, GPU_MODEL, OFFERED_AS } from "../labels.js";
import { HAMI_CARDS, readHamiCards } from "./hami.js";
import { dealInstances, profileOfResource } from "./mig.js";

/** NVIDIA's plugin advertises time slices under this name if it is told to rename them. */
const SHARED_GPU = `${GPU}.shared`;
/** AMD's plugin names a card `gpu`, or else by its partition modes, such as `cpx_nps4`. */
const AMD = /^amd\.com\/(gpu|[sdtqc]px_nps\d)$/;
const GKE_CLIENTS = "cloud.google.com/gke-max-shared-clients-per-gpu";

type Labels = Readonly<Record<string, string>>;

export interface Advertised {
  resources: Resources;
  labels: Labels;
  annotations: Readonly<Record<string, unknown>>;
}

/** Says whether a resource other than `nvidia.com/gpu` counts cards or MIG instances. */
export function isOtherCardResource(resource: string): boolean {
  if (!resource.includes(".com/")) return false;
  return resource === SHARED_GPU || AMD.test(resource) || profileOfResource(resource) !== undefined;
}

export const isCardResource = (resource: string): boolean => resource === GPU || isOtherCardResource(resource);

const countOf = (quantity: Quantity = 0): number => toUnits(quantity, 1, "up");

function wholeNumber(labels: Labels, key: string): number | undefined {
  const value = own(labels, key) ?? "";
  return /^\d{1,9}$/.test(value) ? Number(value) : undefined;
}

/** NVIDIA's feature discovery labels a node with its cards' model and memory. */
function nvidiaCard(labels: Labels): GpuGroup {
  const model = own(labels, GPU_MODEL)?.replace(/-SHARED$/, "");
  const mebibytes = wholeNumber(labels, GPU_MEBIBYTES);
  return { ...(model && { model }), ...(mebibytes !== undefined && { resources: { memory: `${mebibytes}Mi` } }) };
}

/** Under time-slicing or MPS, the plugin advertises each card once for each of its replicas. */
function nvidiaCards(advertised: number, labels: Labels): GpuGroup[] {
  const card = nvidiaCard(labels);
  const replicas = wholeNumber(labels, `${GPU}.replicas`) ?? wholeNumber(labels, GKE_CLIENTS) ?? 1;
  if (replicas <= 1) return [{ count: advertised, ...card }];
  checkLimit(replicas, WHOLE_CARD, "replicas of one card");
  // The count is uneven while the plugin restarts.
  const rest = advertised % replicas;
  return [
    { count: (advertised - rest) / replicas, ...card, maxTasks: replicas, shared: true },
    { count: Math.min(rest, 1), ...card, maxTasks: rest, shared: true },
  ].filter(({ count }) => count > 0);
}

function amdCards(count: number, labels: Labels): GpuGroup {
  const model = own(labels, "amd.com/gpu.product-name");
  const gibibytes = /^(\d{1,6})G$/.exec(own(labels, "amd.com/gpu.vram") ?? "")?.[1];
  return { count, ...(model && { model }), ...(gibibytes && { resources: { memory: `${gibibytes}Gi` } }) };
}

/** Instances that are time-sliced in turn are no cards, since an instance here holds one task. */
function migCards({ resources, labels }: Advertised): GpuGroup[] {
  const instances = Object.entries(resources).flatMap(([resource, quantity]) => {
    const profile = profileOfResource(resource);
    if (profile === undefined || (wholeNumber(labels, `${resource}.replicas`) ?? 1) > 1) return [];
    checkLimit(countOf(quantity), LIMITS.cardsPerNode, "MIG instances of one profile");
    return Array<string>(countOf(quantity)).fill(profile);
  });
  return dealInstances(instances, nvidiaCard(labels));
}

export function readPluginCards(node: Advertised): GpuGroup[] {
  const { resources, labels, annotations } = node;
  const cards: GpuGroup[] = [];
  let hasMig = false;
  for (const resource of Object.keys(resources).filter(isCardResource).sort()) {
    const count = countOf(resources[resource]);
    if (count === 0) continue;
    const offer = (group: GpuGroup): GpuGroup => ({ ...group, labels: { [OFFERED_AS]: resource } });
    const registered = annotations[HAMI_CARDS];
    if (resource === GPU && typeof registered === "string") cards.push(...readHamiCards(registered));
    else if (resource === GPU && countOf(resources[SHARED_GPU]) > 0) cards.push({ count, ...nvidiaCard(labels) });
    else if (resource === GPU) cards.push(...nvidiaCards(count, labels));
    else if (resource === SHARED_GPU) cards.push(...nvidiaCards(count, labels).map(offer));
    else if (AMD.test(resource)) cards.push(offer(amdCards(count, labels)));
    else hasMig = true;
  }
  return hasMig ? [...cards, ...migCards(node)] : cards;
}

export function countCards(groups: readonly GpuGroup[]): number {
  return groups.reduce((sum, { count = 1 }) => sum + count, 0);
}
