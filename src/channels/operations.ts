import { clearQueueOperation } from "./operations/clearing.ts";
import { readingOperations } from "./operations/reading.ts";
import { seekOperation } from "./operations/repositioning.ts";
import { switchingOperations } from "./operations/switching.ts";

export const channelOperations = [
  ...readingOperations,
  ...switchingOperations,
  seekOperation,
  clearQueueOperation,
] as const;
