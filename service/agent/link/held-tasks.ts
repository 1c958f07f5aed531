// The tasks whose end the primary has not committed yet, with the latest news of each.
import { LIMITS } from "../../../sdk/model/limits.js";
import { type TaskId, type TaskNews, taskKey } from "../../protocol/messages.js";

interface HeldTask {
  readonly id: TaskId;
  /** Later news on a subject replaces the earlier, and keeps its place. */
  readonly newsBySubject: Map<string, TaskNews>;
}

/** Beside its keys, a task has its start, its report and its end. */
const MAX_SUBJECTS = LIMITS.statusKeys + 3;

export class HeldTasks {
  private readonly tasks = new Map<string, HeldTask>();

  /** Returns false if the task is held already. */
  add(id: TaskId): boolean {
    if (this.tasks.has(taskKey(id))) return false;
    this.tasks.set(taskKey(id), { id, newsBySubject: new Map() });
    return true;
  }

  delete(id: TaskId): boolean {
    return this.tasks.delete(taskKey(id));
  }

  isRunning(id: TaskId): boolean {
    return this.tasks.get(taskKey(id))?.newsBySubject.has("ended") === false;
  }

  /** Returns false for news that does not count, such as any after the task's end. */
  note(news: TaskNews): boolean {
    if (!this.isRunning(news.id)) return false;
    const { newsBySubject } = this.tasks.get(taskKey(news.id)) as HeldTask;
    const subject = news.type === "key" ? `key ${news.key}` : news.type;
    const earlier = newsBySubject.get(subject);
    if (news.type === "key" && !earlier && newsBySubject.size >= MAX_SUBJECTS) return false;
    const addsToReport = news.type === "report" && earlier?.type === "report";
    newsBySubject.set(subject, addsToReport ? { ...news, report: { ...earlier.report, ...news.report } } : news);
    return true;
  }

  ids(): TaskId[] {
    return [...this.tasks.values()].map(({ id }) => id);
  }

  news(): TaskNews[] {
    return [...this.tasks.values()].flatMap(({ newsBySubject }) => [...newsBySubject.values()]);
  }
}
