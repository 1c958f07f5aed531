// Names what a report was made from, so that it can be understood, and made again, without the command that wrote it.
import type { Sweep } from "../../../sdk/simulate/sweep.js";
import { nameOf } from "../../input/files.js";
import { duration } from "../../output/words.js";
import type { SimulateFlags } from "../options.js";

export type Setting = [name: string, value: string];

export function settingsOf({ config, scenarios }: Sweep, flags: SimulateFlags): Setting[] {
  const files = (paths: readonly string[] = []): string => paths.map(nameOf).join(", ");
  const distinct = (key: "policy" | "seed"): string => [...new Set(scenarios.map((each) => each[key]))].join(", ");
  const preemption = config.preempt ? "on" : "off";
  const ofKind = {
    fill: { load: `${config.load} times the fleet` },
    replay: { "scale in after": duration(config.scaleInMs), preemption },
    failures: { "lost by": config.by, "lost at once": config.lose, samples: config.samples, preemption },
  };
  const settings = {
    cluster: flags.cluster === true ? "the current context" : flags.cluster,
    fleet: files(flags.fleet),
    variants: files(flags.variant),
    workloads: files(flags.workloads),
    needs: flags.needs?.join(" "),
    namespace: flags.namespace,
    "autoscaled replicas": flags.hpa,
    prices: files(flags.prices),
    region: flags.region,
    profiles: flags.profiles,
    columns: Object.entries(flags.column ?? {})
      .map((pair) => pair.join("="))
      .join(", "),
    policies: distinct("policy"),
    seeds: distinct("seed"),
    ...ofKind[config.kind],
  };
  return Object.entries(settings).flatMap(([name, value]): Setting[] => (value ? [[name, String(value)]] : []));
}
