import { Select, type SelectProps } from "@mantine/core";
import type { ReactNode } from "react";
import type { Pipeline } from "../api/use-pipelines.ts";

/** How the API names a pipeline. */
export function referenceOf({ project, name }: Pick<Pipeline, "project" | "name">): string {
  return `${project}/${name}`;
}

/** Its value is a reference. */
export function PipelineSelect({ pipelines, ...select }: { pipelines: Pipeline[] } & SelectProps): ReactNode {
  const groups = [...new Set(pipelines.map(({ project }) => project))].map((group) => ({
    group,
    items: pipelines
      .filter(({ project }) => project === group)
      .map((pipeline) => ({ value: referenceOf(pipeline), label: pipeline.name })),
  }));
  return (
    <Select
      label="Pipeline"
      placeholder="Type to find one"
      searchable
      selectFirstOptionOnChange
      openOnFocus={false}
      allowDeselect={false}
      nothingFoundMessage="No pipeline has that name"
      data={groups}
      {...select}
    />
  );
}
