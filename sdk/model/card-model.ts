// Vendors spell one model in many ways, such as `NVIDIA-A100-SXM4-80GB` and `NVIDIA A100 80GB PCIe`.
import { memoize } from "./bounded-cache.js";

/** Returns the words in lower case, each between blanks, so that a run of whole words is a substring. */
const wordsOf = memoize(
  (text: string) =>
    ` ${
      text
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join(" ") ?? text
    } `,
);

export function hasWords(model: string, words: string): boolean {
  return wordsOf(model).includes(wordsOf(words));
}

/**
 * Tells whether a name in `gpu.models` matches a card's model. Kubernetes may list a MIG instance as a card, with a
 * model such as `A100-SXM4-40GB-MIG-1g.5gb`. That is no A100, so only a name that says `MIG` matches it.
 */
export function namesModel(name: string, model: string): boolean {
  return hasWords(model, name) && hasWords(model, "mig") === hasWords(name, "mig");
}

export function acceptsModel(names: readonly string[], model: string): boolean {
  return names.some((name) => namesModel(name, model));
}
