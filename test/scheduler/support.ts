import { createFleet } from "../../sdk/index.js";
import { createScheduler } from "../../sdk/scheduler/index.js";

export const cores = (id, cpu, more = {}) => ({ id, resources: { cpu }, ...more });

/** Lets every promise that is due run. */
export const settle = () => new Promise((resolve) => setImmediate(resolve));

export class FakeClock {
  time = 0;
  timers = new Set();

  now() {
    return this.time;
  }

  setTimeout(callback, milliseconds) {
    // As runtimes do.
    const timer = { callback, time: this.time + (milliseconds >= 2 ** 31 ? 1 : milliseconds) };
    this.timers.add(timer);
    return timer;
  }

  clearTimeout(timer) {
    this.timers.delete(timer);
  }

  async advance(milliseconds) {
    const end = this.time + milliseconds;
    for (;;) {
      await settle();
      const [timer] = [...this.timers].filter(({ time }) => time <= end).sort((a, b) => a.time - b.time);
      if (!timer) break;
      this.timers.delete(timer);
      this.time = timer.time;
      timer.callback();
    }
    this.time = end;
  }
}

/** A scheduler on a fake clock, whose tasks run until the test ends them. A `stubborn` one ignores an abort. */
export function stage(document, { provision, deprovision, stubborn = false, ...options } = {}) {
  const fleet = createFleet(Array.isArray(document) ? { nodes: document } : document);
  const clock = new FakeClock();
  const events = [];
  const running = new Map();
  const run = (task, context) =>
    new Promise((resolve, reject) => {
      const name = task.replica === 0 ? task.workload : `${task.workload} ${task.replica}`;
      const leaving = (leave) => (result) => {
        if (running.get(name) === handle) running.delete(name);
        leave(result);
        return settle();
      };
      const handle = { ...task, ...context, finish: leaving(resolve), fail: leaving(reject) };
      running.set(name, handle);
      if (!stubborn) context.signal.addEventListener("abort", () => handle.finish(143));
      context.started();
    });
  const scheduler = createScheduler(fleet, { executor: { run, provision, deprovision }, clock, ...options });
  const onEvent = (event) => events.push(event);
  return {
    fleet,
    clock,
    scheduler,
    running,
    events,
    submit: (workload, user) => scheduler.submit(workload, { user, onEvent }),
    reconcile: (workloads) => scheduler.reconcile(workloads, { onEvent }),
    places: () => Object.fromEntries([...running].map(([name, { node }]) => [name, node])),
    steps: (id, replica = 0) =>
      events.filter((event) => event.job === id && event.replica === replica).map(({ type, state }) => state ?? type),
  };
}
