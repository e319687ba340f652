/* Rules that choose nodes by their labels and names. */
#pragma once

#include "model/node_spec.h"

struct node_term {
    /* The term's matchExpressions and matchFields. */
    LIST(struct requirement) labels, names;
    int weight; /* Only a preferred term has one. */
};

/* A node matches if it matches any one term. A zeroed struct matches every node. */
struct node_terms {
    bool present;
    LIST(struct node_term) terms;
};

struct node_affinity {
    struct selector selector; /* spec.nodeSelector; null if there is none. */
    struct node_terms required;
    LIST(struct node_term) preferred;
};

/* Reads a map that has nodeSelectorTerms. */
struct node_terms node_terms_read(struct read_context *in, const struct doc *doc);

/* Whether a node with these labels and this name matches. If `name` is NULL, matchFields are ignored, as they are
 * for a volume. */
bool node_terms_match(const struct node_terms *terms, label_set labels, symbol name);

struct node_affinity node_affinity_read(struct read_context *in, const struct doc *node_selector,
                                        const struct doc *affinity);

static inline bool node_affinity_has_requirements(const struct node_affinity *affinity)
{
    return affinity->selector.requirements.count || affinity->required.present;
}

/* Whether the node matches both the nodeSelector and the required terms. */
bool node_affinity_allows(const struct node_affinity *affinity, const struct node_spec *node);

/* The sum of the weights of the preferred terms that match. */
int64_t node_affinity_preference(const struct node_affinity *affinity, const struct node_spec *node);

/* Hashes the parts that node_affinity_allows reads, and so leaves out the preferred terms. */
uint64_t node_affinity_hash(uint64_t seed, const struct node_affinity *affinity);
