import { type CSSVariablesResolver, createTheme } from "@mantine/core";

const field = { defaultProps: { size: "sm" } };

export const theme = createTheme({
  fontFamily: 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif',
  fontFamilyMonospace: "var(--mono)",
  fontSizes: { xs: "12px", sm: "13px", md: "14px" },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  primaryColor: "water",
  primaryShade: { light: 8, dark: 7 },
  colors: {
    // biome-ignore format: a ramp reads best in one line
    water: ["#e4f1f5", "#cbe6ee", "#9fd6e6", "#7fcde2", "#67c6df", "#35a3c2", "#1a88a8", "#107693", "#0b6580", "#09536a"],
    // biome-ignore format: a ramp reads best in one line
    dark: ["#dde6eb", "#b9c7cf", "#97a8b2", "#7b8e99", "#33444e", "#243139", "#1a252b", "#10171b", "#0c1316", "#091216"],
  },
  components: {
    Button: { defaultProps: { size: "xs", variant: "default", fz: "sm", fw: 520 } },
    ActionIcon: { defaultProps: { size: 24, variant: "subtle", color: "gray", c: "dimmed" } },
    Checkbox: { defaultProps: { size: "xs", radius: 4 } },
    InputWrapper: field,
    Menu: { defaultProps: { shadow: "md", position: "bottom-end", withInitialFocusPlaceholder: false } },
    Tooltip: {
      defaultProps: {
        fz: "xs",
        multiline: true,
        maw: 320,
        events: { hover: true, focus: true, touch: true },
      },
    },
  },
});

const surfaces = {
  "--mantine-color-body": "var(--canvas)",
  "--mantine-color-text": "var(--ink)",
  "--mantine-color-dimmed": "var(--muted)",
  "--mantine-color-placeholder": "var(--muted)",
  "--mantine-color-error": "var(--bad)",
  "--mantine-color-default-color": "var(--ink)",
  "--mantine-color-water-light-color": "var(--accent)",
  "--mantine-color-red-filled": "#b92525",
  "--mantine-color-red-filled-hover": "#a11f1f",
};

/** Points Mantine's own colours at those of tokens.css. */
export const cssVariables: CSSVariablesResolver = () => ({ variables: {}, light: surfaces, dark: surfaces });
