// Asks nvidia-smi about the cards of this machine.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { cardsOf } from "../../sdk/formats/nvidia-smi/hardware.js";
import { type ListedCard, type Output, readOutput } from "../../sdk/formats/nvidia-smi/output.js";
import type { GpuLink } from "../../sdk/model/card-types.js";
import { MEBIBYTE } from "../../sdk/model/quantity.js";
import type { GpuGroup } from "../../sdk/model/types.js";
import { visibleDevices } from "../../sdk/scheduler/local/devices.js";
import { givenCards } from "./given-cards.js";

export interface NvidiaCards {
  gpus: GpuGroup[];
  gpuLinks: GpuLink[];
  /** These are the UUIDs of the cards and instances that may be handed out, if a variable limits them. */
  devices?: string[];
}

type Warn = (message: string) => void;

const QUERY = ["--query-gpu=index,uuid,memory.total,name", "--format=csv,noheader,nounits"];

async function ask(...words: string[]): Promise<string> {
  return (await promisify(execFile)("nvidia-smi", words, { timeout: 20_000 })).stdout;
}

/** Only the query gives each card's memory, and only `-L` its instances. */
function readQuery(text: string): (ListedCard & { memory: number })[] {
  const rows = [...text.matchAll(/^\d+, ([^,]*), ([^,]*), (.*?)\r?$/gm)];
  return rows.map(([, id, size, model]) => ({ id, model, memory: Number(size) * MEBIBYTE, instances: [] }));
}

function warnOfVariables(listed: readonly ListedCard[], warn: Warn): void {
  const hasNumbers = visibleDevices("CUDA_VISIBLE_DEVICES")?.some((entry) => /^\d/.test(entry));
  const areUnlike = new Set(listed.map(({ model }) => model)).size > 1;
  if (hasNumbers && areUnlike && process.env.CUDA_DEVICE_ORDER !== "PCI_BUS_ID") {
    warn("the numbers in CUDA_VISIBLE_DEVICES are read as nvidia-smi's, and CUDA's own may differ; list UUIDs instead");
  }
  if (process.env.NVIDIA_VISIBLE_DEVICES === "void") {
    warn("NVIDIA_VISIBLE_DEVICES is void, so no card is used; set it to all if the cards here are this process's");
  }
}

/** Returns the cards that this process was given, or undefined where nvidia-smi knows of none. */
export async function nvidiaCards(warn: Warn): Promise<NvidiaCards | undefined> {
  const [query, list, topology] = await Promise.allSettled([
    ask(...QUERY).then(readQuery),
    ask("-L").then(readOutput),
    ask("topo", "-m").then(readOutput),
  ]);
  const sized = query.status === "fulfilled" ? query.value : [];
  const listed = list.status === "fulfilled" && list.value.cards.length > 0 ? list.value.cards : sized;
  if (listed.length === 0) {
    const hasFailed = list.status === "rejected" && list.reason.code !== "ENOENT";
    if (hasFailed) warn("nvidia-smi failed, so this machine counts as having no cards");
    return undefined;
  }
  const hasMatrix = topology.status === "fulfilled" && topology.value.matrix.length === listed.length;
  if (!hasMatrix && listed.length > 1) warn("nvidia-smi topo -m failed, so the cards count as having no links");
  warnOfVariables(listed, warn);

  const given = givenCards(listed);
  const output: Output = { cards: [...listed], matrix: hasMatrix ? topology.value.matrix : [] };
  for (const card of given) output.cards[card.number] = card;
  const { gpus, gpuLinks } = cardsOf(
    output,
    given.map(({ number }) => number),
  );
  for (const card of gpus) {
    // A card that shares the machine's memory reports [N/A].
    const memory = sized.find(({ id }) => id === card.id)?.memory;
    if (memory) card.resources = { memory };
  }
  const isLimited = visibleDevices("CUDA_VISIBLE_DEVICES") ?? visibleDevices("NVIDIA_VISIBLE_DEVICES");
  const devices = given.flatMap((card) => (card.instances.length > 0 ? card.instances : [card]).map(({ id }) => id));
  return { gpus, gpuLinks, ...(isLimited && { devices }) };
}
