// The oracle's NUMA domains. A binding's `numa` is the number of its domain, if it has one.
import { amountsOn, deviceChoices, freeShare } from "./fit.js";
import { fromUnits, sum, unitsByName, WHOLE } from "./units.js";

/** Gives every domain each resource that any lists. What exceeds the node's size comes off the lowest domains. */
export function domainsOf({ spec, sizes }): Map<string, bigint>[] {
  const domains = (spec.numa ?? []).map((resources) => unitsByName(resources, "down"));
  for (const name of new Set(domains.flatMap((domain) => [...domain.keys()]))) {
    let excess = sum(domains.map((domain) => domain.get(name) ?? 0n)) - (sizes.get(name) ?? 0n);
    for (const domain of domains) {
      const size = domain.get(name) ?? 0n;
      const cut = excess <= 0n ? 0n : excess < size ? excess : size;
      domain.set(name, size - cut);
      excess -= cut;
    }
  }
  return domains;
}

export const needsDomain = (node, { numa }): boolean => numa !== undefined && node.spec.numa?.length > 0;

const alignedOn = (node, { workload, task }) =>
  amountsOn(node, task).filter(
    ([name, units]) => units > 0n && domainsOf(node)[0].has(name) && !workload.numa?.except?.includes(name),
  );

export function freeInDomain(world, node, domain, name): bigint {
  const inside = world.bindingsOn(node).filter(({ numa }) => numa === domain);
  return domainsOf(node)[domain].get(name) - sum(inside.map((each) => new Map(alignedOn(node, each)).get(name) ?? 0n));
}

const cardDomains = ({ spec }) => (spec.gpus ?? []).flatMap(({ count = 1, numa }) => Array(count).fill(numa));

/** Returns the node as a task in this domain sees it, with a gap for each card of another domain. */
export function seenFrom(node, domain) {
  if (domain === undefined) return node;
  return {
    ...node,
    cards: cardDomains(node).map((numa, card) => ((numa ?? domain) === domain ? node.cards[card] : undefined)),
  };
}

/** Lists the domains that hold the task, or just `undefined` if it needs none. A replica's tasks stay in one domain. */
export function fittingDomains(world, node, request): (number | undefined)[] {
  const { workload, replica, task } = request;
  if (!needsDomain(node, workload)) return [undefined];
  const sibling =
    (workload.together ?? "node") === "node" &&
    world.bindingsOf(workload.id, replica).find((each) => each.node === node.id && each.task.name !== task.name);
  return [...domainsOf(node).keys()].filter(
    (domain) =>
      (!sibling || sibling.numa === domain) &&
      alignedOn(node, request).every(([name, units]) => units <= freeInDomain(world, node, domain, name)) &&
      deviceChoices(world, seenFrom(node, domain), task.gpu).length > 0,
  );
}

/** Returns a refusal if no domain holds the task. It names a resource if every domain is short of that one. */
export function lacksDomain(world, node, request) {
  if (fittingDomains(world, node, request).length > 0) return undefined;
  for (const [resource, units] of alignedOn(node, request)) {
    const missing = domainsOf(node).map((_, domain) => units - freeInDomain(world, node, domain, resource));
    const [least] = missing.sort((a, b) => Number(a - b));
    if (least > 0n) return { resource, short: fromUnits(least, resource) };
  }
  return true;
}

/** Picks the domain with the fewest free cards and then the least left, or under `spread` the most of what it uses. */
export function chooseDomain(world, node, request, policy): number | undefined {
  const sign = policy === "spread" ? -1 : 1;
  const cards = (domain) =>
    Number(sum(cardDomains(node).map((numa, card) => (numa === domain ? freeShare(world, node, card) : 0n)))) /
    Number(WHOLE);
  const left = (domain) =>
    alignedOn(node, request).reduce(
      (total, [name, units]) =>
        total + Number(freeInDomain(world, node, domain, name) - units) / Number(domainsOf(node)[domain].get(name)),
      0,
    );
  if (request.workload.numa?.pick === "lowest") return fittingDomains(world, node, request)[0];
  return fittingDomains(world, node, request).sort(
    (a, b) => (request.task.gpu ? sign : 1) * (cards(a) - cards(b)) || sign * (left(a) - left(b)),
  )[0];
}
