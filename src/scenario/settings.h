/* A scenario's settings as a document: the scenario file, with the flags and --set laid over it. */
#pragma once

#include "text/doc.h"

/* Reads a scenario file, and names the scenario after it unless it has a name. If `path` is NULL, the result is an
 * empty scenario. Returns NULL on an error. */
struct doc *settings_read(struct arena *arena, const char *path, struct error *err);

/* Lays `overlay` over the settings. Maps are merged key by key, except that one `config` replaces the other whole. */
void settings_overlay(struct arena *arena, struct doc *settings, const struct doc *overlay);

/* Puts a value at a key whose parts are joined by dots. In a list, a part is the `name` of an item. */
void settings_put(struct arena *arena, struct doc *settings, const char *key, struct doc *value, struct error *err);

/* Parses a value as it is typed on the command line: a list or a map in YAML's brackets, or else plain text. */
struct doc *settings_parse_value(struct arena *arena, const char *text, struct where where, struct error *err);

/* Applies KEY=VALUE to the settings. Maps are merged as by settings_overlay. */
void settings_assign(struct arena *arena, struct doc *settings, const char *pair, struct where where,
                     struct error *err);

/* Refuses unknown keys at the top level, in `cluster` and in `workload`. Deeper maps are checked as they are read. */
void settings_check(const struct doc *settings, struct error *err);
