import { DARK_PALETTE, darkHeat, heat, INK, MUTED_INK, PALETTE, PAPER, RULE } from "../palette.ts";

const LIGHT = {
  ink: INK,
  muted: MUTED_INK,
  rule: RULE,
  paper: PAPER,
  page: "#f3f5f7",
  accent: "#0b62d6",
  alarm: "#b3261e",
};

const DARK: typeof LIGHT = {
  ink: "#e8ebef",
  muted: "#a3acb7",
  rule: "#3b434d",
  paper: "#1a1f26",
  page: "#11151a",
  accent: "#6cb0ff",
  alarm: "#ff8f85",
};

export const THEMES = {
  light: { ...LIGHT, states: PALETTE, heat },
  dark: { ...DARK, states: DARK_PALETTE, heat: darkHeat },
};

export type ThemeName = keyof typeof THEMES;
export type Theme = (typeof THEMES)[ThemeName];

/** Gives the style sheet the colours that the canvases use. */
export function applyTheme(name: ThemeName): void {
  const { states, heat, ...colours } = THEMES[name];
  const { style } = document.documentElement;
  style.colorScheme = name;
  style.setProperty("--heat", `linear-gradient(to right, ${[0, 0.2, 0.4, 0.6, 0.8, 1].map(heat)})`);
  for (const [key, colour] of Object.entries(colours)) style.setProperty(`--${key}`, colour);
  for (const [activity, { fill }] of Object.entries(states)) style.setProperty(`--${activity}`, fill);
}
