// While one file is read, this is its view of the whole run: a chart's manifests and a cluster's dump are one cluster.
import * as v from "valibot";
import { isDictionary } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import { parse } from "../../model/validate.js";
import type { DeviceSelectors } from "../device-selectors.js";
import type { Kind, Question } from "../format.js";
import type { Source } from "../source.js";
import { type ApiKind, NAMESPACES, NODES } from "./api-kind.js";
import { CONTROLLERS } from "./controllers/index.js";
import type { FeatureReader } from "./features/feature.js";
import { FEATURES } from "./features/index.js";
import { NAMESPACE, NAMESPACE_LABEL, renameLabels } from "./labels.js";
import { LivePods } from "./live-pods.js";
import { type ApiObject, objectsOfKind } from "./objects.js";
import { Priorities } from "./priorities.js";
import { controllerOf, describe, idOf, type Reference, referenceTo } from "./references.js";
import type { BoundPod } from "./running.js";
import { metadata, someFields } from "./schema-parts.js";
import { unchecked, Warnings } from "./warnings.js";

/** An object that has passed its schema. */
export type Checked<T> = T & { reference: Reference };

/** These are the objects of one kind by name, before and after the manifests are applied. */
type KindIndex = Record<"live" | "applied", Map<string, ApiObject>>;

const headSchema = someFields({ metadata });

export class Cluster {
  readonly warnings = new Warnings();
  /** The file is being read as this. */
  readonly reading: Kind;
  /** It is false where the question neither moves nor preempts a running pod. */
  readonly disruptsRunning: boolean;
  readonly hpa: NonNullable<Question["hpa"]>;
  readonly buysNodes: boolean;
  /** It is true where any manifests of the run are read with this file in view. */
  readonly knowsManifests: boolean;
  readonly savedFleets: NonNullable<Question["savedFleets"]>;
  readonly cel: DeviceSelectors | undefined;
  /** Each listed namespace gives its pods these labels. */
  readonly namespaces = new Map<string, Record<string, string>>();
  /** This maps the id of each controller in this file to its own controller, or to null where it has none. */
  readonly controllers = new Map<string, Reference | null>();
  readonly priorities: Priorities;
  readonly livePods: LivePods = new LivePods(this);
  readonly features: readonly FeatureReader[];
  readonly #distinguishers: readonly FeatureReader[];
  /** The question moves no pod off these nodes. */
  readonly sparedNodes = new Set<string>();
  readonly #source: Source;
  readonly #listedKinds: Question["listedKinds"];
  readonly #objectsByKind = new Map<ApiKind, readonly ApiObject[]>();
  readonly #indexes = new Map<ApiKind, KindIndex>();

  constructor(
    source: Source,
    reading: Kind,
    {
      buysNodes = true,
      declared,
      savedFleets = () => [],
      disruptsRunning = true,
      hpa = "current",
      listedKinds,
    }: Question = {},
  ) {
    this.#source = source;
    this.reading = reading;
    this.hpa = hpa;
    this.#listedKinds = listedKinds;
    this.disruptsRunning = disruptsRunning;
    this.buysNodes = buysNodes;
    this.knowsManifests = declared !== undefined;
    this.savedFleets = savedFleets;
    this.cel = source.companions.find(({ cel }) => cel)?.cel;
    for (const { reference, metadata } of this.read(NAMESPACES, headSchema)) {
      const labels = renameLabels(metadata.labels ?? {}, (key) => NAMESPACE_LABEL + key);
      this.namespaces.set(reference.name, { ...labels, [NAMESPACE]: reference.name });
    }
    for (const object of CONTROLLERS.flatMap((type) => objectsOfKind(source, type))) {
      this.attempt(object, () => {
        const { metadata } = parse(headSchema, object.body);
        this.controllers.set(idOf(referenceTo(object.kind, metadata)), controllerOf(metadata) ?? null);
      });
    }
    this.priorities = new Priorities(this);
    this.features = FEATURES.map((feature) => feature.start(this));
    this.#distinguishers = this.features.filter(({ distinguish }) => distinguish);
  }

  /** Returns the objects of a kind in all files, as they are written. An object that two files hold is listed twice. */
  objects(type: ApiKind): readonly ApiObject[] {
    let objects = this.#objectsByKind.get(type);
    if (!objects) {
      objects = this.#source.companions.flatMap((source) => objectsOfKind(source, type));
      this.#objectsByKind.set(type, objects);
    }
    return objects;
  }

  /** Returns an object as it will be once the manifests are applied. It has not been checked. */
  find(type: ApiKind, { namespace, name }: { namespace?: string; name: string }): ApiObject | undefined {
    return this.#index(type).applied.get(
      type.isClusterScoped ? `${type.kind}/${name}` : `${namespace}/${type.kind}/${name}`,
    );
  }

  /** Returns an object as it is before the manifests are applied, given what `describe` says of it. */
  findLive(type: ApiKind, description: string): ApiObject | undefined {
    return this.#index(type).live.get(description);
  }

  /** Says whether a dump lists this kind, so that an object which no file holds does not exist. */
  listsAll(type: ApiKind): boolean {
    return this.#listedKinds?.has(type) || this.#index(type).live.size > 0;
  }

  /** Says whether the object is in the file that is being read. */
  holds(object: ApiObject | undefined): boolean {
    return object?.type !== undefined && objectsOfKind(this.#source, object.type).includes(object);
  }

  /** It is true for a dump, which is read as a fleet even where it is read as workloads too. */
  get isAlsoFleet(): boolean {
    return objectsOfKind(this.#source, NODES).length > 0;
  }

  /** Returns all the objects of a kind, checked, as they will be once the manifests are applied. */
  read<T extends v.InferOutput<typeof headSchema>>(type: ApiKind, schema: v.GenericSchema<unknown, T>): Checked<T>[] {
    const ownObjects = new Set(objectsOfKind(this.#source, type));
    return [...this.#index(type).applied.values()].flatMap((object) => {
      const check = (): Checked<T> => {
        const checked = parse(schema, object.body);
        return { ...checked, reference: referenceTo(type.kind, checked.metadata) };
      };
      if (ownObjects.has(object)) return this.attempt(object, check) ?? [];
      // Another file reports its own faults when it is read.
      return v.is(schema, object.body) && !describe(object).endsWith("/?") ? check() : [];
    });
  }

  /**
   * Runs a step that reads one object of this file. A fault in a manifest is an error. In a dump it only makes the
   * object unchecked, since a cluster that is newer than we are may hold what we cannot understand.
   */
  attempt<T>(object: ApiObject, step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof FleetfitError)) throw error;
      const isFatal = this.reading === "workloads" || this.#source.listsEveryError || error.code === "duplicate-id";
      if (isFatal) this.#source.error(error, object);
      else
        this.warnings.add(
          unchecked("unreadable", `an object is not understood (${error.message})`, "object"),
          describe(object),
        );
      return undefined;
    }
  }

  /** Returns what the features read of a running pod outside its spec. */
  distinguish(pod: BoundPod): string {
    let mark = "";
    for (const feature of this.#distinguishers) mark += feature.distinguish?.(pod) ?? "";
    return mark;
  }

  namespaceLabels(namespace: string): Record<string, string> {
    return this.namespaces.get(namespace) ?? { [NAMESPACE]: namespace };
  }

  /** A manifest replaces the object of the same name that came from a cluster. */
  #index(type: ApiKind): KindIndex {
    const known = this.#indexes.get(type);
    if (known) return known;
    const live: ApiObject[] = [];
    const manifests: ApiObject[] = [];
    for (const source of this.#source.companions) {
      const isDump = objectsOfKind(source, NODES).length > 0;
      for (const object of objectsOfKind(source, type)) {
        const hasUid = isDictionary(object.body.metadata) && "uid" in object.body.metadata;
        (isDump || hasUid ? live : manifests).push(object);
      }
    }
    const byName = (objects: ApiObject[]): Map<string, ApiObject> =>
      new Map(objects.map((one) => [describe(one), one]));
    const index = { live: byName(live), applied: byName([...live, ...manifests]) };
    this.#indexes.set(type, index);
    return index;
  }
}
