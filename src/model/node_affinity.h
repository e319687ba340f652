/* Rules that choose nodes by their labels and names. */
#pragma once

#include "model/node_spec.h"

struct node_term {
    LIST(struct requirement) labels, names;
    int weight; /* Of a preferred term. */
};

/* Any one term will do. All zero asks for nothing. */
struct node_terms {
    bool present;
    LIST(struct node_term) terms;
};

struct node_affinity {
    struct selector selector; /* spec.nodeSelector; null if there is none. */
    struct node_terms required;
    LIST(struct node_term) preferred;
};

/* From a map with nodeSelectorTerms. */
struct node_terms node_terms_read(struct read_context *in, const struct doc *doc);

/* A NULL name leaves out the terms' matchFields, as for a volume. */
bool node_terms_match(const struct node_terms *terms, label_set labels, symbol name);

struct node_affinity node_affinity_read(struct read_context *in, const struct doc *node_selector,
                                        const struct doc *affinity);

static inline bool node_affinity_has_requirements(const struct node_affinity *affinity)
{
    return affinity->selector.requirements.count || affinity->required.present;
}

bool node_affinity_allows(const struct node_affinity *affinity, const struct node_spec *node);

/* The sum of the weights of the preferred terms that match. */
int64_t node_affinity_preference(const struct node_affinity *affinity, const struct node_spec *node);

/* Covers what node_affinity_allows reads. */
uint64_t node_affinity_hash(uint64_t seed, const struct node_affinity *affinity);
