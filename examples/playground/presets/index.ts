import cluster from "../../formats/cluster.yaml";
import deployment from "../../formats/deployment.yaml";
import box from "../../gpu-machines/box.txt";
import notebooks from "../../gpu-machines/notebooks.yaml";
import serving from "../../gpu-machines/serving.yaml";
import trainers from "../../gpu-training/fleet.yaml";
import jobs from "../../gpu-training/jobs.yaml";
import urgent from "../../gpu-training/urgent.yaml";
import channels from "../../live-video/channels.yaml";
import final from "../../live-video/final.yaml";
import studio from "../../live-video/fleet.yaml";
import rented from "../../savings/cluster.yaml";
import nodePool from "../../savings/node-pool.yaml";
import prices from "../../savings/prices.csv";
import type { Project } from "../project/project.js";
import fleet from "./fleet.yaml";
import { LARGE_WORKLOADS, largeFleet } from "./large.js";
import workloads from "./workloads.yaml";

/** A name with no extension is that of a YAML file. The page opens on the first preset. */
const PRESETS: Record<string, () => Record<string, string>> = {
  "GPU cloud": () => ({ fleet, workloads }),
  "Training gangs": () => ({ fleet: trainers, jobs, urgent }),
  "Live video on spot": () => ({ fleet: studio, channels, final }),
  "Kubernetes dump": () => ({ cluster, deployment }),
  "Cloud bill": () => ({ cluster: rented, "node-pool": nodePool, "prices.csv": prices }),
  "Linked cards and MIG": () => ({ "box.txt": box, serving, notebooks }),
  "100,000 nodes": () => ({ fleet: largeFleet(), workloads: LARGE_WORKLOADS }),
};

export const PRESET_NAMES = Object.keys(PRESETS);

export function presetProject(preset = PRESET_NAMES[0]): Project {
  const files = Object.entries(PRESETS[preset]()).map(([name, text]) => ({
    name: name.includes(".") ? name : `${name}.yaml`,
    text,
    isSample: true,
  }));
  return { preset, files, settings: {}, outages: [] };
}
