/* Descriptions of custom kinds: the bundled ones of kinds/, and those among the cluster's files. */
#pragma once

#include "base/vec.h"
#include "model/read_context.h"

typedef VEC(const struct doc *) kind_descriptions;

bool is_kind_description(const struct doc *object);

/* Checks a description, and appends a copy that lives in `arena`. */
void kind_descriptions_add(kind_descriptions *descriptions, struct arena *arena, const struct doc *description,
                           struct error *err);
void kind_descriptions_add_bundled(kind_descriptions *descriptions, struct arena *arena, struct error *err);

/* Whether a kind of this name, in any API group, is described as one that makes objects. */
bool kind_descriptions_name(const kind_descriptions *descriptions, const char *kind);

/* Returns the first description of the object's API group and kind, or NULL. */
const struct doc *kind_descriptions_find(const kind_descriptions *descriptions, const struct doc *object);
