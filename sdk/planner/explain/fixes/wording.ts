// Words a fix that has been tried.
import type { Fix } from "../../../model/results.js";

/** This is what a try found. */
export interface Success {
  readonly nodes: number;
  /** `nodes` counts those that the whole workload would be on, or else those that could take its next replica. */
  readonly isWhole: boolean;
  /** The number of nodes that are provisioned because no existing one would do. */
  readonly added: number;
}

/** This is one remedy of a fix, in words. */
export interface Change {
  readonly topic?: string;
  readonly text: string;
  readonly setting?: string;
}

const counted = (nodes: number, noun = "node"): string => `${nodes} ${noun}${nodes === 1 ? "" : "s"}`;

function outcomeOf({ nodes, isWhole, added }: Success): string {
  if (isWhole && added < nodes) return `it would run on ${counted(nodes)}${added > 0 ? `, ${added} of them new` : ""}`;
  return added > 0 ? `it would need ${counted(added, "new node")}` : `${counted(nodes)} could take a replica`;
}

export function fixOf(changes: readonly Change[], success: Success): Fix {
  const { nodes, added } = success;
  const note = added === 0 ? "" : added === 1 ? " (on a new node)" : " (on new nodes)";
  // An amount that is lowered twice needs only its last value.
  const settings = changes
    .filter(({ topic, setting }, index) => !setting || changes.findLastIndex((each) => each.topic === topic) === index)
    .map(({ text, setting = text }) => setting);
  return {
    change: changes.map(({ text }) => text).join(", and ") + note,
    nodes,
    advice: `${settings.join(", and ")}: ${outcomeOf(success)}`,
  };
}
