// The entry `fleetfit/formats/cel` evaluates the device selectors of Kubernetes' dynamic resource allocation.
import type { DeviceSelectors } from "../device-selectors.js";
import { createEnvironment, respelt, variablesOf } from "./environment.js";

/** The API server refuses a longer expression. */
const MAX_LENGTH = 10 * 1024;
/** Kubernetes limits an expression's cost, which grows with the product of its loops. */
const MAX_LOOPS = 3;
const LOOP = /\.\s*(all|exists|exists_one|map|filter)\s*\(/g;

const environment = createEnvironment();

/** Give this to `readFleet` and `readWorkloads` as their option `cel`. */
export const cel: DeviceSelectors = (expression) => {
  if (expression.length > MAX_LENGTH || (expression.match(LOOP)?.length ?? 0) > MAX_LOOPS) return undefined;
  const source = respelt(expression);
  if (!environment.check(source).valid) return undefined;
  const evaluate = environment.parse(source);
  return (device) => {
    try {
      const verdict: unknown = evaluate(variablesOf(device));
      return typeof verdict === "boolean" ? verdict : undefined;
    } catch {
      return undefined;
    }
  };
};
