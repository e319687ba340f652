/* Caveats that go with any answer: extenders that failed, and pods that went unserved or were left out. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"

/* Names the variants that get no verdict because an extender never answered. This goes before the findings. */
void caveats_write_leading(struct report *report, const struct experiment *experiment);

/* Mentions failed extender calls, and pods that were unserved or unplaceable. This goes after the findings. `only`
 * is the one variant to consider, or NULL for all. */
void caveats_write_trailing(struct report *report, const struct experiment *experiment,
                            const struct stored_variant *only);

/* Adds a remark that explains "≥", if any figure of the experiment is a lower bound. */
void caveats_explain_marks(struct report *report, const struct experiment *experiment);
