// Checks jobs and services before anything changes. Each method returns the definition to run, or throws.
import { duplicateError } from "../../model/consistency.js";
import type { Definition } from "../../model/definition.js";
import type { Segments } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import type { Queue } from "../queue/queue.js";
import type { Accounts } from "./accounts.js";
import type { Job } from "./job.js";
import type { JobStore } from "./job-store.js";

const ROOT: Segments = [];

export interface AdmissionParts {
  readonly queue: Queue<Job>;
  readonly store: JobStore;
  readonly accounts: Accounts | undefined;
}

export class Admission {
  private readonly parts: AdmissionParts;

  constructor(parts: AdmissionParts) {
    this.parts = parts;
  }

  ofJob(definition: Definition, user: string | undefined): Definition {
    const admitted = this.admit(definition, user, ROOT);
    if (this.parts.store.live.has(admitted.id)) throw duplicateError("job id", admitted.id, ["id"]);
    return admitted;
  }

  ofService(definition: Definition, user: string | undefined, at: Segments = ROOT): Definition {
    const { id } = definition;
    const job = this.parts.store.live.get(id);
    if (job ? !job.isService : this.parts.queue.isTaken(id)) throw duplicateError("job id", id, [...at, "id"]);
    return this.admit(definition, user, at);
  }

  ofServices(definitions: readonly Definition[], user: string | undefined): Definition[] {
    return definitions.map((definition, index) => this.ofService(definition, user, ["workloads", index]));
  }

  /** Checks the limits and the accounts, but not the id. */
  admit(definition: Definition, user: string | undefined, at: Segments): Definition {
    checkLimit(definition.replicas * definition.tasks.length, LIMITS.replicas, "tasks in one job", at);
    return this.parts.accounts?.admit(definition, user, at) ?? definition;
  }
}
