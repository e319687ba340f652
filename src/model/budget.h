/* A PodDisruptionBudget. */
#pragma once

#include "model/int_or_percent.h"
#include "model/labels.h"

struct budget {
    symbol namespace, name;
    struct selector selector;
    struct int_or_percent min_available, max_unavailable;
    bool always_evicts_unhealthy;
    int32_t disruptions_allowed; /* The value in the object's status. */
    symbol_list disrupted_pods;
    /* Why its status shows that the disruption controller cannot work it out, or NULL. It then allows nothing. */
    const char *failure;
};

struct budget budget_read(struct read_context *in, const struct doc *object);

/* A budget with neither minAvailable nor maxUnavailable cannot be recomputed, so it keeps the status that it was
 * read with. */
static inline bool budget_has_rule(const struct budget *budget)
{
    return budget->min_available.present || budget->max_unavailable.present;
}
