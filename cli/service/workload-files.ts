import { checkUnique } from "../../sdk/model/consistency.js";
import { workloadSchema } from "../../sdk/model/schemas.js";
import type { Workload } from "../../sdk/model/types.js";
import { parse } from "../../sdk/model/validate.js";
import { Inputs } from "../input/inputs.js";
import { printWarning } from "../output/streams.js";

/** Checks all that can be checked without the cluster, so that a typo in the last job submits none. */
export async function readWorkloads(files: string[]): Promise<Workload[]> {
  const inputs = new Inputs({}, { onWarning: printWarning });
  const given = await inputs.workloads({ workloads: files });
  return inputs.locating(() => {
    const workloads = given.map((workload, index) => parse(workloadSchema, workload, ["workloads", index]));
    checkUnique(
      workloads.map(({ id }) => id),
      "workload id",
      (index) => ["workloads", index, "id"],
    );
    return workloads;
  });
}
