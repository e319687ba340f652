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

struct topology_counts {
    const struct catalog *catalog;
    const node_array *nodes, *order;
    VEC(struct topology *) topologies;
    VEC(struct domain_counter *) counters;
    struct map by_identity;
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
    vec_free(&counter->selected);
    vec_free(&counter->nodes_in_domain);
    vec_free(&counter->domains_with_count);
    g_free(counter);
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
    map_free(&topology_counts->by_identity);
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
static int32_t counted_domain(const struct domain_counter *counter, const struct node *node)
{
    if (counter->rule.selects_node &&
        (node->id / WORD_BITS >= counter->selected.count || !bits_has(counter->selected.items, node->id)))
        return NO_DOMAIN;
    int32_t domain = domain_counter_domain(counter, node);
    return domain == NO_DOMAIN && counter->rule.unlabelled_as_empty ? EMPTY_VALUE_DOMAIN : domain;
}

bool domain_counter_selects_node(const struct domain_counter *counter, const struct node *node)
{
    return counted_domain(counter, node) != NO_DOMAIN;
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
    bool live = (size_t)domain < counter->nodes_in_domain.count && counter->nodes_in_domain.items[domain];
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
    int32_t domain = counted_domain(counter, node);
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

static void count_node_in_domain(struct domain_counter *counter, const struct node *node, int sign)
{
    if (sign > 0 && counter->rule.selects_node) {
        vec_cover(&counter->selected, node->id / WORD_BITS);
        bits_assign(counter->selected.items, node->id, counter->rule.selects_node(counter->rule.node_argument, node));
    }
    int32_t domain = counted_domain(counter, node);
    if (domain == NO_DOMAIN || !counter->rule.tracks_min)
        return;
    vec_cover(&counter->nodes_in_domain, domain);
    counter->nodes_in_domain.items[domain] += sign;
    if (counter->nodes_in_domain.items[domain] == (sign > 0))
        count_domain(counter, 0, sign);
}

static struct domain_counter *count_afresh(const struct topology_counts *topology_counts,
                                           const struct domain_counter_rule *rule, const struct topology *topology,
                                           bool has_pods)
{
    struct domain_counter *counter = g_new(struct domain_counter, 1);
    *counter = (struct domain_counter){
        .topology = topology, .occupied = g_new0(occupied_blocks, 1), .rule = *rule, .min_count = INT32_MAX};
    if (has_pods || rule->selects_node || rule->tracks_min) {
        FOR_EACH (node, *topology_counts->nodes) {
            if ((*node)->present)
                count_node_in_domain(counter, *node, 1);
            for (size_t i = 0; has_pods && i < (*node)->pods.count; i++) {
                const struct placed_pod *placed = &(*node)->pods.items[i];
                add_to_domain_counter(counter, *node, placed, rule->count_pod(rule->pod_argument, placed->spec));
            }
        }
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
    uint64_t flags = (uint64_t)(rule->grouping << 3 | (unsigned)rule->skips_terminating << 2 |
                                (unsigned)rule->unlabelled_as_empty << 1 | rule->tracks_min);
    uint64_t identity = hash_address(hash_mix(hash_mix(rule->identity, (uintptr_t)rule->count_pod), flags), rule->key);
    struct domain_counter *counter = map_get(&topology_counts->by_identity, identity);
    if (!counter) {
        counter =
            count_afresh(topology_counts, rule, topology_counts_topology(topology_counts, rule->grouping, rule->key),
                         counts_a_placed_pod(topology_counts, rule));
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
    FOR_EACH (counter, topology_counts->counters)
        count_node_in_domain(*counter, node, sign);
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
        struct domain_counter *fresh = count_afresh(topology_counts, &kept->rule, kept->topology, true);
        CHECK(fresh->total == kept->total && fresh->live_domains == kept->live_domains &&
              fresh->min_count == kept->min_count);
        for (size_t domain = 0; domain < kept->counts.count; domain++)
            CHECK(domain_counter_count(fresh, (int32_t)domain) == kept->counts.items[domain]);
        free_domain_counter(fresh);
    }
}
