/* A scenario as a document: the file, with flags and --set laid over it. */
#pragma once

#include "text/doc.h"

/* `path` may be NULL, for an empty scenario. NULL on an error. */
struct doc *settings_read(struct arena *arena, const char *path, struct error *err);

/* Maps are merged key by key, but a configuration replaces the other whole. */
void settings_overlay(struct arena *arena, struct doc *settings, const struct doc *overlay);
/* Puts a value at a key whose parts are joined by dots. In a list, a part is the `name` of an item. */
void settings_put(struct arena *arena, struct doc *settings, const char *key, struct doc *value, struct error *err);

/* A value as it is typed on the command line: a list or a map in YAML's brackets, or else plain text. */
struct doc *settings_parse_value(struct arena *arena, const char *text, struct where where, struct error *err);

/* From KEY=VALUE. Maps are merged as by settings_overlay. */
void settings_assign(struct arena *arena, struct doc *settings, const char *pair, struct where where,
                     struct error *err);

/* The keys of `workload` that decide which events it has. */
#define WORKLOAD_READING_KEYS \
    "traces", "format", "dateOrder", "mapping", "columns", "assume", "from", "to", "sample", "sampleSeed", "generate"

/* Refuses unknown keys at the top, in `cluster` and in `workload`. */
void settings_check(const struct doc *settings, struct error *err);
