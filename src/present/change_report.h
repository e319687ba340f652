/* The part of a run's report that says what a what-if changed. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"

/* Adds nothing unless the experiment's answer has a change. */
void change_report_write(struct report *report, const struct experiment *experiment);
