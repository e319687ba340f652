/* A PodDisruptionBudget. */
#pragma once

#include "model/int_or_percent.h"
#include "model/labels.h"

struct budget {
    symbol namespace, name;
    struct selector selector;
    struct int_or_percent min_available, max_unavailable;
    bool always_evicts_unhealthy;
    int32_t disruptions_allowed; /* As its status gives it. */
    symbol_list disrupted_pods;
};

struct budget budget_read(struct read_context *in, const struct doc *object);

/* One without a rule keeps its status. */
static inline bool budget_has_rule(const struct budget *budget)
{
    return budget->min_available.present || budget->max_unavailable.present;
}
