import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";

type ThemeName = "light" | "dark";

/** Canvases read this context, so that they are drawn again when the theme changes. */
export const Theme = createContext<ThemeName>("light");

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const themeOf = ({ matches }: { matches: boolean }): ThemeName => (matches ? "dark" : "light");

/** Returns the theme, which starts as the system's, and a function that switches to the other. */
export function useTheme(): [ThemeName, () => void] {
  const [chosen, choose] = useState(() => themeOf(prefersDark));
  const [isPrinting, setPrinting] = useState(false);
  useEffect(() => {
    prefersDark.onchange = (query) => choose(themeOf(query));
    window.onbeforeprint = () => setPrinting(true);
    window.onafterprint = () => setPrinting(false);
  }, []);
  // Paper is white. The canvases read their colours from the document, so it changes before they are drawn.
  const theme = isPrinting ? "light" : chosen;
  document.documentElement.dataset.theme = theme;
  return [theme, () => choose(theme === "light" ? "dark" : "light")];
}
