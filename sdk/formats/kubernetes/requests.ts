// Works out what a pod holds on its node, as the API server and kube-scheduler do.
import { compareText, put } from "../../model/dictionary.js";
import { isSize, type Quantity, toQuantity, toUnits } from "../../model/quantity.js";
import type { HostPort, Needs, Resources } from "../../model/types.js";
import { GPU, resourceName } from "./labels.js";
import type { Container, PodSpec } from "./pod-schema.js";

/** Amounts are in thousandths, also of a byte, since sizes round up once a pod, after summing. */
export type Amounts = Map<string, bigint>;

export function thousandths(quantity: Quantity): bigint {
  const fine = toUnits(quantity, 1000, "up");
  return Number.isFinite(fine) ? BigInt(fine) : BigInt(toUnits(quantity, 1, "up")) * 1000n;
}

export function amountsOf(resources: Resources = {}): Amounts {
  return new Map(Object.entries(resources).map(([name, quantity]) => [resourceName(name), thousandths(quantity)]));
}

/** A limit with no request is the request. */
export function requestOf({ resources }: Container): Amounts {
  return amountsOf({ ...resources?.limits, ...resources?.requests });
}

function add(total: Amounts, more: Amounts): Amounts {
  for (const [name, amount] of more) total.set(name, (total.get(name) ?? 0n) + amount);
  return total;
}

function raise(total: Amounts, floor: Amounts): Amounts {
  for (const [name, amount] of floor) if (amount >= (total.get(name) ?? 0n)) total.set(name, amount);
  return total;
}

export function isSidecar(container: Container): boolean {
  return container.restartPolicy === "Always";
}

export function containersOf({ containers = [], initContainers = [] }: PodSpec): Container[] {
  return [...initContainers, ...containers];
}

function containersPeak({ containers = [], initContainers = [] }: PodSpec, amountOf = requestOf): Amounts {
  const running: Amounts = new Map();
  const starting: Amounts = new Map();
  for (const container of initContainers) {
    if (isSidecar(container)) add(running, amountOf(container));
    else raise(starting, add(amountOf(container), running));
  }
  for (const container of containers) add(running, amountOf(container));
  return raise(running, starting);
}

export function effectiveRequest(spec: PodSpec): Amounts {
  const total = containersPeak(spec);
  for (const [name, limit] of amountsOf(spec.resources?.limits)) {
    // Huge pages cannot be over-committed, so their limit is always the request.
    if (!total.has(name) || name.startsWith("hugepages-")) total.set(name, limit);
  }
  for (const [name, request] of amountsOf(spec.resources?.requests)) total.set(name, request);
  return add(total, amountsOf(spec.overhead));
}

/** The overhead is added only to the resources that have a limit. */
export function effectiveLimit(spec: PodSpec): Amounts {
  const total = containersPeak(spec, ({ resources }) => amountsOf(resources?.limits));
  for (const [name, limit] of amountsOf(spec.resources?.limits)) total.set(name, limit);
  return add(total, new Map([...amountsOf(spec.overhead)].filter(([name]) => total.get(name))));
}

export function readNeeds(spec: PodSpec): Needs {
  const resources: Record<string, Quantity> = {};
  // The pod count is optional, so that a pod also fits the nodes of other formats, which count no pods.
  const needs: Needs = { resources, optionalResources: { pods: 1 } };
  for (const [name, amount] of [...effectiveRequest(spec)].sort(([a], [b]) => compareText(a, b))) {
    if (amount === 0n || name === "pods") continue;
    const whole = Number((amount + 999n) / 1000n);
    if (name === GPU) needs.gpu = { count: whole };
    else put(resources, name, toQuantity(isSize(name) ? whole : Number(amount), name));
  }
  return needs;
}

export function readPorts({ containers = [], initContainers = [], hostNetwork }: PodSpec): HostPort[] {
  const found = new Map<string, HostPort>();
  for (const { ports = [] } of [...initContainers.filter(isSidecar), ...containers]) {
    for (const { containerPort, hostPort, hostIP = "0.0.0.0", protocol = "TCP" } of ports) {
      const port = hostPort || (hostNetwork && containerPort);
      if (!port) continue;
      found.set(`${port} ${protocol} ${hostIP}`, {
        port,
        ...(protocol !== "TCP" && { protocol }),
        ...(hostIP !== "0.0.0.0" && { address: hostIP }),
      });
    }
  }
  return [...found.values()];
}
