import type { PortClaim } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import type { Population } from "./population.js";
import { editWorkload, statingOnly, waivable } from "./remedy.js";
import type { RelationRule } from "./rule.js";

const NONE: readonly never[] = [];

function claimsPorts({ relations }: Definition): boolean {
  return relations !== undefined && relations.ports.length > 0;
}

function holdsPort({ relations }: Definition, { port, address }: PortClaim): boolean {
  const clashes = (other: PortClaim): boolean =>
    other.port === port && (address === undefined || other.address === undefined || other.address === address);
  return relations?.ports.some(clashes) ?? false;
}

/** Says whether the ports of two workloads clash. */
export function sharePort(one: Definition, other: Definition): boolean {
  return one.relations?.ports.some((claim) => holdsPort(other, claim)) ?? false;
}

function clashingWith(claim: PortClaim): Population {
  const { port, address } = claim;
  return {
    kind: "port",
    key: `${port} ${address ?? ""}`,
    includes: (definition) => holdsPort(definition, claim),
    candidates: (running) => running.byPort.get(port),
  };
}

/** `ports`: two replicas on one node cannot claim the same host port on the same address. */
export const ports: RelationRule<"ports"> = {
  scope: "relation",
  reason: "port-in-use",
  wording: "port in use",
  fields: ["ports"],

  narrow({ cache, definition }, candidates) {
    for (const claim of definition.relations?.ports ?? NONE) {
      cache.domainCounts(clashingWith(claim), "node").clearAbove(0, candidates);
    }
  },

  curedByPlacing: "none",
  curedByEvicting: ({ definition }, other) => sharePort(definition, other),
  isLocal: () => true,
  affectsOwnReplicas: () => false,
  exclusiveTopologies: (definition) => (claimsPorts(definition) ? ["node"] : []),
  topologies: () => [],
  tellsApart: () => false,

  obstacles: (context) =>
    (context.definition.spec.ports ?? []).map((claim) => {
      const text = `do without the host port ${claim.port}`;
      const doWithout = editWorkload({ topic: `port ${claim.port}`, cost: 0.9, text }, (spec) => ({
        ports: spec.ports?.filter(({ port }) => port !== claim.port),
      }));
      return waivable(ports, statingOnly(context, { ports: [claim] }), "claim", doWithout);
    }),
};
