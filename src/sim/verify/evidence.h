/* What a recording's bindings say about the weights of the default profile. Each plugin's scores are worked out once,
 * after which any weights can be held against the bindings without a scheduler. */
#pragma once

#include "sim/verify/sampling.h"

enum { SCORER_LIMIT = 14 };

/* By the plugins' places among the profile's score hooks. */
struct weights {
    int32_t of[SCORER_LIMIT];
};

struct evidence {
    size_t scorer_count;
    const char *scorers[SCORER_LIMIT];
    uint64_t telling; /* A bit for each plugin that ever scored a chosen node and another differently. */
    bool is_by_rank;  /* The scheduler sampled, and the order of the nodes is unknown. */
    uint64_t hash;    /* Equal for two that say the same. */
    VEC(struct choice) choices;
    VEC(struct contest) contests;
    VEC(struct rival) rivals;
    VEC(struct trailing_rivals) trailing;
};

/* The default profile must have at most SCORER_LIMIT score plugins. The events are taken in their recorded order,
 * because reordering them would favour the scenario's own weights. */
void evidence_gather(struct evidence *evidence, const struct scenario *scenario);
void evidence_free(struct evidence *evidence);

/* Returns the logarithm of the chance of all the bindings under these weights. If `each` is not NULL, it gets that of
 * each choice. Any evidence from one recording has the same choices in the same order. */
double evidence_weigh(const struct evidence *evidence, const struct weights *weights, double *each);

/* Whether the first explanation of the choices beats the second by more than luck and noise could make it. */
bool is_clearly_better(const double *first, const double *second, size_t count);
