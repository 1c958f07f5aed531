import { spawnSync } from "node:child_process";
import { availableParallelism, totalmem } from "node:os";
import { MEBIBYTE } from "../../sdk/model/quantity.js";
import type { FleetDocument, GpuGroup } from "../../sdk/model/types.js";
import { visibleDevices } from "../../sdk/scheduler/local/local-executor.js";
import { printWarning } from "../output/streams.js";

const QUERY = ["--query-gpu=index,uuid,memory.total,name", "--format=csv,noheader,nounits"];

/** Returns the cards that this process may use, in the order in which the executor numbers them. */
function nvidiaCards(): GpuGroup[] {
  const { status, stdout, error } = spawnSync("nvidia-smi", QUERY, { encoding: "utf8", timeout: 20_000 });
  if (status !== 0) {
    const isAbsent = (error as NodeJS.ErrnoException | undefined)?.code === "ENOENT";
    if (!isAbsent) printWarning({ message: "nvidia-smi failed, so this machine counts as having no cards" });
    return [];
  }
  const listed = [...stdout.matchAll(/^(\d+), ([^,]*), ([^,]*), (.*?)\r?$/gm)].map(([, index, uuid, size, model]) => ({
    index,
    uuid,
    // A card that shares the machine's memory reports [N/A].
    card: { model, ...(Number(size) > 0 && { resources: { memory: Number(size) * MEBIBYTE } }) },
  }));
  const cards: GpuGroup[] = [];
  for (const device of visibleDevices() ?? listed.map(({ index }) => index)) {
    const found = listed.find(({ index, uuid }) => index === device || uuid.startsWith(device));
    // As in CUDA, an entry that names no card hides those after it. A MIG instance is a card that the query omits.
    if (!found && !device.startsWith("MIG-")) break;
    cards.push(found?.card ?? {});
  }
  return cards;
}

export function thisMachine(): FleetDocument {
  const gpus = nvidiaCards();
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return {
    nodes: [
      {
        id: "local",
        resources: { cpu: availableParallelism(), memory },
        labels: { arch: process.arch === "x64" ? "amd64" : process.arch },
        ...(gpus.length > 0 && { gpus, capabilities: ["cuda"] }),
      },
    ],
    pools: [{ name: "default", tiers: [{ name: "default", kind: "local-servers" }] }],
  };
}
