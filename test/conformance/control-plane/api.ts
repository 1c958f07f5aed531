// A small client of the Kubernetes API, for the kinds that the suite makes.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const LOOPBACK = "127.0.0.1";

const namespaced = (apiVersion: string, resource: string) => ({ apiVersion, resource, isNamespaced: true });
const clusterWide = (apiVersion: string, resource: string) => ({ apiVersion, resource, isNamespaced: false });

/** Owners come before what they own, so that deleting in this order recreates little. */
export const KINDS = {
  Namespace: clusterWide("v1", "namespaces"),
  HorizontalPodAutoscaler: namespaced("autoscaling/v2", "horizontalpodautoscalers"),
  PodDisruptionBudget: namespaced("policy/v1", "poddisruptionbudgets"),
  ResourceQuota: namespaced("v1", "resourcequotas"),
  LimitRange: namespaced("v1", "limitranges"),
  Deployment: namespaced("apps/v1", "deployments"),
  ReplicaSet: namespaced("apps/v1", "replicasets"),
  StatefulSet: namespaced("apps/v1", "statefulsets"),
  DaemonSet: namespaced("apps/v1", "daemonsets"),
  ControllerRevision: namespaced("apps/v1", "controllerrevisions"),
  Job: namespaced("batch/v1", "jobs"),
  Pod: namespaced("v1", "pods"),
  PersistentVolumeClaim: namespaced("v1", "persistentvolumeclaims"),
  PersistentVolume: clusterWide("v1", "persistentvolumes"),
  StorageClass: clusterWide("storage.k8s.io/v1", "storageclasses"),
  CSINode: clusterWide("storage.k8s.io/v1", "csinodes"),
  RuntimeClass: clusterWide("node.k8s.io/v1", "runtimeclasses"),
  PriorityClass: clusterWide("scheduling.k8s.io/v1", "priorityclasses"),
  Node: clusterWide("v1", "nodes"),
};

export type Kind = keyof typeof KINDS;

export interface ApiObject {
  kind: Kind;
  metadata: { namespace?: string; name?: string; labels?: Record<string, string> };
  [field: string]: unknown;
}

export function pathOf(kind: Kind, { namespace, name }: ApiObject["metadata"] = {}): string {
  const { apiVersion, resource, isNamespaced } = KINDS[kind];
  const root = apiVersion === "v1" ? "/api" : "/apis";
  const scope = isNamespaced && namespace ? ["namespaces", namespace] : [];
  return [root, apiVersion, ...scope, resource, ...(name ? [name] : [])].join("/");
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Returns a handler for `catch` that lets these statuses pass, and gives undefined for them. */
export const ignoring =
  (...statuses: number[]) =>
  (error: ApiError) => {
    if (!statuses.includes(error.status)) throw error;
  };

export class Api {
  readonly options: { host: string; port: number; agent: http.Agent };
  private readonly protocol: typeof http | typeof https;
  private readonly authorization: http.OutgoingHttpHeaders;

  /** Without a certificate, it speaks plain HTTP. */
  constructor({ port, ca, token }: { port: number; ca?: Buffer; token?: string }) {
    this.protocol = ca ? https : http;
    this.options = { host: LOOPBACK, port, agent: new this.protocol.Agent({ keepAlive: true, ca }) };
    this.authorization = token ? { authorization: `Bearer ${token}` } : {};
  }

  async open(method: string, path: string, body?: object, type = "application/json") {
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = { ...this.authorization, "content-type": type, "content-length": Buffer.byteLength(payload) };
    const [response] = await once(
      this.protocol.request({ ...this.options, method, path, headers }).end(payload),
      "response",
    );
    if (response.statusCode < 300) return response;
    const reply = await text(response);
    throw new ApiError(response.statusCode, reply.startsWith("{") ? JSON.parse(reply).message : `${path}: ${reply}`);
  }

  async send(method: string, path: string, body?: object, type?: string) {
    const response = await this.open(method, path, body, type);
    const reply = await text(response);
    return response.headers["content-type"]?.includes("json") ? JSON.parse(reply) : reply;
  }

  patch(path: string, changes: object) {
    return this.send("PATCH", path, changes, "application/merge-patch+json");
  }

  /** Does what `kubectl apply --server-side --force-conflicts` does. */
  apply(object: ApiObject) {
    const path = `${pathOf(object.kind, object.metadata)}?fieldManager=conformance&force=true`;
    return this.send("PATCH", path, object, "application/apply-patch+yaml");
  }

  /** Yields every change to objects of this kind. The server drops a watcher that lags, so it resumes where it was. */
  async *watch(kind: Kind) {
    for (let version = "0"; ; ) {
      const input = await this.open(
        "GET",
        `${pathOf(kind)}?watch=true&timeoutSeconds=86400&resourceVersion=${version}`,
      );
      for await (const line of createInterface({ input })) {
        const event = JSON.parse(line);
        if (event.type === "ERROR") throw new Error(`the watch of ${kind} failed: ${event.object.message}`);
        version = event.object.metadata.resourceVersion;
        yield event;
      }
    }
  }
}
