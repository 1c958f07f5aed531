import type { DeviceSelectors } from "../../sdk/formats/device-selectors.js";

/** Loads the CEL library only for a text that may hold device selectors. */
export async function celFor(text: string): Promise<DeviceSelectors | undefined> {
  const mayHoldSelectors = text.includes("resource.k8s.io/") && text.includes("expression");
  return mayHoldSelectors ? (await import("../../sdk/formats/cel/index.js")).cel : undefined;
}
