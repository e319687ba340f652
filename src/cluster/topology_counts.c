/* Keeps the domain counters up to date. Whether a counter counts a pod depends only on the pod's spec, so that is
 * worked out once for each spec. */
#include "cluster/topology_counts.h"

#include "base/check.h"

struct link {
    struct domain_counter *counter;
    int count;
};

/* The counters that count the pods of one spec. New counters are added when a pod of the spec next comes or goes. */
struct spec_links {
    VEC(struct link) links;
    size_t domain_counters_seen, placed;
};

/* The present nodes that some rules select, by their domains in one topology. */
struct node_set {
    const struct topology *topology;
    struct domain_counter_rule rule; /* One of those rules. */
    VEC(uint64_t) selected;          /* As bits by id, if the rule selects nodes. */
    VEC(int32_t) nodes_in_domain;
    VEC(struct domain_counter *) min_trackers;
};

struct topology_counts {
    const struct catalog *catalog;
    const node_array *nodes, *order;
    VEC(struct topology *) topologies;
    VEC(struct domain_counter *) counters;
    VEC(struct node_set *) node_sets;
    struct map by_identity, node_sets_by_identity;
    VEC(struct spec_links) by_spec;
    size_t checks;
};

struct topology_counts *topology_counts_create(const struct catalog *catalog, const node_array *nodes,
                                               const node_array *order)
{
    struct topology_counts *topology_counts = g_new0(struct topology_counts, 1);
    topology_counts->order = order;
    topology_counts->catalog = catalog;
    topology_counts->nodes = nodes;
    return topology_counts;
}

static void free_domain_counter(struct domain_counter *counter)
{
    vec_free(&counter->counts);
    vec_free(counter->occupied);
    g_free(counter->occupied);
    vec_free(&counter->domains_with_count);
    g_free(counter);
}

static void free_node_set(void *item)
{
    struct node_set *set = item;
    vec_free(&set->selected);
    vec_free(&set->nodes_in_domain);
    vec_free(&set->min_trackers);
    g_free(set);
}

void topology_counts_destroy(struct topology_counts *topology_counts)
{
    FOR_EACH (topology, topology_counts->topologies) {
        vec_free(&(*topology)->domains);
        vec_free(&(*topology)->by_position);
        vec_free(&(*topology)->places);
        map_free(&(*topology)->values);
        g_free(*topology);
    }
    FOR_EACH (counter, topology_counts->counters)
        free_domain_counter(*counter);
    FOR_EACH (spec, topology_counts->by_spec)
        vec_free(&spec->links);
    vec_free(&topology_counts->topologies);
    vec_free(&topology_counts->counters);
    vec_free(&topology_counts->by_spec);
    vec_free(&topology_counts->node_sets);
    map_free(&topology_counts->by_identity);
    map_free_with(&topology_counts->node_sets_by_identity, free_node_set);
    g_free(topology_counts);
}

static void locate_node(struct topology *topology, const struct node *node)
{
    int32_t domain = topology->grouping == GROUP_BY_NODE ? (int32_t)node->id : 0;
    if (topology->grouping == GROUP_BY_LABEL) {
        symbol value = labels_get(node->spec->labels, topology->key);
        domain = value ? (int32_t)map_number(&topology->values, (uintptr_t)value) : NO_DOMAIN;
    }
    vec_cover(&topology->domains, node->id);
    topology->domains.items[node->id] = domain;
}

static void put_in_order(const struct topology_counts *topology_counts, struct topology *topology)
{
    topology->ordering++;
    vec_free(&topology->places);
    topology->by_position.count = topology->nodes_without = 0;
    topology->has_shared_domains = false;
    FOR_EACH (node, *topology_counts->order) {
        vec_push(&topology->by_position, topology_domain(topology, *node));
        int32_t domain = vec_last(&topology->by_position);
        topology->nodes_without += domain == NO_DOMAIN;
        if (domain == NO_DOMAIN)
            continue;
        vec_cover(&topology->places, domain);
        topology->has_shared_domains |= topology->places.items[domain] > 0;
        topology->places.items[domain] = (uint32_t)topology->by_position.count;
    }
    while (topology->by_position.count % WORD_BITS)
        vec_push(&topology->by_position, NO_DOMAIN);
}

void topology_counts_note_order(struct topology_counts *topology_counts)
{
    FOR_EACH (topology, topology_counts->topologies)
        put_in_order(topology_counts, *topology);
}

const struct topology *topology_counts_topology(struct topology_counts *topology_counts, enum grouping grouping,
                                                symbol key)
{
    FOR_EACH (known, topology_counts->topologies)
        if ((*known)->grouping == grouping && (*known)->key == key)
            return *known;
    struct topology *topology = g_new0(struct topology, 1);
    topology->grouping = grouping;
    topology->key = key;
    map_number(&topology->values, (uintptr_t)topology_counts->catalog->known.empty);
    FOR_EACH (node, *topology_counts->nodes)
        locate_node(topology, *node);
    put_in_order(topology_counts, topology);
    vec_push(&topology_counts->topologies, topology);
    return topology;
}

/* The domain in which the node's pods are counted, or NO_DOMAIN if they are not. */
static int32_t counted_domain(const struct node_set *set, const struct node *node)
{
    if (set->rule.selects_node &&
        (node->id / WORD_BITS >= set->selected.count || !bits_has(set->selected.items, node->id)))
        return NO_DOMAIN;
    int32_t domain = topology_domain(set->topology, node);
    return domain == NO_DOMAIN && set->rule.unlabelled_as_empty ? EMPTY_VALUE_DOMAIN : domain;
}

bool domain_counter_selects_node(const struct domain_counter *counter, const struct node *node)
{
    return counted_domain(counter->nodes, node) != NO_DOMAIN;
}

static int32_t min_count_from(const struct domain_counter *counter, size_t count)
{
    for (; count < counter->domains_with_count.count; count++)
        if (counter->domains_with_count.items[count])
            return (int32_t)count;
    return INT32_MAX;
}

static void count_domain(struct domain_counter *counter, int32_t count, int sign)
{
    vec_cover(&counter->domains_with_count, count);
    counter->domains_with_count.items[count] += sign;
    counter->live_domains += sign;
    counter->min_count = min_count_from(counter, (size_t)MIN(counter->min_count, count));
}

int32_t domain_counter_min_elsewhere(const struct domain_counter *counter, int32_t domain)
{
    bool live = (size_t)domain < counter->nodes->nodes_in_domain.count && counter->nodes->nodes_in_domain.items[domain];
    bool alone_at_least = live && domain_counter_count(counter, domain) == counter->min_count &&
                          counter->domains_with_count.items[counter->min_count] == 1;
    return alone_at_least ? min_count_from(counter, (size_t)counter->min_count + 1) : counter->min_count;
}

static void note_occupancy(struct domain_counter *counter, size_t domain)
{
    size_t place = domain < counter->topology->places.count ? counter->topology->places.items[domain] : 0;
    if (place && (place - 1) / WORD_BITS < counter->occupied->count)
        bits_assign(&counter->occupied->items[(place - 1) / WORD_BITS].nodes, (place - 1) % WORD_BITS,
                    counter->counts.items[domain] > 0);
}

static void add_to_domain_counter(struct domain_counter *counter, const struct node *node,
                                  const struct placed_pod *placed, int count)
{
    int32_t domain = counted_domain(counter->nodes, node);
    if (domain == NO_DOMAIN || !count || (placed->terminating && counter->rule.skips_terminating))
        return;
    vec_cover(&counter->counts, domain);
    int32_t before = counter->counts.items[domain];
    counter->counts.items[domain] += count;
    counter->total += count;
    note_occupancy(counter, (size_t)domain);
    if (counter->rule.tracks_min) {
        count_domain(counter, before + count, 1);
        count_domain(counter, before, -1);
    }
}

static void count_node_in_set(struct node_set *set, const struct node *node, int sign)
{
    if (sign > 0 && set->rule.selects_node) {
        vec_cover(&set->selected, node->id / WORD_BITS);
        bits_assign(set->selected.items, node->id, set->rule.selects_node(set->rule.node_argument, node));
    }
    int32_t domain = counted_domain(set, node);
    if (domain == NO_DOMAIN)
        return;
    vec_cover(&set->nodes_in_domain, domain);
    set->nodes_in_domain.items[domain] += sign;
    if (set->nodes_in_domain.items[domain] == (sign > 0))
        FOR_EACH (counter, set->min_trackers)
            count_domain(*counter, 0, sign);
}

static struct node_set *select_afresh(struct topology_counts *topology_counts, const struct domain_counter_rule *rule)
{
    struct node_set *set = g_new(struct node_set, 1);
    *set = (struct node_set){topology_counts_topology(topology_counts, rule->grouping, rule->key), *rule};
    FOR_EACH (node, *topology_counts->nodes)
        if ((*node)->present)
            count_node_in_set(set, *node, 1);
    return set;
}

static struct domain_counter *count_afresh(const struct topology_counts *topology_counts,
                                           const struct domain_counter_rule *rule, struct node_set *set, bool has_pods)
{
    struct domain_counter *counter = g_new(struct domain_counter, 1);
    *counter = (struct domain_counter){.topology = set->topology,
                                       .occupied = g_new0(occupied_blocks, 1),
                                       .rule = *rule,
                                       .nodes = set,
                                       .min_count = INT32_MAX};
    if (rule->tracks_min) {
        vec_push(&set->min_trackers, counter);
        FOR_EACH (nodes, set->nodes_in_domain)
            if (*nodes)
                count_domain(counter, 0, 1);
    }
    for (size_t i = 0; has_pods && i < topology_counts->nodes->count; i++) {
        const struct node *node = topology_counts->nodes->items[i];
        FOR_EACH (placed, node->pods)
            add_to_domain_counter(counter, node, placed, rule->count_pod(rule->pod_argument, placed->spec));
    }
    return counter;
}

static bool counts_a_placed_pod(const struct topology_counts *topology_counts, const struct domain_counter_rule *rule)
{
    for (size_t index = 0; index < topology_counts->by_spec.count; index++)
        if (topology_counts->by_spec.items[index].placed &&
            rule->count_pod(rule->pod_argument, topology_counts->catalog->specs.items[index]))
            return true;
    return false;
}

const struct domain_counter *topology_counts_counter(struct topology_counts *topology_counts,
                                                     const struct domain_counter_rule *rule)
{
    uint64_t set_identity = hash_address(
        hash_mix(rule->node_identity, (uint64_t)rule->grouping << 1 | rule->unlabelled_as_empty), rule->key);
    uint64_t identity = hash_mix(hash_mix(hash_mix(rule->identity, (uintptr_t)rule->count_pod), set_identity),
                                 (uint64_t)rule->skips_terminating << 1 | rule->tracks_min);
    struct domain_counter *counter = map_get(&topology_counts->by_identity, identity);
    if (!counter) {
        struct node_set *set = map_get(&topology_counts->node_sets_by_identity, set_identity);
        if (!set) {
            vec_push(&topology_counts->node_sets, set = select_afresh(topology_counts, rule));
            map_put(&topology_counts->node_sets_by_identity, set_identity, set);
        }
        counter = count_afresh(topology_counts, rule, set, counts_a_placed_pod(topology_counts, rule));
        vec_push(&topology_counts->counters, counter);
        map_put(&topology_counts->by_identity, identity, counter);
    }
    return counter;
}

void topology_counts_count_pod(struct topology_counts *topology_counts, const struct node *node,
                               const struct placed_pod *placed, int sign)
{
    vec_cover(&topology_counts->by_spec, placed->spec->index);
    struct spec_links *spec = &topology_counts->by_spec.items[placed->spec->index];
    spec->placed += (size_t)sign;
    for (; spec->domain_counters_seen < topology_counts->counters.count; spec->domain_counters_seen++) {
        struct domain_counter *counter = topology_counts->counters.items[spec->domain_counters_seen];
        int count = counter->rule.count_pod(counter->rule.pod_argument, placed->spec);
        if (count)
            vec_push(&spec->links, (struct link){counter, count});
    }
    FOR_EACH (link, spec->links)
        add_to_domain_counter(link->counter, node, placed, sign * link->count);
}

void topology_counts_count_node(struct topology_counts *topology_counts, const struct node *node, int sign)
{
    if (sign < 0) {
        FOR_EACH (placed, node->pods)
            topology_counts_count_pod(topology_counts, node, placed, -1);
    }
    FOR_EACH (topology, topology_counts->topologies)
        if (sign > 0)
            locate_node(*topology, node);
    FOR_EACH (set, topology_counts->node_sets)
        count_node_in_set(*set, node, sign);
    if (sign > 0) {
        FOR_EACH (placed, node->pods)
            topology_counts_count_pod(topology_counts, node, placed, 1);
    }
}

void topology_counts_check(struct topology_counts *topology_counts)
{
    /* A wrong count stays wrong, so it is enough to check a few counters each time, in rotation. */
    enum { AT_ONCE = 16 };
    for (size_t i = 0; i < MIN(topology_counts->counters.count, (size_t)AT_ONCE); i++) {
        const struct domain_counter *kept =
            topology_counts->counters.items[topology_counts->checks++ % topology_counts->counters.count];
        struct node_set *set = select_afresh(topology_counts, &kept->rule);
        struct domain_counter *fresh = count_afresh(topology_counts, &kept->rule, set, true);
        CHECK(fresh->total == kept->total && fresh->live_domains == kept->live_domains &&
              fresh->min_count == kept->min_count);
        for (size_t domain = 0; domain < kept->counts.count; domain++)
            CHECK(domain_counter_count(fresh, (int32_t)domain) == kept->counts.items[domain]);
        free_domain_counter(fresh);
        free_node_set(set);
    }
}
