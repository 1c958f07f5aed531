// Reads the files of one question, and joins them. Nothing here needs Node: the playground reads its files with it too.
import type { Question } from "../../sdk/formats/format.js";
import { withOwnKinds } from "../../sdk/formats/prices/own-kinds.js";
import { Input } from "../../sdk/formats/read.js";
import type { Fleet } from "../../sdk/index.js";
import { createFleet } from "../../sdk/index.js";
import { repeatedIds } from "../../sdk/model/consistency.js";
import { FleetfitError, type WarningHandler } from "../../sdk/model/errors.js";
import type { FleetOptions, PlanOptions } from "../../sdk/model/options.js";
import type { FleetDocument, Pool, Workload } from "../../sdk/model/types.js";
import type { FleetFlags, PlanFlags, SaveFlags, WorkloadFlags } from "../flags.js";
import { celFor } from "./cel.js";
import type { InputHost } from "./host.js";
import { hostnameProblem } from "./hostnames.js";
import { unknownNodes } from "./node-names.js";
import { Joined } from "./origins.js";
import { pricingFor } from "./prices.js";
import { readProfiles } from "./profiles.js";

export interface InputSettings extends Pick<Question, "disruptsRunning" | "mayEmpty"> {
  onWarning: WarningHandler;
  /** If this is true, a fleet with no pool may buy more of its own kinds of node, even without a price list. */
  buysMore?: boolean;
}

/** The files of one run of a command, and its cluster. */
export class InputSet {
  readonly #host: InputHost;
  readonly #flags: FleetFlags;
  /** This is what every reader is told of the question. */
  readonly #question: Question;
  readonly #buysMore: boolean;
  readonly #warn: WarningHandler;
  readonly #opened = new Map<string, Input>();
  /** These were read early, for the sake of the workloads. */
  readonly #savedFleets = new Map<Input, FleetDocument>();
  readonly #joined = new Joined();
  readonly #declared = new Set<string>();
  #cluster: Input | undefined;
  #pools: readonly Pool[] = [];
  /** These messages name the kinds that the cluster did not give, and what the price lists leave open. */
  #unread: string[] = [];
  #namespace: string | undefined;

  constructor(
    host: InputHost,
    flags: FleetFlags & SaveFlags,
    { disruptsRunning, mayEmpty, buysMore = false, onWarning }: InputSettings,
  ) {
    this.#host = host;
    this.#flags = flags;
    this.#namespace = flags.namespace;
    // A saved fleet may later be asked anything.
    this.#question = flags.save === undefined ? { disruptsRunning, mayEmpty } : {};
    this.#buysMore = buysMore;
    this.#warn = onWarning;
  }

  /** These are the pools of the fleet that was last read. */
  get pools(): readonly Pool[] {
    return this.#pools;
  }

  /** These messages say what was not checked in the cluster and the files, for a saved fleet to keep. */
  get unchecked(): string[] {
    const inputs = [...(this.#cluster ? [this.#cluster] : []), ...this.#opened.values()];
    return [...new Set([...this.#unread, ...inputs.flatMap((input) => input.unchecked)])];
  }

  /** The cluster and the `--fleet` files as one document. */
  async document({ fleet: paths = [], cluster }: FleetFlags): Promise<FleetDocument> {
    if (paths.length === 0 && cluster === undefined) {
      throw new FleetfitError("missing-key", "there is no fleet; give --fleet FILE or --cluster");
    }
    const inputs = await this.#openAll(paths);
    if (cluster !== undefined && this.#cluster) inputs.unshift(this.#cluster);
    const buysNodes = this.#flags.prices !== undefined;
    const question = { ...this.#question, buysNodes, declared: this.#declared };
    const read = (input: Input): FleetDocument => this.#savedFleets.get(input) ?? input.fleet(question);
    const joined = this.#joined.joinFleet(inputs.map((input) => [input, read(input)]));
    const price = await pricingFor(this.#flags, this.#host.readText);
    const priced = price(joined, (warning) => {
      if (warning.unchecked) this.#unread.push(warning.message);
      this.#warn(warning);
    });
    const document = this.#buysMore ? withOwnKinds(priced) : priced;
    this.#pools = document.pools ?? [];
    return document;
  }

  async fleet(
    flags: FleetFlags & Pick<PlanFlags, "exclude">,
    optionsFor?: (document: FleetDocument) => FleetOptions,
  ): Promise<Fleet> {
    const document = await this.document(flags);
    const profiles = await readProfiles(flags.profiles, this.#host.readText);
    const settings = { engine: flags.engine, profiles, onWarning: this.#warn, ...optionsFor?.(document) };
    const fleet = this.locating(() => createFleet(document, settings));
    const message = hostnameProblem(document, this.#joined.workloads);
    if (message) this.#warn({ code: "no-hostname-label", message, unchecked: true });
    // The SDK passes over these, since a failed node may have been removed already; typed, they are mostly slips.
    for (const problem of unknownNodes(fleet, flags.exclude ?? [])) {
      this.#warn({ code: "unknown-node", message: `--exclude: ${problem}` });
    }
    return fleet;
  }

  /** The `--workloads` files and the `--needs` tokens as one list. */
  async workloads({
    workloads: paths = [],
    needs = [],
    fleet = [],
    hpa,
  }: WorkloadFlags & FleetFlags): Promise<Workload[]> {
    if (paths.length + needs.length === 0) {
      throw new FleetfitError("missing-key", "there are no workloads; give --workloads FILE or --needs TOKEN");
    }
    const tokens = needs.map((token, index) => {
      const name = needs.length > 1 ? `needs-${index}` : "needs";
      return new Input(token, { name, format: "needs", onWarning: this.#warn });
    });
    const inputs = [...(await this.#openAll(paths)), ...tokens];
    // A manifest may name what the fleet's files define.
    const saved = (await this.#openAll(fleet)).filter(({ format }) => format === "fleetfit");
    const savedFleets = (): FleetDocument[] => saved.map((input) => this.#savedFleet(input));
    const question = { ...this.#question, hpa, savedFleets };
    const workloads = this.#joined.joinWorkloads(inputs.map((input) => [input, input.workloads(question)]));
    for (const { id } of workloads) this.#declared.add(id);
    if (workloads.length === 0) {
      this.#warn({
        code: "no-workloads",
        message: `there are no workloads in ${paths.map(this.#host.nameOf).join(", ")}`,
      });
    }
    // Each reader checks only its own ids, and `explain` gives the solver one workload at a time.
    const [repeat] = inputs.length > 1 ? repeatedIds(workloads, "workloads") : [];
    if (repeat) throw this.#joined.locate(repeat);
    return workloads;
  }

  async planOptions(flags: PlanFlags): Promise<PlanOptions> {
    const { policy, optimize, preempt, exclude, preferHotSpares, seed, searchBudget } = flags;
    const mix = flags.mix && (await this.#openAll(flags.mix)).flatMap((input) => input.workloads());
    return { policy, optimize, preempt, exclude, preferHotSpares, seed, searchBudget, mix };
  }

  /** Returns the workloads that saving a fleet to this path would lose, if it is one of the inputs. */
  workloadsIn(path: string): Workload[] | undefined {
    const input = this.openedAt(path);
    return input?.holds().includes("workloads") ? input.workloads() : undefined;
  }

  /** Returns the input that was read from this file, under any of its names. */
  openedAt(path: string): Input | undefined {
    return [...this.#opened].find(([opened]) => this.#host.isSameFile(opened, path))?.[1];
  }

  /** Runs a step of the solver. An error that it finds in what was last read gets its file and line. */
  locating<T>(step: () => T): T {
    try {
      return step();
    } catch (error) {
      this.throwLocated(error);
    }
  }

  /** Throws the error of a step that has failed, with its file and line. */
  throwLocated(error: unknown): never {
    throw error instanceof FleetfitError ? this.#joined.locate(error) : error;
  }

  #savedFleet(input: Input): FleetDocument {
    const document = this.#savedFleets.get(input) ?? input.fleet();
    this.#savedFleets.set(input, document);
    return document;
  }

  async #openAll(paths: readonly string[]): Promise<Input[]> {
    // The cluster comes first, since its context says which namespace the files are in.
    await this.#openCluster();
    const inputs: Input[] = [];
    for (const path of paths) inputs.push(await this.#open(path));
    Input.acquaint([...this.#opened.values(), ...(this.#cluster ? [this.#cluster] : [])]);
    return inputs;
  }

  async #openCluster(): Promise<void> {
    const { cluster } = this.#flags;
    const { readCluster } = this.#host;
    if (cluster === undefined || this.#cluster || !readCluster) return;
    const { name, text, namespace, listedKinds, warnings } = await readCluster(cluster === true ? undefined : cluster);
    for (const warning of warnings) this.#warn(warning);
    this.#unread = warnings.map(({ message }) => message);
    this.#namespace ??= namespace;
    this.#question.listedKinds = listedKinds;
    this.#cluster = new Input(text, { name, format: "kubernetes", cel: await celFor(text), onWarning: this.#warn });
  }

  async #open(path: string): Promise<Input> {
    let input = this.#opened.get(path);
    if (!input) {
      const { name, text } = await this.#host.readText(path);
      const { format, column: columns } = this.#flags;
      input = new Input(text, {
        name,
        format,
        columns,
        namespace: this.#namespace,
        cel: await celFor(text),
        onWarning: this.#warn,
      });
      this.#opened.set(path, input);
    }
    return input;
  }
}
