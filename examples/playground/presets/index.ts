import cluster from "../../formats/cluster.yaml";
import deployment from "../../formats/deployment.yaml";
import trainers from "../../gpu-training/fleet.yaml";
import jobs from "../../gpu-training/jobs.yaml";
import urgent from "../../gpu-training/urgent.yaml";
import channels from "../../live-video/channels.yaml";
import final from "../../live-video/final.yaml";
import studio from "../../live-video/fleet.yaml";
import type { EditorFile } from "../solver/load.js";
import fleet from "./fleet.yaml";
import { LARGE_WORKLOADS, largeFleet } from "./large.js";
import workloads from "./workloads.yaml";

function files(texts: Record<string, string>): EditorFile[] {
  return Object.entries(texts).map(([name, text]) => ({ name: `${name}.yaml`, text }));
}

/** The page opens on the first. */
export const PRESETS: Record<string, () => EditorFile[]> = {
  "GPU cloud": () => files({ fleet, workloads }),
  "Training gangs": () => files({ fleet: trainers, jobs, urgent }),
  "Live video on spot": () => files({ fleet: studio, channels, final }),
  "Kubernetes dump": () => files({ cluster, deployment }),
  "100,000 nodes": () => files({ fleet: largeFleet(), workloads: LARGE_WORKLOADS }),
};
