/* A PodDisruptionBudget. */
#pragma once

#include "model/labels.h"
#include "model/portion.h"

struct budget {
    symbol namespace, name;
    struct selector selector;
    struct portion min_available, max_unavailable;
    bool always_evicts_unhealthy;
    int32_t disruptions_allowed; /* As its status gives it. */
    symbol_list disrupted_pods;
};

struct budget budget_read(struct reading *in, const struct doc *object);

/* One without a rule keeps its status. */
static inline bool budget_has_rule(const struct budget *budget)
{
    return budget->min_available.present || budget->max_unavailable.present;
}
