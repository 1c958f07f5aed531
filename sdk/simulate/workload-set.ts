import { checkUnique } from "../model/consistency.js";
import { define, defineAll } from "../model/define.js";
import { Definition } from "../model/definition.js";
import type { Profiles } from "../model/intent/profiles.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import { list } from "../model/schema-parts.js";
import type { Workload } from "../model/types.js";
import { parse } from "../model/validate.js";
import { unchecked } from "./options.js";

const listSchema = list(unchecked<Workload>());

/** A list of workloads, checked once for all the runs that use it. */
export class WorkloadSet {
  /** These are the workloads as the user wrote them. */
  readonly specs: readonly Workload[];
  /** This is empty without `keepDefinitions`. */
  readonly definitions: readonly Definition[];
  /** Policies expect this mix. It has one workload for each kind of replica, so that no run counts them again. */
  readonly mix: readonly Definition[];
  private readonly profiles: Profiles | undefined;

  /** A replay keeps no definitions, to save memory: it compiles each workload when that arrives. */
  constructor(workloads: unknown, { keepDefinitions, profiles }: { keepDefinitions: boolean; profiles?: Profiles }) {
    this.profiles = profiles;
    this.specs = parse(listSchema, workloads, ["workloads"]);
    this.definitions = keepDefinitions ? defineAll(this.specs, profiles) : [];
    const kinds = new Map<string | number, { spec: Workload; replicas: number; perNode: boolean }>();
    for (let index = 0; index < this.specs.length; index++) {
      const { spec, tasks, replicas, perNode } = this.at(index);
      checkLimit(replicas * tasks.length, LIMITS.replicas, "tasks in one workload", ["workloads", index]);
      const key = perNode ? index : tasks.map(({ demand }) => demand.key).join("\0");
      const kind = kinds.get(key);
      if (kind) kind.replicas += replicas;
      else kinds.set(key, { spec, replicas, perNode });
    }
    this.mix = Array.from(
      kinds.values(),
      ({ spec, replicas, perNode }) => new Definition(perNode ? spec : { ...spec, replicas }),
    );
    if (keepDefinitions) return;
    const ids = this.specs.map(({ id }) => id);
    checkUnique(ids, "workload id", (index) => ["workloads", index, "id"]);
  }

  *[Symbol.iterator](): Generator<Definition> {
    for (const index of this.specs.keys()) yield this.at(index);
  }

  at(index: number): Definition {
    return this.definitions.at(index) ?? define(this.specs[index], ["workloads", index], this.profiles);
  }
}
