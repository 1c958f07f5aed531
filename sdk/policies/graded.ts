// The policies of the FGD paper give each node a grade: a whole number up to 100, from its CPU and cards alone.
import { KERNEL_POLICY, SCALED } from "../engine/layout.js";
import { type ParameterRecord, parameterRecord } from "../engine/parameters.js";
import type { Query } from "../engine/query.js";
import type { CardAddresses } from "../inventory/card-columns.js";
import type { Columns } from "../inventory/columns.js";
import { nominalSharesOf } from "../model/card.js";
import { type Demand, totalShare, unitsOf } from "../model/demand.js";
import { own } from "../model/dictionary.js";
import { oncePerObject, type Policy, type PolicyContext, type ShapeCounts } from "./policy.js";

/** No node or offering has more CPU, or more card shares, than this. Neither is 0, since grades divide by them. */
export interface Largest {
  readonly cpu: number;
  readonly shares: number;
}

const largestOf = oncePerObject((hardware: ShapeCounts): Largest => {
  let cpu = 1;
  let shares = 1;
  for (const { sizes, cards } of hardware.keys()) {
    cpu = Math.max(cpu, own(sizes, "cpu") ?? 0);
    shares = Math.max(shares, nominalSharesOf(cards));
  }
  return { cpu, shares };
});

type GradedFields = CardAddresses & Record<"cpuWanted" | "sharesWanted" | "cpu" | "shares", number>;

/** Returns the fields that the kernel's records for all of these policies have in common. */
export function gradedFields({ cpu, cards }: Columns, demand: Demand): GradedFields {
  return {
    cpuWanted: unitsOf(demand, "cpu"),
    sharesWanted: totalShare(demand),
    cpu: cpu.exact,
    shares: cards.shares.exact,
    ...cards.addresses,
  };
}

/** Makes a policy under which the highest grade wins, and a request takes the tightest cards. */
export function graded(
  name: keyof typeof KERNEL_POLICY,
  grade: (query: Query, slot: number, largest: Largest) => number,
): (context: PolicyContext) => Policy {
  const policyFor = oncePerObject((largest: Largest): Policy => {
    const scorer = {
      key: `${name} ${largest.cpu} ${largest.shares}`,
      kernelPolicy: KERNEL_POLICY[name],
      prefersCardless: false,
      parameters: (columns: Columns, demand: Demand): ParameterRecord[] => [
        parameterRecord(SCALED, {
          ...gradedFields(columns, demand),
          largestCpu: largest.cpu,
          largestShares: largest.shares,
        }),
      ],
      cost: (query: Query, slot: number): number => Math.fround(0 - grade(query, slot, largest)),
      terms: (query: Query, slot: number): Record<string, number> => ({ [name]: grade(query, slot, largest) }),
    };
    return () => scorer;
  });
  return (context) => policyFor(largestOf(context.hardware()));
}
