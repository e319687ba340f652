/* All the metrics of a run: the core ones of results/metric.h, followed by those of each module. */
#pragma once

#include "modules/module.h"

/* The metrics are numbered from 0 up to this. */
enum metric metric_count(void);
const struct metric_info *metric_info(enum metric metric);
/* Returns METRIC_NONE if no metric has that name. */
enum metric metric_named(const char *name);

/* Returns the number of the module's first metric. Its others follow in the order of its table. */
enum metric module_first_metric(const struct module *module);
/* Returns a metric's row in its module's table, or NULL for a core metric. */
const struct module_metric *module_metric_of(enum metric metric);
