// Appends to a task's log, and deletes its oldest segment when it passes its limit.
import { closeSync, constants, fstatSync, openSync, rmSync, writeSync } from "node:fs";
import { segmentPath, segmentStarts } from "../data-folder.js";

const SEGMENTS = 4;
const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = constants;

export class LogWriter {
  private readonly home: string;
  private readonly segmentBytes: number;
  private segment: { file: number; start: number; size: number } | undefined;
  private droppedBytes = 0;

  constructor(home: string, maxBytes: number) {
    this.home = home;
    this.segmentBytes = Math.ceil(maxBytes / SEGMENTS);
  }

  /** A full disk loses output, and says so later, but it stops no task. */
  write(bytes: Uint8Array): void {
    let rest = bytes;
    try {
      if (this.droppedBytes > 0)
        this.append(Buffer.from(`\nfleetfit: ${this.droppedBytes} bytes could not be saved\n`));
      this.droppedBytes = 0;
      while (rest.length > 0) rest = rest.subarray(this.append(rest));
    } catch {
      this.droppedBytes += rest.length;
    }
  }

  close(): void {
    if (this.segment) closeSync(this.segment.file);
    this.segment = undefined;
  }

  /** Returns how many of the bytes it wrote. */
  private append(bytes: Uint8Array): number {
    let segment = this.segment ?? this.open(segmentStarts(this.home).at(-1) ?? 0);
    if (segment.size >= this.segmentBytes) {
      segment = this.open(segment.start + segment.size);
      for (const start of segmentStarts(this.home).slice(0, -SEGMENTS)) rmSync(segmentPath(this.home, start));
    }
    const written = writeSync(segment.file, bytes.subarray(0, Math.max(0, this.segmentBytes - segment.size)));
    segment.size += written;
    return written;
  }

  private open(start: number): NonNullable<LogWriter["segment"]> {
    this.close();
    // A task may have put a link or a pipe in the log's place.
    const file = openSync(
      segmentPath(this.home, start),
      O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK,
      0o600,
    );
    const stats = fstatSync(file);
    if (!stats.isFile() || stats.nlink > 1) {
      closeSync(file);
      throw new Error("the log is not a plain file");
    }
    this.segment = { file, start, size: stats.size };
    return this.segment;
  }
}
