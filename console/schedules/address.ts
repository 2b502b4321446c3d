export const scheduleTabs = [
  { value: "mine", label: "Mine" },
  { value: "shared", label: "Shared with me" },
  { value: "public", label: "Public" },
  { value: "others", label: "Others' private" },
] as const;
export type ScheduleTab = (typeof scheduleTabs)[number]["value"];

export interface SchedulesAddress {
  tab?: ScheduleTab;
  q?: string;
  /** The id of the selected schedule. */
  selected?: string;
}

export function readSchedulesAddress({
  tab,
  q,
  selected,
}: Record<string, string | undefined>): SchedulesAddress {
  return { tab: scheduleTabs.find(({ value }) => value === tab)?.value, q, selected };
}
