/* Reads and matches node selectors and node affinity. Mirrors
 * k8s.io/component-helpers/scheduling/corev1/nodeaffinity/nodeaffinity.go. */
#include "model/node_affinity.h"

#include "base/hash.h"

static struct requirement read_name_requirement(struct read_context *in, const struct doc *doc)
{
    struct requirement requirement = requirement_read(in, doc);
    if (strcmp(requirement.key, "metadata.name") != 0 || requirement.test > MATCH_NOT_IN ||
        requirement.values.count != 1)
        error_at(in->err, doc->where, "it takes the key metadata.name, In or NotIn, and one value",
                 "bad matchFields entry");
    return requirement;
}

static struct node_term read_term(struct read_context *in, const struct doc *doc, int weight)
{
    struct node_term term = {.weight = weight};
    field_strict_map(doc, NAMES("matchExpressions", "matchFields"), in->err);
    READ_LIST(in, struct requirement, term.labels, item, doc_get(doc, "matchExpressions"), requirement_read(in, item));
    READ_LIST(in, struct requirement, term.names, item, doc_get(doc, "matchFields"), read_name_requirement(in, item));
    return term;
}

struct node_terms node_terms_read(struct read_context *in, const struct doc *doc)
{
    struct node_terms terms = {.present = field_strict_map(doc, NAMES("nodeSelectorTerms"), in->err) != NULL};
    READ_LIST(in, struct node_term, terms.terms, item, doc_get(doc, "nodeSelectorTerms"), read_term(in, item, 0));
    return terms;
}

static struct node_term read_preferred_term(struct read_context *in, const struct doc *doc)
{
    return read_term(in, doc_get(doc, "preference"),
                     (int)field_integer(field_required(doc, "weight", in->err), 1, 1, 100, in->err));
}

struct node_affinity node_affinity_read(struct read_context *in, const struct doc *node_selector,
                                        const struct doc *affinity)
{
    static const char *const keys[] = {"requiredDuringSchedulingIgnoredDuringExecution",
                                       "preferredDuringSchedulingIgnoredDuringExecution", NULL};
    field_strict_map(affinity, keys, in->err);
    struct node_affinity result = {.selector = selector_read_map(in, node_selector),
                                   .required = node_terms_read(in, doc_get(affinity, keys[0]))};
    READ_LIST(in, struct node_term, result.preferred, item, doc_get(affinity, keys[1]), read_preferred_term(in, item));
    return result;
}

static bool term_matches(const struct node_term *term, label_set labels, symbol name)
{
    FOR_EACH (requirement, term->labels)
        if (!requirement_holds(requirement, labels_get(labels, requirement->key)))
            return false;
    FOR_EACH (requirement, term->names)
        if (name && !requirement_holds(requirement, name))
            return false;
    return term->labels.count || term->names.count;
}

bool node_terms_match(const struct node_terms *terms, label_set labels, symbol name)
{
    FOR_EACH (term, terms->terms)
        if (term_matches(term, labels, name))
            return true;
    return !terms->present;
}

bool node_affinity_allows(const struct node_affinity *affinity, const struct node_spec *node)
{
    return (!affinity->selector.present || selector_matches(&affinity->selector, node->labels)) &&
           node_terms_match(&affinity->required, node->labels, node->name);
}

int64_t node_affinity_preference(const struct node_affinity *affinity, const struct node_spec *node)
{
    int64_t sum = 0;
    FOR_EACH (term, affinity->preferred)
        sum += term_matches(term, node->labels, node->name) ? term->weight : 0;
    return sum;
}

uint64_t node_affinity_hash(uint64_t seed, const struct node_affinity *affinity)
{
    uint64_t hash = hash_mix(selector_hash(seed, &affinity->selector), affinity->required.present);
    FOR_EACH (term, affinity->required.terms) {
        hash = selector_hash(hash, &(struct selector){true, {term->labels.items, term->labels.count}});
        hash = selector_hash(hash, &(struct selector){true, {term->names.items, term->names.count}});
    }
    return hash;
}
