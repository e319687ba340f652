#pragma once

#include "present/article.h"
#include "present/headline.h"

/* The article that suits the experiment: a run's summary, a comparison, or a search's answer. */
void findings_write(struct article *article, const struct experiment *experiment, const struct metric_choice *chosen);

void findings_print(const struct experiment *experiment, const struct metric_choice *chosen, FILE *out);

/* A search's answer, as JSON. */
void findings_print_answer(const struct experiment *experiment, FILE *out);
