/* Numbers the modules' metrics after the core ones, in the order of the list of modules. */
#include "metrics/metric_table.h"

#include "base/check.h"
#include "scenario/modules.h"

static unsigned count_metrics(const struct module *module)
{
    unsigned count = 0;
    while (module->metrics && module->metrics[count].info.name)
        count++;
    return count;
}

enum metric module_first_metric(const struct module *module)
{
    unsigned first = CORE_METRIC_COUNT;
    for (const struct module *const *earlier = all_modules; *earlier != module; earlier++)
        first += count_metrics(*earlier);
    CHECK(first <= METRIC_LIMIT);
    return (enum metric)first;
}

/* The NULL at the end of the list comes after every module. */
enum metric metric_count(void)
{
    return module_first_metric(NULL);
}

const struct module_metric *module_metric_of(enum metric metric)
{
    if (metric < CORE_METRIC_COUNT)
        return NULL;
    unsigned index = metric - CORE_METRIC_COUNT;
    const struct module *const *module = all_modules;
    for (; *module && index >= count_metrics(*module); module++)
        index -= count_metrics(*module);
    CHECK(*module);
    return &(*module)->metrics[index];
}

const struct metric_info *metric_info(enum metric metric)
{
    return metric < CORE_METRIC_COUNT ? &core_metrics[metric] : &module_metric_of(metric)->info;
}

enum metric metric_named(const char *name)
{
    for (enum metric metric = 0, count = metric_count(); metric < count; metric++)
        if (strcmp(metric_info(metric)->name, name) == 0)
            return metric;
    return METRIC_NONE;
}
