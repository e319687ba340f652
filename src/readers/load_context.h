/* Opens the files and folders that a scenario names, and records which files were read. */
#pragma once

#include "model/read_context.h"
#include "text/source.h"
#include "world/scenario.h"

/* The files that one part of a scenario was read from, and the warnings that reading them gave. Variants share such
 * parts, and each variant that uses one gets a copy of both lists. */
struct provenance {
    VEC(struct input_file) files;
    struct warnings warnings;
};

typedef void source_reader(void *context, struct source *source);

/* Reads the file that a setting names or, for a folder, each data file below it in the order of their names. */
void read_path(struct read_context *in, const struct doc *setting, struct provenance *provenance, source_reader *read,
               void *context);

/* Like read_path, for a setting that is a path or a list of them. */
void read_paths(struct read_context *in, const struct doc *setting, struct provenance *provenance, source_reader *read,
                void *context);

/* Returns the path that a setting names. A path in a file is relative to that file's folder, and a path in a flag is
 * relative to the working folder. */
symbol setting_path(struct read_context *in, const struct doc *setting);

/* Returns the file's name without its folder and its YAML or JSON suffix. */
const char *path_stem(struct arena *arena, const char *path);

void provenance_free(struct provenance *provenance);
