// A LimitRange gives defaults to the containers of its namespace, and bounds what a container or a pod may ask for.
import * as v from "valibot";
import { own } from "../../../../model/dictionary.js";
import { groupBy } from "../../../../model/group-by.js";
import { list, text } from "../../../../model/schema-parts.js";
import type { Resources } from "../../../../model/types.js";
import type { ApiKind } from "../../api-kind.js";
import type { Checked, Cluster } from "../../cluster.js";
import { resourceName } from "../../labels.js";
import type { Container, PodSpec } from "../../pod-schema.js";
import {
  type Amounts,
  amountsOf,
  containersOf,
  effectiveLimit,
  effectiveRequest,
  requestOf,
  thousandths,
} from "../../requests.js";
import { metadata, quantities, someFields } from "../../schema-parts.js";

export const LIMIT_RANGES: ApiKind = { group: "", kind: "LimitRange", resource: "limitranges" };

const amounts = v.optional(quantities);
const itemSchema = someFields({
  type: text,
  min: amounts,
  max: amounts,
  default: amounts,
  defaultRequest: amounts,
  maxLimitRequestRatio: amounts,
});
const schema = someFields({ metadata, spec: v.optional(someFields({ limits: v.optional(list(itemSchema)) })) });

type Item = v.InferOutput<typeof itemSchema>;
type LimitRange = Checked<v.InferOutput<typeof schema>>;

interface Defaults {
  requests: Resources;
  limits: Resources;
}

/** The server fills a missing default limit from `max`, and a missing default request from that limit or from `min`. */
function defaultsOf(item: Item): Defaults {
  const limits = { ...item.max, ...item.default };
  return { limits, requests: { ...item.min, ...limits, ...item.defaultRequest } };
}

/** A limit that the container states has become its request before any default is applied. */
function withDefaults(container: Container, defaults: Defaults): Container {
  const { requests, limits } = container.resources ?? {};
  const resources = {
    ...container.resources,
    requests: { ...defaults.requests, ...limits, ...requests },
    limits: { ...defaults.limits, ...limits },
  };
  return { ...container, resources };
}

/** Returns the first bound of the item that these amounts break, in words. */
function brokenBound(item: Item, requests: Amounts, limits: Amounts): string | undefined {
  const firstBroken = (bounds: Resources = {}, holds: Bound): string | undefined => {
    const broken = Object.entries(bounds).find(
      ([name, bound]) => !holds(thousandths(bound), requests.get(resourceName(name)), limits.get(resourceName(name))),
    );
    return broken && `${broken[0]} ${broken[1]}`;
  };
  const min = firstBroken(
    item.min,
    (least, request, limit = least) => request !== undefined && request >= least && limit >= least,
  );
  if (min) return `needs a request of at least ${min}`;
  const max = firstBroken(
    item.max,
    (most, request = most, limit) => limit !== undefined && limit <= most && request <= most,
  );
  if (max) return `needs a limit of at most ${max}`;
  const ratio = firstBroken(
    item.maxLimitRequestRatio,
    (most, request = 0n, limit = 0n) => request > 0n && limit > 0n && limit * 1000n <= most * request,
  );
  return ratio && `needs a request and a limit whose ratio is at most ${ratio}`;
}

type Bound = (bound: bigint, request: bigint | undefined, limit: bigint | undefined) => boolean;

function itemProblem(item: Item, spec: PodSpec): string | undefined {
  if (item.type === "Pod") {
    const bare = { ...spec, overhead: undefined };
    const problem = brokenBound(item, effectiveRequest(bare), effectiveLimit(bare));
    return problem && `a pod ${problem}`;
  }
  if (item.type !== "Container") return undefined;
  const problem = containersOf(spec)
    .map((container) => brokenBound(item, requestOf(container), amountsOf(container.resources?.limits)))
    .find(Boolean);
  return problem && `each container ${problem}`;
}

/** Returns a resource of which a container asks for more than the default limit that it got. */
function requestOverDefault(spec: PodSpec, { limits }: Defaults): string | undefined {
  for (const { resources } of containersOf(spec)) {
    const found = Object.keys(limits).find((name) => {
      const [request = 0, limit = 0] = [own(resources?.requests ?? {}, name), own(resources?.limits ?? {}, name)];
      return thousandths(request) > thousandths(limit);
    });
    if (found) return found;
  }
  return undefined;
}

/** These are the LimitRanges of one namespace. */
export class LimitRanges {
  /** Two of them give different defaults, and the server takes whichever it happens to list first. */
  readonly disagree: boolean;
  readonly #ranges: readonly LimitRange[];
  readonly #defaults: Defaults;

  constructor(ranges: readonly LimitRange[]) {
    this.#ranges = ranges;
    const all = ranges
      .flatMap(({ spec }) => spec?.limits ?? [])
      .filter(({ type }) => type === "Container")
      .map(defaultsOf);
    const merged = (key: keyof Defaults): Resources => Object.assign({}, ...all.map((each) => each[key]).reverse());
    this.#defaults = { requests: merged("requests"), limits: merged("limits") };
    const differs = (key: keyof Defaults): boolean =>
      all.some((each) =>
        Object.entries(each[key]).some(
          ([name, amount]) => thousandths(amount) !== thousandths(this.#defaults[key][name]),
        ),
      );
    this.disagree = differs("requests") || differs("limits");
  }

  applyDefaults(spec: PodSpec): PodSpec {
    const fill = (containers?: Container[]): Container[] | undefined =>
      containers?.map((container) => withDefaults(container, this.#defaults));
    return { ...spec, containers: fill(spec.containers), initContainers: fill(spec.initContainers) };
  }

  /** Says why a pod that has its defaults is refused, if it is. */
  refusal(spec: PodSpec): string | undefined {
    const excess = requestOverDefault(spec, this.#defaults);
    if (excess) return `a container requests more ${excess} than the default limit of its LimitRange`;
    const inContainers = effectiveRequest({ ...spec, resources: undefined, overhead: undefined });
    for (const [name, inAll] of amountsOf(spec.resources?.requests)) {
      if ((inContainers.get(name) ?? 0n) > inAll)
        return `its containers' defaults take more ${name} than the pod requests`;
    }
    for (const { reference, spec: range } of this.#ranges) {
      const problem = range?.limits?.map((item) => itemProblem(item, spec)).find(Boolean);
      if (problem) return `under the LimitRange ${reference.name}, ${problem}`;
    }
    return undefined;
  }
}

export function readLimitRanges(cluster: Cluster): Map<string, LimitRanges> {
  const byNamespace = groupBy(cluster.read(LIMIT_RANGES, schema), ({ reference }) => reference.namespace);
  return new Map([...byNamespace].map(([namespace, ranges]) => [namespace, new LimitRanges(ranges)]));
}
