// This is all that the Kubernetes reader knows of CEL, so that the library stays in an entry of its own.

export type DeviceAttribute = { string?: string; int?: number; bool?: boolean; version?: string };

/** A device of a ResourceSlice. The names of its attributes and capacities are `DOMAIN/NAME`. */
export interface SelectableDevice {
  driver: string;
  attributes: Readonly<Record<string, DeviceAttribute>>;
  capacity: Readonly<Record<string, string | number>>;
}

/**
 * Compiles a device selector, or returns undefined if it is not understood. The test returns undefined where the
 * expression fails, as it does on an attribute that the device lacks.
 */
export type DeviceSelectors = (expression: string) => ((device: SelectableDevice) => boolean | undefined) | undefined;
