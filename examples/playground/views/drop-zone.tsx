import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

/** The whole window takes files. It listens before the editor can, which would paste them in. */
export function DropZone({ onDrop }: { onDrop(files: File[]): void }): JSX.Element {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      setOver(event.type === "dragover");
      if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, onDrag, { capture: true, signal: listening.signal });
    return () => listening.abort();
  }, [onDrop]);
  return (
    <div class="drop-zone" hidden={!isOver}>
      <strong>Drop a fleet, workloads or a price list</strong>
      <span>YAML, JSON, CSV or a kubectl dump. Nothing leaves this page.</span>
    </div>
  );
}
