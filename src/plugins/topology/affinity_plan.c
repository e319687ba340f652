/* Matches affinity terms, and sets up their counters. The counters replace the counting that PreFilter and PreScore do
 * in each cycle, in filtering.go and scoring.go of pkg/scheduler/framework/plugins/interpodaffinity. */
#include "plugins/topology/affinity_plan.h"

bool placed_term_matches(const struct pod_term *term, const struct pod_spec *incoming)
{
    return pod_term_matches(term, incoming, incoming->namespace_labels);
}

bool incoming_term_matches(const struct pod_term *term, const struct pod_spec *other)
{
    return placed_term_matches(term, other) ||
           (term->namespace_selector.present && pod_term_matches(term, other, (label_set){0}));
}

bool incoming_terms_all_match(pod_terms terms, const struct pod_spec *other)
{
    FOR_EACH (term, terms)
        if (!incoming_term_matches(term, other))
            return false;
    return terms.count;
}

bool hinted_terms_all_match(pod_terms terms, const struct pod_spec *other)
{
    FOR_EACH (term, terms)
        if (!pod_term_matches(term, other, (label_set){0}))
            return false;
    return terms.count;
}

static pod_terms terms_in_role(const struct pod_spec *spec, enum term_role role)
{
    return role == TERM_REQUIRED    ? spec->pod_affinity.required
           : role == TERM_FORBIDDEN ? spec->pod_affinity.forbidden
                                    : spec->pod_affinity.preferred;
}

static uint64_t owned_identity(const struct pod_term *term, enum term_role role)
{
    return hash_mix(hash_mix(term->identity, (uint64_t)term->weight), role);
}

owned_terms owned_terms_collect(struct cluster *cluster)
{
    VEC(struct owned_term) found = {0};
    struct map seen = {0};
    FOR_EACH (spec, cluster->catalog->specs)
        for (enum term_role role = 0; role < TERM_ROLES; role++)
            FOR_EACH (term, terms_in_role(*spec, role))
                if (map_number(&seen, owned_identity(term, role)) == found.count)
                    vec_push(&found, (struct owned_term){term, role});
    map_free(&seen);
    owned_terms terms;
    arena_keep(&cluster->arena, &terms, &found);
    return terms;
}

static int count_matching_all(const void *terms, const struct pod_spec *spec)
{
    return incoming_terms_all_match(*(const pod_terms *)terms, spec);
}

static int count_matching(const void *term, const struct pod_spec *spec)
{
    return incoming_term_matches(term, spec);
}

static int count_owning(const void *argument, const struct pod_spec *spec)
{
    const struct owned_term *owned = argument;
    int count = 0;
    FOR_EACH (term, terms_in_role(spec, owned->role))
        count += term->identity == owned->term->identity && term->weight == owned->term->weight;
    return count;
}

typedef VEC(struct weighted_domain_counter) domain_counter_array;

static void add_domain_counter(struct cluster *cluster, domain_counter_array *to, const struct pod_term *term,
                               int64_t weight, struct domain_counter_rule rule)
{
    rule.key = term->topology_key;
    vec_push(to, (struct weighted_domain_counter){topology_counts_counter(cluster->topology_counts, &rule), weight});
}

static void add_matching(struct cluster *cluster, domain_counter_array *to, pod_terms terms)
{
    FOR_EACH (term, terms)
        add_domain_counter(cluster, to, term, term->weight,
                           (struct domain_counter_rule){
                               .identity = term->identity, .count_pod = count_matching, .pod_argument = term});
}

const struct affinity_plan *affinity_plan_create(struct cluster *cluster, owned_terms terms, int64_t hard_weight,
                                                 const struct pod_spec *spec)
{
    const struct pod_affinity *own = &spec->pod_affinity;
    domain_counter_array required = {0}, forbidden = {0}, existing_anti_affinity = {0}, scored = {0};
    struct domain_counter_rule all_required = {.count_pod = count_matching_all, .pod_argument = &own->required};
    FOR_EACH (term, own->required)
        all_required.identity = hash_mix(all_required.identity, term->identity);
    FOR_EACH (term, own->required)
        add_domain_counter(cluster, &required, term, 0, all_required);
    add_matching(cluster, &forbidden, own->forbidden);
    add_matching(cluster, &scored, own->preferred);
    FOR_EACH (owned, terms) {
        int64_t weight = owned->role == TERM_REQUIRED ? hard_weight : owned->term->weight;
        if ((weight || owned->role == TERM_FORBIDDEN) && placed_term_matches(owned->term, spec))
            add_domain_counter(cluster, owned->role == TERM_FORBIDDEN ? &existing_anti_affinity : &scored, owned->term,
                               weight,
                               (struct domain_counter_rule){.identity = owned_identity(owned->term, owned->role),
                                                            .count_pod = count_owning,
                                                            .pod_argument = owned});
    }
    struct affinity_plan *plan = arena_new(&cluster->arena, struct affinity_plan, 1);
    arena_keep(&cluster->arena, &plan->required, &required);
    arena_keep(&cluster->arena, &plan->forbidden, &forbidden);
    arena_keep(&cluster->arena, &plan->existing_anti_affinity, &existing_anti_affinity);
    arena_keep(&cluster->arena, &plan->scored, &scored);
    plan->satisfies_itself = incoming_terms_all_match(own->required, spec);
    return plan;
}
