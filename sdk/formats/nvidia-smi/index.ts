import { FleetfitError } from "../../model/errors.js";
import type { FleetDocument } from "../../model/types.js";
import { compact } from "../compact.js";
import type { Format } from "../format.js";
import type { Source } from "../source.js";
import { cardsOf, coresOf } from "./hardware.js";
import { isNvidiaSmiOutput, type Output, readOutput } from "./output.js";

/** This format gives one node for each machine, from its `nvidia-smi topo -m`, its `nvidia-smi -L`, or both. */
export const nvidiaSmi: Format<"nvidia-smi"> = {
  name: "nvidia-smi",
  recognizes: ({ text }) => isNvidiaSmiOutput(text),
  holds: () => ["fleet"],
  readFleet,
};

const outputs = new WeakMap<Source, Output>();

function outputOf(source: Source): Output {
  try {
    const output = outputs.get(source) ?? readOutput(source.text);
    outputs.set(source, output);
    return output;
  } catch (error) {
    throw error instanceof FleetfitError ? source.locate(error) : error;
  }
}

/** A machine has its file's name without extensions, or its folder's if the file is named after the command. */
function machineOf({ name = "" }: Source): string {
  const [file, folder] = name.split(/[/\\]/).reverse();
  const stem = file.replace(/(?:\.[a-z]+)+$/i, "");
  const isOfCommand = /^(?:nvidia-smi|topo|list)?$/.test(stem);
  return (isOfCommand && /\w/.test(folder ?? "") ? folder : stem) || "machine";
}

/** Finds the file with the other command's output: that of the same machine, or else the only one left over. */
function otherHalfOf(source: Source): Source | undefined {
  const matrices = source.companions.filter((each) => outputOf(each).cards.length === 0);
  const listings = source.companions.filter((each) => outputOf(each).matrix.length === 0);
  const [own, others] = matrices.includes(source) ? [matrices, listings] : [listings, matrices];
  if (!own.includes(source)) return undefined;
  const namesake = (of: Source, among: readonly Source[]): Source | undefined =>
    among.find((each) => machineOf(each) === machineOf(of));
  const match = namesake(source, others);
  if (match) return match;
  const spare = others.filter((each) => !namesake(each, own));
  if (spare.length === 0 || spare.length + own.filter((each) => !namesake(each, others)).length === 2) return spare[0];
  const problem = "the names do not tell which files are of one machine; name them as box1.topo.txt and box1.list.txt";
  throw new FleetfitError("contradiction", problem);
}

function readFleet(source: Source): FleetDocument {
  const own = outputOf(source);
  if (own.cards.length + own.matrix.length === 0) {
    throw new FleetfitError(
      "missing-key",
      "there is no GPU here; save what nvidia-smi -L or nvidia-smi topo -m prints",
    );
  }
  const other = otherHalfOf(source);
  // The file with the matrix gives the node.
  if (other && own.matrix.length === 0) return { nodes: [] };
  const { matrix } = own;
  const { cards } = other ? outputOf(other) : own;
  if (cards.length > 0 && matrix.length > 0 && cards.length !== matrix.length) {
    const problem = `the matrix has ${matrix.length} cards, but ${other?.name ?? "the list"} has ${cards.length}`;
    throw new FleetfitError("contradiction", `${problem}; save both on one machine`);
  }
  const id = machineOf(source);
  const cores = coresOf(matrix);
  const lacking = [
    ...(cores.resources ? [] : ["cores"]),
    ...(cards.length > 0 ? [] : ["card models"]),
    ...(matrix.length > 0 || cards.length === 1 ? [] : ["links"]),
  ];
  const advice = "add what workloads ask for to the result of fleetfit convert";
  source.warn("not-stated", `${id} has no ${["memory", ...lacking].join(" or ")} in this output; ${advice}`);
  for (const [card, { numa = "" }] of matrix.entries()) {
    if (!/\D/.test(numa)) continue;
    source.unchecked("not-honoured", `GPU${card} is near the NUMA domains ${numa}, and is taken to go with any`);
  }
  return { nodes: [compact({ id, ...cores, ...cardsOf({ cards, matrix }), capabilities: ["cuda"] })] };
}
