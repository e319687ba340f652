/* Prepares the objects of dynamic resource allocation for `podsim convert`. */
#pragma once

#include "model/objects.h"
#include "writers/aliases.h"

/* Returns the object as redact_object may write it. With aliases, no selector, attribute or counter keeps its text,
 * and the result is NULL for an object that a later one has replaced. */
const struct doc *device_doc_prepare(struct arena *arena, const struct device_objects *objects, struct aliases *aliases,
                                     const struct doc *object);
