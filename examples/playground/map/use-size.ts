import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** Tracks the size of an element's content, in whole pixels. */
export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setSize({ width: Math.floor(contentRect.width), height: Math.floor(contentRect.height) }),
    );
    observer.observe(element.current as HTMLElement);
    return () => observer.disconnect();
  }, [element]);
  return size;
}
