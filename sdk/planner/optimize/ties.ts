// How a batch's relations limit a repacking: to the domains that items have, and to nodes without certain others.
import { selects } from "../../inventory/label-index.js";
import type { Running } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Matcher } from "../../model/selector.js";

export interface Ties {
  /** Topologies in which its items keep the domain that they have, which keeps every count there as it is. */
  readonly domains: Set<string>;
  /** Workloads whose replicas it does not share a node with; perhaps itself. */
  readonly rivals: Set<Definition>;
}

const MAX_COMPARISONS = 2_000_000;

/** Undefined if the batch is too entangled to compare pair by pair. */
export function tiesOf(definitions: readonly Definition[], running: Running): Map<Definition, Ties> | undefined {
  const related = definitions.filter(({ relations }) => relations);
  if (related.length * definitions.length > MAX_COMPARISONS) return undefined;
  const all = new Map(
    definitions.map((definition): [Definition, Ties] => [definition, { domains: new Set(), rivals: new Set() }]),
  );
  const of = (definition: Definition): Ties => all.get(definition) as Ties;
  const selected = (matcher: Matcher | undefined): Definition[] =>
    matcher ? definitions.filter((each) => selects(matcher, each)) : [];
  const part = (a: Definition, others: readonly Definition[]): void => {
    for (const b of others) {
      of(a).rivals.add(b);
      of(b).rivals.add(a);
    }
  };
  for (const definition of definitions) {
    const { with: partners = [], apart = [], spread = [], ports = [], resilience = [] } = definition.relations ?? {};
    const pin = (topology: string, others: readonly Definition[] = []): void => {
      for (const each of [definition, ...others]) of(each).domains.add(topology);
    };
    for (const { topology, workloads } of [...partners, ...spread]) pin(topology, selected(workloads));
    for (const { topology, workloads } of apart) {
      if (topology === "node") part(definition, selected(workloads));
      else pin(topology, selected(workloads));
    }
    for (const label of resilience) {
      if (label === "node") part(definition, [definition]);
      else pin(label);
    }
    for (const { port } of ports) {
      part(
        definition,
        related.filter(({ relations }) => relations?.ports.some((other) => other.port === port)),
      );
    }
    for (const { topology, hard } of running.byApart.against(definition)) if (!hard) pin(topology);
    if (definition.gangTopology !== undefined) pin(definition.gangTopology);
    if (definition.parts.length > 1 && definition.together !== "none") pin(definition.together);
  }
  return all;
}
