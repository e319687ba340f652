/* The steps from a DeschedulerPolicy to a `struct descheduler_settings`. */
#pragma once

#include "config/config_doc.h"
#include "modules/descheduler/settings.h"

/* By enum strategy_kind; NULL-terminated. */
extern const char *const strategy_names[STRATEGY_KINDS + 1];

/* v1alpha1.c: the same policy as v1alpha2 spells it. */
const struct doc *policy_from_v1alpha1(struct read_context *in, const struct doc *policy);

/* arguments.c. `args` may be NULL. */
const struct evictor *evictor_read(struct read_context *in, const struct objects *objects, const struct doc *args);
struct strategy strategy_read(struct read_context *in, enum strategy_kind kind, const struct doc *args,
                              struct where where);
