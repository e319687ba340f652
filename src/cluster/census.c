#include "cluster/census.h"

#include "base/check.h"

struct link {
    struct tally *tally;
    int count;
};

/* The tallies that count a spec's pods. It catches up with new tallies only while the spec has pods placed. */
struct spec_links {
    VEC(struct link) links;
    size_t tallies_seen, placed;
};

struct census {
    const struct catalog *catalog;
    const node_array *nodes, *order;
    VEC(struct topology *) topologies;
    VEC(struct tally *) tallies;
    struct map by_identity;
    VEC(struct spec_links) by_spec;
    size_t checks;
};

struct census *census_create(const struct catalog *catalog, const node_array *nodes, const node_array *order)
{
    struct census *census = g_new0(struct census, 1);
    census->order = order;
    census->catalog = catalog;
    census->nodes = nodes;
    return census;
}

static void free_tally(struct tally *tally)
{
    vec_free(&tally->counts);
    vec_free(tally->occupied);
    g_free(tally->occupied);
    vec_free(&tally->taken);
    vec_free(&tally->nodes_in_domain);
    vec_free(&tally->domains_with_count);
    g_free(tally);
}

void census_destroy(struct census *census)
{
    FOR_EACH (topology, census->topologies) {
        vec_free(&(*topology)->domains);
        vec_free(&(*topology)->by_position);
        vec_free(&(*topology)->places);
        map_free(&(*topology)->values);
        g_free(*topology);
    }
    FOR_EACH (tally, census->tallies)
        free_tally(*tally);
    FOR_EACH (spec, census->by_spec)
        vec_free(&spec->links);
    vec_free(&census->topologies);
    vec_free(&census->tallies);
    vec_free(&census->by_spec);
    map_free(&census->by_identity);
    g_free(census);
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

static void put_in_order(const struct census *census, struct topology *topology)
{
    topology->ordering++;
    vec_free(&topology->places);
    topology->by_position.count = topology->nodes_without = 0;
    topology->has_shared_domains = false;
    FOR_EACH (node, *census->order) {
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

void census_note_order(struct census *census)
{
    FOR_EACH (topology, census->topologies)
        put_in_order(census, *topology);
}

const struct topology *census_topology(struct census *census, enum grouping grouping, symbol key)
{
    FOR_EACH (known, census->topologies)
        if ((*known)->grouping == grouping && (*known)->key == key)
            return *known;
    struct topology *topology = g_new0(struct topology, 1);
    topology->grouping = grouping;
    topology->key = key;
    map_number(&topology->values, (uintptr_t)census->catalog->known.empty);
    FOR_EACH (node, *census->nodes)
        locate_node(topology, *node);
    put_in_order(census, topology);
    vec_push(&census->topologies, topology);
    return topology;
}

/* The domain in which the node's pods count, if they do. */
static int32_t counted_domain(const struct tally *tally, const struct node *node)
{
    if (tally->rule.takes_node &&
        (node->id / WORD_BITS >= tally->taken.count || !bits_has(tally->taken.items, node->id)))
        return NO_DOMAIN;
    int32_t domain = tally_domain(tally, node);
    return domain == NO_DOMAIN && tally->rule.unlabelled_as_empty ? EMPTY_VALUE_DOMAIN : domain;
}

bool tally_takes_node(const struct tally *tally, const struct node *node)
{
    return counted_domain(tally, node) != NO_DOMAIN;
}

static int32_t least_from(const struct tally *tally, size_t count)
{
    for (; count < tally->domains_with_count.count; count++)
        if (tally->domains_with_count.items[count])
            return (int32_t)count;
    return INT32_MAX;
}

static void count_domain(struct tally *tally, int32_t count, int sign)
{
    vec_cover(&tally->domains_with_count, count);
    tally->domains_with_count.items[count] += sign;
    tally->live_domains += sign;
    tally->least = least_from(tally, (size_t)MIN(tally->least, count));
}

int32_t tally_least_elsewhere(const struct tally *tally, int32_t domain)
{
    bool live = (size_t)domain < tally->nodes_in_domain.count && tally->nodes_in_domain.items[domain];
    bool alone_at_least =
        live && tally_count(tally, domain) == tally->least && tally->domains_with_count.items[tally->least] == 1;
    return alone_at_least ? least_from(tally, (size_t)tally->least + 1) : tally->least;
}

static void note_occupancy(struct tally *tally, size_t domain)
{
    size_t place = domain < tally->topology->places.count ? tally->topology->places.items[domain] : 0;
    if (place && (place - 1) / WORD_BITS < tally->occupied->count)
        bits_assign(&tally->occupied->items[(place - 1) / WORD_BITS].nodes, (place - 1) % WORD_BITS,
                    tally->counts.items[domain] > 0);
}

static void add_to_tally(struct tally *tally, const struct node *node, const struct resident *resident, int count)
{
    int32_t domain = counted_domain(tally, node);
    if (domain == NO_DOMAIN || !count || (resident->terminating && tally->rule.skips_terminating))
        return;
    vec_cover(&tally->counts, domain);
    int32_t before = tally->counts.items[domain];
    tally->counts.items[domain] += count;
    tally->total += count;
    note_occupancy(tally, (size_t)domain);
    if (tally->rule.tracks_least) {
        count_domain(tally, before + count, 1);
        count_domain(tally, before, -1);
    }
}

static void enrol_node(struct tally *tally, const struct node *node, int sign)
{
    if (sign > 0 && tally->rule.takes_node) {
        vec_cover(&tally->taken, node->id / WORD_BITS);
        bits_assign(tally->taken.items, node->id, tally->rule.takes_node(tally->rule.node_argument, node));
    }
    int32_t domain = counted_domain(tally, node);
    if (domain == NO_DOMAIN || !tally->rule.tracks_least)
        return;
    vec_cover(&tally->nodes_in_domain, domain);
    tally->nodes_in_domain.items[domain] += sign;
    if (tally->nodes_in_domain.items[domain] == (sign > 0))
        count_domain(tally, 0, sign);
}

static struct tally *count_afresh(const struct census *census, const struct tally_rule *rule,
                                  const struct topology *topology, bool has_pods)
{
    struct tally *tally = g_new(struct tally, 1);
    *tally =
        (struct tally){.topology = topology, .occupied = g_new0(occupied_blocks, 1), .rule = *rule, .least = INT32_MAX};
    if (has_pods || rule->takes_node || rule->tracks_least) {
        FOR_EACH (node, *census->nodes) {
            if ((*node)->present)
                enrol_node(tally, *node, 1);
            for (size_t i = 0; has_pods && i < (*node)->residents.count; i++) {
                const struct resident *resident = &(*node)->residents.items[i];
                add_to_tally(tally, *node, resident, rule->count_pod(rule->pod_argument, resident->spec));
            }
        }
    }
    return tally;
}

static bool counts_a_placed_pod(const struct census *census, const struct tally_rule *rule)
{
    for (size_t index = 0; index < census->by_spec.count; index++)
        if (census->by_spec.items[index].placed &&
            rule->count_pod(rule->pod_argument, census->catalog->specs.items[index]))
            return true;
    return false;
}

const struct tally *census_tally(struct census *census, const struct tally_rule *rule)
{
    uint64_t flags = (uint64_t)(rule->grouping << 3 | (unsigned)rule->skips_terminating << 2 |
                                (unsigned)rule->unlabelled_as_empty << 1 | rule->tracks_least);
    uint64_t identity = hash_address(hash_mix(hash_mix(rule->identity, (uintptr_t)rule->count_pod), flags), rule->key);
    struct tally *tally = map_get(&census->by_identity, identity);
    if (!tally) {
        tally = count_afresh(census, rule, census_topology(census, rule->grouping, rule->key),
                             counts_a_placed_pod(census, rule));
        vec_push(&census->tallies, tally);
        map_put(&census->by_identity, identity, tally);
    }
    return tally;
}

void census_count_pod(struct census *census, const struct node *node, const struct resident *resident, int sign)
{
    vec_cover(&census->by_spec, resident->spec->index);
    struct spec_links *spec = &census->by_spec.items[resident->spec->index];
    spec->placed += (size_t)sign;
    for (; spec->tallies_seen < census->tallies.count; spec->tallies_seen++) {
        struct tally *tally = census->tallies.items[spec->tallies_seen];
        int count = tally->rule.count_pod(tally->rule.pod_argument, resident->spec);
        if (count)
            vec_push(&spec->links, (struct link){tally, count});
    }
    FOR_EACH (link, spec->links)
        add_to_tally(link->tally, node, resident, sign * link->count);
}

void census_count_node(struct census *census, const struct node *node, int sign)
{
    if (sign < 0) {
        FOR_EACH (resident, node->residents)
            census_count_pod(census, node, resident, -1);
    }
    FOR_EACH (topology, census->topologies)
        if (sign > 0)
            locate_node(*topology, node);
    FOR_EACH (tally, census->tallies)
        enrol_node(*tally, node, sign);
    if (sign > 0) {
        FOR_EACH (resident, node->residents)
            census_count_pod(census, node, resident, 1);
    }
}

void census_check(struct census *census)
{
    /* A wrong count stays wrong, so many tallies can take turns. */
    enum { AT_ONCE = 16 };
    for (size_t i = 0; i < MIN(census->tallies.count, (size_t)AT_ONCE); i++) {
        const struct tally *kept = census->tallies.items[census->checks++ % census->tallies.count];
        struct tally *fresh = count_afresh(census, &kept->rule, kept->topology, true);
        CHECK(fresh->total == kept->total && fresh->live_domains == kept->live_domains && fresh->least == kept->least);
        for (size_t domain = 0; domain < kept->counts.count; domain++)
            CHECK(tally_count(fresh, (int32_t)domain) == kept->counts.items[domain]);
        free_tally(fresh);
    }
}
