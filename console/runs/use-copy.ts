import { useOverlays } from "../components/overlays.tsx";

/** Puts the ids of runs on the clipboard. */
export function useCopy(): (ids: string) => void {
  const { notify } = useOverlays();
  return async (ids) => {
    try {
      await navigator.clipboard.writeText(ids);
      notify(ids.length > 60 ? "Copied the ids." : `Copied ${ids}.`);
    } catch {
      notify(new Error(`The browser allows no copying on this page. Copy it from here: ${ids}`));
    }
  };
}
