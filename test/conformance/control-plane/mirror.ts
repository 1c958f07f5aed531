// A copy of the cluster's objects, which watches keep up to date.
import { EventEmitter } from "node:events";
import { KINDS } from "./api.js";

/** Emits `change` for every change, and a kind's name with each object of that kind that is added or changed. */
export class Mirror extends EventEmitter {
  /** This counts the changes so far. */
  version = 0;
  /** The first error of a watch, or of a listener, is kept for whoever waits next. */
  failure: unknown;
  private objects = new Map(Object.keys(KINDS).map((kind) => [kind, new Map()]));

  constructor(api) {
    super({ captureRejections: true });
    this.setMaxListeners(0);
    this.on("error", (error) => {
      this.failure ??= error;
    });
    for (const kind of this.objects.keys()) this.follow(api, kind).catch((error) => this.emit("error", error));
  }

  private async follow(api, kind) {
    const objects = this.objects.get(kind);
    for await (const { type, object } of api.watch(kind)) {
      if (type === "DELETED") objects.delete(object.metadata.uid);
      else {
        objects.set(object.metadata.uid, object);
        this.emit(kind, object);
      }
      this.version++;
      this.emit("change");
    }
  }

  all(kind) {
    return [...this.objects.get(kind).values()];
  }

  find(kind, name) {
    return this.all(kind).find(({ metadata }) => metadata.name === name);
  }

  /** Every pod of the suite has the name of its workload as the label `app`. */
  podsOf(app) {
    return this.all("Pod").filter(({ metadata }) => metadata.labels.app === app);
  }

  /** Waits for the next change, and returns false if none comes in time. */
  async changesWithin(milliseconds) {
    if (this.failure) throw this.failure;
    return new Promise((resolve) => {
      const finish = (hasChanged) => {
        clearTimeout(timer);
        this.off("change", onChange);
        resolve(hasChanged);
      };
      const onChange = () => finish(true);
      const timer = setTimeout(finish, milliseconds, false);
      this.on("change", onChange);
    });
  }

  /** Waits for a state that must come, such as the sight of a write that has been made. */
  async until(what, isReached) {
    while (!isReached()) if (!(await this.changesWithin(60_000))) throw new Error(`timed out waiting for ${what}`);
  }

  /** Waits until the copy of an object is as new as this reply of the API server. */
  catchUp({ kind, metadata: { uid, name, resourceVersion } }) {
    const seen = () => Number(this.objects.get(kind).get(uid)?.metadata.resourceVersion);
    return this.until(`${kind} ${name}`, () => seen() >= Number(resourceVersion));
  }
}
