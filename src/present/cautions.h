/* What a reader must know beside any answer: extenders that failed, and pods that went unserved or were left out. */
#pragma once

#include "present/article.h"
#include "store/experiment.h"

/* Before the findings: the variants that get no verdict. */
void cautions_write_leading(struct article *article, const struct experiment *experiment);
/* After them. `only` is the one variant to speak of, or NULL for all. */
void cautions_write_trailing(struct article *article, const struct experiment *experiment,
                             const struct stored_variant *only);
/* A remark on "≥", if any figure of the experiment has it. */
void cautions_explain_marks(struct article *article, const struct experiment *experiment);
