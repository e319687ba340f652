/* Presents what `podsim tune` found, from the answer that is stored with its experiment. */
#pragma once

#include "present/headline.h"
#include "present/report.h"
#include "store/experiment.h"

/* Returns the sentences that say whether the baseline was beaten. The caller frees them. */
char *tune_report_verdict(const struct experiment *experiment);

void tune_report_write(struct report *report, const struct experiment *experiment, const struct metric_choice *chosen);
