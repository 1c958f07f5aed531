import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";

type ThemeName = "light" | "dark";

/** Canvases read this context, so that they are drawn again when the theme changes. */
export const Theme = createContext<ThemeName>("light");

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const themeOf = ({ matches }: { matches: boolean }): ThemeName => (matches ? "dark" : "light");

function apply(theme: ThemeName): ThemeName {
  document.documentElement.dataset.theme = theme;
  return theme;
}

/** Returns the theme, which starts as the system's, and a function that switches to the other. */
export function useTheme(): [ThemeName, () => void] {
  const [theme, setTheme] = useState(() => apply(themeOf(prefersDark)));
  useEffect(() => {
    prefersDark.onchange = (query) => setTheme(apply(themeOf(query)));
  }, []);
  return [theme, () => setTheme(apply(theme === "light" ? "dark" : "light"))];
}
