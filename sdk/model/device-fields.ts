import type { DeviceFields } from "./results.js";

/** Copies the fields that name a task's devices out of a placement, for a result that shares no object with it. */
export function copyDeviceFields({
  gpus,
  mig,
  numa,
}: Omit<DeviceFields, "gpus"> & { gpus: readonly number[] }): DeviceFields {
  const fields: DeviceFields = { gpus: [...gpus] };
  if (mig) fields.mig = { ...mig };
  if (numa !== undefined) fields.numa = numa;
  return fields;
}
