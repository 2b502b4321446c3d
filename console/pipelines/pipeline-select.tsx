import { Select, type SelectProps } from "@mantine/core";
import type { ReactNode } from "react";
import type { Pipeline } from "../api/use-pipelines.ts";

/** How the API names a pipeline. */
export function referenceOf({ project, name }: Pick<Pipeline, "project" | "name">): string {
  return `${project}/${name}`;
}

/** Its value is a reference. */
export function PipelineSelect({ pipelines, ...select }: { pipelines: Pipeline[] } & SelectProps): ReactNode {
  return (
    <Select
      label="Pipeline"
      placeholder="Type to find one"
      searchable
      selectFirstOptionOnChange
      openOnFocus={false}
      allowDeselect={false}
      nothingFoundMessage="No pipeline has that name"
      data={pipelines.map((one) => ({ value: referenceOf(one), label: `${one.project} / ${one.name}` }))}
      {...select}
    />
  );
}
