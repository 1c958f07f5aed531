import type { Definition } from "../../model/definition.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import { KNOWN_PROFILES } from "../../model/mig-profiles.js";
import { suggest } from "../../model/suggest.js";

/**
 * Refuses a profile that is neither one of a model that we know, nor one of the fleet's cards. It is a slip, and not a
 * lack of capacity. `placeOf` gives the place of a workload in the input.
 */
export function checkProfiles(
  definitions: readonly Definition[],
  fleetProfiles: () => ReadonlySet<string>,
  placeOf: (index: number) => Segments,
): void {
  definitions.forEach(({ tasks, spec }, index) => {
    for (let task = 0; task < tasks.length; task++) {
      const profile = tasks[task].demand.cards.at(0)?.profile;
      if (profile === undefined || KNOWN_PROFILES.has(profile) || fleetProfiles().has(profile)) continue;
      const known = fleetProfiles().size > 0 ? fleetProfiles() : KNOWN_PROFILES;
      const segments = [...placeOf(index), ...(spec.tasks ? ["tasks", task] : []), "gpu", "profile"];
      const problem = `there is no MIG profile ${show(profile)}; ${suggest(profile, [...known])}`;
      throw new FleetfitError("invalid-value", problem, { segments });
    }
  });
}
