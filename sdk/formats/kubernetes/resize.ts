// While a pod is resized in place, the scheduler counts the largest of what is asked for, allocated and in effect.

import { deepEqual } from "../../model/deep-equal.js";
import { isDictionary, own, put } from "../../model/dictionary.js";
import { type Quantity, toUnits } from "../../model/quantity.js";
import { parse } from "../../model/validate.js";
import { quantities } from "./schema-parts.js";

type Raw = Record<string, unknown>;

const dictionariesIn = (value: unknown): Raw[] => (Array.isArray(value) ? value.filter(isDictionary) : []);
const requestsOf = ({ resources }: Raw): unknown => (isDictionary(resources) ? resources.requests : undefined);

function largest(lists: readonly unknown[]): Record<string, Quantity> {
  const most: Record<string, Quantity> = {};
  for (const list of lists) {
    for (const [name, amount] of Object.entries(parse(quantities, list ?? {}, ["status"]))) {
      if (toUnits(amount, 1000, "up") >= toUnits(own(most, name) ?? 0, 1000, "up")) put(most, name, amount);
    }
  }
  return most;
}

/** The kubelet will never grant an infeasible resize, so what it asks for holds nothing. */
function isInfeasible({ conditions, resize }: Raw): boolean {
  // Older clusters say so in a field of its own.
  if (resize === "Infeasible") return true;
  return dictionariesIn(conditions).some(({ type, reason }) => type === "PodResizePending" && reason === "Infeasible");
}

/** Returns the same list if no container is being resized, as is the case in nearly every pod. */
function resized(containers: unknown, statuses: unknown, podStatus: Raw): unknown {
  if (!Array.isArray(containers) || !Array.isArray(statuses)) return containers;
  let result = containers;
  for (const status of statuses) {
    if (!isDictionary(status)) continue;
    const inEffect = requestsOf(status);
    const allocated = status.allocatedResources ?? inEffect;
    if (allocated === undefined) continue;
    const index = containers.findIndex((one) => isDictionary(one) && one.name === status.name);
    if (index < 0) continue;
    const container: Raw = containers[index];
    const asked = requestsOf(container);
    if (deepEqual(asked, allocated) && deepEqual(asked, inEffect ?? asked)) continue;
    const requests = largest([isInfeasible(podStatus) ? {} : asked, allocated, inEffect]);
    result = result.with(index, { ...container, resources: { ...(container.resources as Raw), requests } });
  }
  return result;
}

/** Returns a pod's raw spec with the requests that it holds on its node. */
export function heldSpec(spec: Raw, status: unknown): Raw {
  if (!isDictionary(status)) return spec;
  const containers = resized(spec.containers, status.containerStatuses, status);
  const initContainers = resized(spec.initContainers, status.initContainerStatuses, status);
  const isUnchanged = containers === spec.containers && initContainers === spec.initContainers;
  return isUnchanged ? spec : { ...spec, containers, initContainers };
}
