// Describes this machine as a node, for `run` and for an agent.
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { compact } from "../../sdk/formats/compact.js";
import { numbersIn } from "../../sdk/formats/nvidia-smi/output.js";
import { trimNumaDomains } from "../../sdk/model/numa.js";
import type { GpuGroup, Hardware, Resources } from "../../sdk/model/types.js";
import { givenDevices } from "../../sdk/scheduler/local/devices.js";
import { nvidiaCards } from "./nvidia.js";

export interface Machine {
  hardware: Hardware;
  /** These are the only devices that tasks may be given, if a variable limits them. */
  devices: string[] | undefined;
}

const DOMAINS = "/sys/devices/system/node";

/** Returns the memory of each NUMA domain, and those of its cores that this process may run on. */
function linuxDomains(): Resources[] {
  const domains: Resources[] = [];
  try {
    const allowed = numbersIn(/^Cpus_allowed_list:(.*)/m.exec(readFileSync("/proc/self/status", "latin1"))?.[1]);
    for (const name of readdirSync(DOMAINS).filter((entry) => /^node\d+$/.test(entry))) {
      const read = (file: string): string => readFileSync(`${DOMAINS}/${name}/${file}`, "latin1");
      const cpu = [...numbersIn(read("cpulist"))].filter((core) => allowed.has(core)).length;
      domains[Number(name.slice(4))] = {
        cpu,
        memory: Number(/MemTotal: *(\d+)/.exec(read("meminfo"))?.[1] ?? 0) * 1024,
      };
    }
  } catch {
    // Other systems, and some sandboxes, have no such files.
    return [];
  }
  return Array.from(domains, (domain) => domain ?? {});
}

function domainsFor(gpus: readonly GpuGroup[], resources: Resources): Resources[] {
  const named = Math.max(0, ...gpus.map(({ numa = 0 }) => numa)) + 1;
  const found = linuxDomains();
  const domains = found.length >= named ? trimNumaDomains(found, resources) : Array.from({ length: named }, () => ({}));
  return domains.length > 1 ? domains : [];
}

export async function thisMachine(warn: (message: string) => void): Promise<Machine> {
  const { gpus = [], gpuLinks, devices } = (await nvidiaCards(warn)) ?? {};
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const resources = { cpu: availableParallelism(), memory };
  const hardware = compact({
    resources,
    numa: domainsFor(gpus, resources),
    labels: { arch: process.arch === "x64" ? "amd64" : process.arch },
    gpus,
    gpuLinks,
    capabilities: gpus.length > 0 ? ["cuda"] : [],
  });
  return { hardware, devices: devices ?? givenDevices() };
}
