/* The answers to the capacity questions, from their experiments. */
#pragma once

#include "present/article.h"
#include "store/experiment.h"

void answer_write_fit(struct article *article, const struct experiment *experiment);
void answer_write_size(struct article *article, const struct experiment *experiment);
void answer_write_headroom(struct article *article, const struct experiment *experiment);
void answer_write_survival(struct article *article, const struct experiment *experiment);

/* Their common parts. */

/* The requirements and the losses to survive, in words. The caller frees it. */
char *answer_targets(const struct doc *answer);
/* The probes of the answer's own load or, for headroom, all. Of many, those nearest to the answer. */
void answer_add_trials(struct article *article, const struct doc *answer);
/* The workloads under `key` in each of the losses. */
void answer_add_workloads(struct article *article, const struct doc *losses, const char *key, const char *heading);
/* Where a probe stands among the others: its load, its nodes or, in a mix, its cost. */
double answer_place_of(const struct doc *answer, const struct doc *trial);

/* Whether some workload is still short when the run ends. */
bool loss_is_endless(const struct doc *loss);
