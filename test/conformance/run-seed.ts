// Runs one seed: builds its cluster, asks fleetfit, and lets the control plane judge the answer.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { buildCluster } from "./build-cluster.js";
import { Route, Scatter, UNSTEERED } from "./control-plane/extender.js";
import { THRIFTY_GO } from "./control-plane/programs.js";
import { Random } from "./generators/random.js";

export const VERDICTS = {
  confirmed: "green; the plan replays, and the cluster also manages on its own",
  "needs-plan": "green; the plan replays, but the cluster's own choices lead to a stall",
  refuted: "green, but the plan does not replay",
  unchecked: "green with an unchecked warning, and the plan does not replay",
  "rightly-red": "red, and the cluster does not manage",
  cautious: "red, but the cluster manages",
  "no-change": "green, with nothing to carry out",
};

/** Runs the command as a user does. Its kubectl sees only this control plane. */
async function ask(plane, { args, manifests, files = {} }, command) {
  const { programs, kubeconfig, namespace } = plane;
  const workloads = manifests && programs.write("release.json", { apiVersion: "v1", kind: "List", items: manifests });
  const words = [
    ...args,
    "--cluster",
    "--namespace",
    namespace,
    "--json",
    ...(workloads ? ["--workloads", workloads] : []),
    ...Object.entries(files).flatMap(([flag, content]) => [`--${flag}`, programs.write(flag, content)]),
  ];
  const env = { ...process.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: join(programs.folder, "cache"), ...THRIFTY_GO };
  const {
    code = 0,
    stdout,
    stderr,
  } = await promisify(execFile)(process.execPath, [command, ...words], { env }).catch((failure) => failure);
  if (code > 1 || stdout === "") throw new Error(`fleetfit gave no answer: ${stderr}`);
  return { isGreen: code === 0, plan: JSON.parse(stdout) };
}

/** Builds a seed's cluster, and asks its question. `rebuild` makes the same cluster again. */
export async function askSeed(plane, scenario, seed, command = "dist/cli.js") {
  const random = new Random(seed);
  const { cluster, question: first } = scenario(random);
  const scatter = new Scatter(random);
  const layout = await buildCluster(plane, cluster, scatter);
  const steps = scatter.stepsOf(plane.mirror.all("Pod"));
  const firstAnswer = await ask(plane, first, command);
  const question = first.followUp?.(firstAnswer.plan) ?? first;
  const { isGreen, plan } = question === first ? firstAnswer : await ask(plane, question, command);
  const unchecked = plan.warnings.filter((warning) => warning.unchecked).map(({ code }) => code);

  // On a busy machine a program can lag so far that a workload is taken for one that does not fit.
  async function rebuild(retries = 2) {
    const again = await buildCluster(plane, cluster, new Route(steps));
    if (again === layout) return;
    if (retries === 0) throw new Error(`the cluster was built as\n${layout}\nand then as\n${again}`);
    await rebuild(retries - 1);
  }
  return { question, plan, isGreen, unchecked, rebuild };
}

/** Returns why the plan of a green answer does not hold, if it does not. */
export async function refutation(plane, question, plan) {
  plane.isPatient = true;
  plane.steer(UNSTEERED);
  const failure = await (question.replay ?? question.carryOut)(plane, plan);
  plane.isPatient = false;
  return failure;
}

/** Returns one of the VERDICTS. `onAnswer` is called while the cluster is still as fleetfit saw it. */
export async function runSeed(plane, scenario, seed, { command, onAnswer } = {}) {
  const { question, plan, isGreen, unchecked, rebuild } = await askSeed(plane, scenario, seed, command);
  await onAnswer?.({ question, plan });
  const result = (verdict, detail) => ({ scenario: scenario.name, verdict, detail, unchecked });

  if (!question.replay) {
    if (!question.hasSteps(plan)) return result("no-change");
    const failure = await refutation(plane, question, plan);
    return result(failure ? "refuted" : "confirmed", failure);
  }
  if (isGreen) {
    const failure = await refutation(plane, question, plan);
    if (failure) return result(unchecked.length > 0 ? "unchecked" : "refuted", failure);
    await rebuild();
  }
  plane.steer(UNSTEERED);
  const stall = await question.carryOut(plane, plan);
  if (isGreen) return result(stall ? "needs-plan" : "confirmed", stall);
  return stall ? result("rightly-red", stall) : result("cautious", JSON.stringify((plan.unplaced ?? plan.blocked)[0]));
}
