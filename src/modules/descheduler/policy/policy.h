/* What the files that read a DeschedulerPolicy share. */
#pragma once

#include "config/config_doc.h"
#include "modules/descheduler/settings.h"

/* The plugins' names, by enum strategy_kind, with a NULL at the end. */
extern const char *const strategy_names[STRATEGY_KINDS + 1];

/* v1alpha1.c: returns the same policy as v1alpha2 would spell it. */
const struct doc *policy_from_v1alpha1(struct read_context *in, const struct doc *policy);

/* arguments.c: these read a plugin's `args`, which may be NULL. */
const struct evictor *evictor_read(struct read_context *in, const struct objects *objects, const struct doc *args);
struct strategy strategy_read(struct read_context *in, enum strategy_kind kind, const struct doc *args,
                              struct where where);
