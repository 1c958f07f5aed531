// Turns the claims of one pod into one request for cards. A task has one such request, so unlike ones are pooled.
import { groupBy } from "../../../model/group-by.js";
import type { GpuRequest } from "../../../model/types.js";
import { type Cause, unchecked } from "../warnings.js";
import type { ClaimSpec, DeviceRequest } from "./schemas.js";
import type { DeviceSelection, Selection } from "./selection.js";

const leftOut = (text: string): Cause => unchecked("resource-claims", text);
export const OTHER_DEVICES = leftOut("resource claims for devices that are not one node's GPUs are not evaluated");
const POOLED = leftOut("a pod's resource claims select different cards, and any of those count for each request");
const ALTERNATIVES = leftOut("of a claim's firstAvailable, only the first is tried, unless each is for one card");
const ALL = leftOut("a claim for all of a node's cards counts as one for as many as the largest node has");
const CONSTRAINTS = leftOut("of a claim's constraints, only one matchAttribute over all the pod's cards is evaluated");
const EXTRAS = leftOut("a resource claim's adminAccess, tolerations and capacity are not evaluated");

interface Part {
  name: string;
  claim: ClaimSpec;
  count: number;
  selections: Selection[];
}

export interface ClaimedCards {
  gpu: GpuRequest | undefined;
  doubts: Cause[];
}

function countOf({ allocationMode, count = 1 }: DeviceRequest, { devices }: Selection, doubts: Cause[]): number {
  if (allocationMode !== "All") return count;
  const counts = new Set([...groupBy(devices, ({ node }) => node).values()].map(({ length }) => length));
  if (counts.size > 1) doubts.push(ALL);
  return Math.max(1, ...counts);
}

function partsOf(claim: ClaimSpec, selection: DeviceSelection, doubts: Cause[]): Part[] {
  return (claim.devices?.requests ?? []).flatMap(({ name, exactly, firstAvailable = [], ...ofBeta }) => {
    const areSingle = firstAvailable.every(({ count = 1, allocationMode }) => count === 1 && allocationMode !== "All");
    if (!areSingle && firstAvailable.length > 1) doubts.push(ALTERNATIVES);
    const alternatives = areSingle ? firstAvailable : firstAvailable.slice(0, 1);
    const requests = alternatives.length > 0 ? alternatives : [exactly ?? ofBeta];
    if (requests.some((one) => one.adminAccess || one.tolerations?.length || one.capacity)) doubts.push(EXTRAS);
    // Admin access takes a device from nobody.
    if (requests[0].adminAccess) return [];
    const selections = requests.map((request) => selection.of(request));
    doubts.push(...selections.flatMap((one) => one.doubts));
    if (selections.every(({ isForCards }) => isForCards))
      return [{ name, claim, count: countOf(requests[0], selections[0], doubts), selections }];
    doubts.push(OTHER_DEVICES);
    return [];
  });
}

export function requestCards(claims: readonly ClaimSpec[], selection: DeviceSelection): ClaimedCards {
  const doubts: Cause[] = [];
  const parts = claims.flatMap((claim) => partsOf(claim, selection, doubts));
  if (parts.length === 0) return { gpu: undefined, doubts };
  const sizes = parts.map(({ selections }) => new Set(selections.flatMap(({ devices }) => devices)).size);
  const selections = sizes.includes(0) ? [] : parts.flatMap((part) => part.selections);
  const pooled = new Set(selections.flatMap(({ devices }) => devices)).size;
  if (sizes.some((size) => size < pooled)) doubts.push(POOLED);
  const count = parts.reduce((sum, part) => sum + part.count, 0);
  const gpu: GpuRequest = { count, require: selection.selectorFor(selections) };

  for (const claim of claims) {
    for (const { requests = [], matchAttribute } of claim.devices?.constraints ?? []) {
      const isCovered = (part: Part): boolean =>
        part.claim === claim && (requests.length === 0 || requests.includes(part.name));
      const isAlone = claims.indexOf(claim) === claims.lastIndexOf(claim);
      if (matchAttribute && gpu.together === undefined && isAlone && parts.every(isCovered))
        gpu.together = matchAttribute;
      else doubts.push(CONSTRAINTS);
    }
  }
  return { gpu, doubts };
}
