// Times a whole `fleetfit place` process against a Node that does nothing. It runs on the openb trace if OPENB_DIR
// names its folder, and otherwise on generated tables of the same size and columns.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { seededRandom } from "../sdk/model/hash.js";
import { picker, times } from "./support/fleets.js";
import { medians, round, verdict } from "./support/measure.js";

const NODES = "openb_node_list_all_node.csv";
const PODS = "openb_pod_list_default.csv";

function generate(folder: string): void {
  const random = seededRandom(1);
  const pick = picker(random);
  const nodes = times(1523, (index) => {
    const [cores, cards] = [pick([32, 64, 96, 104]), pick([0, 2, 2, 8, 8])];
    const model = cards > 0 ? pick(["T4", "P100", "V100M32"]) : "";
    return [`node-${index}`, 1000 * cores, cores * pick([4096, 8192]), cards, model];
  });
  const shapes = times(150, () => {
    const cards = pick([0, 1, 1, 1, 1, 1, 1, 2]);
    const share = cards === 1 ? pick([140, 320, 460, 810, 1000, 1000]) : Math.min(cards, 1) * 1000;
    return [100 * Math.ceil(200 * random()), 512 * Math.ceil(128 * random()), cards, share];
  });
  const pods = times(8152, (index) => {
    const created = 1000 * index;
    return [
      `pod-${index}`,
      ...pick(shapes),
      "",
      "LS",
      "Running",
      created,
      created + Math.ceil(1e5 * random()),
      created,
    ];
  });
  const podTitles =
    "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time";
  writeFileSync(join(folder, NODES), ["sn,cpu_milli,memory_mib,gpu,model", ...nodes].join("\n"));
  writeFileSync(join(folder, PODS), [podTitles, ...pods].join("\n"));
}

/** Settings such as NODE_EXTRA_CA_CERTS slow every start of Node, which would flatter the ratio. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("NODE_")));

function node(...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: "utf8", maxBuffer: 2 ** 28 });
  // Status 1 only says that not every pod fits.
  if (stderr !== "" || (status !== 0 && status !== 1)) throw new Error(`node ${args.join(" ")} failed: ${stderr}`);
  return stdout;
}

const scratch = mkdtempSync(join(tmpdir(), "fleetfit-"));
try {
  const folder = process.env.OPENB_DIR ?? scratch;
  if (folder === scratch) generate(folder);
  const place = ["dist/cli.js", "place", "--fleet", join(folder, NODES), "--workloads", join(folder, PODS)];
  console.log(`${folder === scratch ? "Generated tables" : "The openb trace"}: ${node(...place).split("\n")[0]}`);
  // The code cache serves only the Node that made the build, so a copy without it shows what any other Node takes.
  const uncached = join(scratch, "cli.mjs");
  cpSync("dist/cli.js", uncached);
  cpSync("dist/command", join(scratch, "command"), { recursive: true, filter: (path) => !path.endsWith(".cache") });
  const took = medians(
    {
      "node -e 0": () => node("-e", "0"),
      "fleetfit --version": () => node("dist/cli.js", "--version"),
      "fleetfit place": () => node(...place),
      "fleetfit place --json": () => node(...place, "--json"),
      "fleetfit place, with no code cache": () => node(uncached, ...place.slice(1)),
    },
    5,
  );
  const ratio = (ms: number): number => ms / took["node -e 0"];
  console.table(
    Object.fromEntries(
      Object.entries(took).map(([name, ms]) => [name, { ms: round(ms), "× node -e 0": round(ratio(ms)) }]),
    ),
  );
  verdict("fleetfit place, whole process, against node -e 0", ratio(took["fleetfit place"]), "at most", 10);
} finally {
  rmSync(scratch, { recursive: true });
}
