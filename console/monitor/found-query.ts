import { keepPreviousData } from "@tanstack/react-query";
import { channelsQuery } from "../channels/queries.ts";

/** All that the search finds, whatever the tab. Those of the search before stay until they are there. */
export function foundQuery(q = ""): ReturnType<typeof channelsQuery> {
  return { ...channelsQuery(q), placeholderData: keepPreviousData, gcTime: 0 };
}
