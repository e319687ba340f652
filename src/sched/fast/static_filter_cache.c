/* Caches the results of the static filters, which depend only on the node itself and on a few fields of the pod's spec.
 * Specs that agree in those share an entry. It is filled block by block as it is needed, and is cleared when any node
 * is added, removed or edited. */
#include "sched/fast/caches.h"

static struct static_filter_entry *entry_for(struct pipeline *pipeline)
{
    const struct pod_spec *spec = pipeline->cycle.pod->spec;
    const struct cluster *cluster = pipeline->cycle.cluster;
    vec_cover(&pipeline->fast.static_identities, spec->index);
    uint64_t *identity = &pipeline->fast.static_identities.items[spec->index];
    if (!*identity)
        *identity = node_affinity_hash(tolerations_hash(hash_text(0, spec->node_name), spec->tolerations),
                                       &spec->node_affinity);
    struct static_filter_entry **slot = &pipeline->fast.static_filter_cache[*identity % STATIC_FILTER_CACHE_SIZE];
    if (!*slot)
        *slot = g_new0(struct static_filter_entry, 1);
    struct static_filter_entry *entry = *slot;
    if (entry->identity != *identity || entry->node_version != cluster->node_version ||
        entry->active_filters != pipeline->fast.active_static_filters) {
        size_t words = cluster->columns.blocks * (pipeline->fast.static_filters + 2);
        entry->identity = *identity;
        entry->active_filters = pipeline->fast.active_static_filters;
        entry->node_version = cluster->node_version;
        vec_cover(&entry->words, words);
        memset(entry->words.items, 0, words * sizeof *entry->words.items);
    }
    vec_assume_items(&entry->words);
    return entry;
}

G_GNUC_NO_INLINE static void fill_block(struct pipeline *pipeline, size_t block, uint64_t *words)
{
    const node_array *order = &pipeline->cycle.cluster->order;
    for (size_t position = block * WORD_BITS; position < MIN(order->count, (block + 1) * WORD_BITS); position++) {
        struct node_view view = {.node = order->items[position], .requested = &order->items[position]->requested};
        size_t word = 0;
        for (size_t i = 0; i < pipeline->fast.active_static_filters && !word; i++) {
            const struct instance *filter = pipeline->filters.items[i];
            if (filter->plugin->filter(filter->state, &pipeline->cycle, &view).code != STATUS_SUCCESS)
                word = 1 + i;
        }
        words[word] |= bit(position);
    }
}

const uint64_t *static_filter_cache_block(struct pipeline *pipeline, size_t block)
{
    if (!pipeline->fast.static_words)
        pipeline->fast.static_words = entry_for(pipeline)->words.items;
    uint64_t *words = pipeline->fast.static_words + block * (pipeline->fast.static_filters + 2);
    if (!words[0]) {
        words[0] = true;
        fill_block(pipeline, block, words + 1);
    }
    return words + 1;
}

bool static_filter_cache_rejects(const struct pipeline *pipeline, const struct pod *pod, const struct node *node)
{
    const struct fast_state *fast = &pipeline->fast;
    uint64_t identity =
        pod->spec->index < fast->static_identities.count ? fast->static_identities.items[pod->spec->index] : 0;
    const struct static_filter_entry *entry = fast->static_filter_cache[identity % STATIC_FILTER_CACHE_SIZE];
    if (!entry || entry->identity != identity || entry->node_version != pipeline->cycle.cluster->node_version)
        return false;
    const uint64_t *words = entry->words.items + node->position / WORD_BITS * (pipeline->fast.static_filters + 2);
    return words[0] && !(words[1] & bit(node->position));
}
