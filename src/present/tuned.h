/* What `tune` found, from its experiment's answer. */
#pragma once

#include "present/article.h"
#include "present/headline.h"
#include "store/experiment.h"

/* The caller frees the sentences. */
char *tuned_verdict(const struct experiment *experiment);

void tuned_write(struct article *article, const struct experiment *experiment, const struct metric_choice *chosen);
