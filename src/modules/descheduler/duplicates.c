/* RemoveDuplicates evicts the pods by which a node exceeds its even share of one owner's pods. Mirrors the
 * descheduler's pkg/framework/plugins/removeduplicates/removeduplicates.go, Balance and getTargetNodes. */
#include "modules/descheduler/pass.h"

/* Pods are duplicates if they have the same owner, and their ordinary containers have the same images in any order. */
static uint64_t key_of(const struct pod_spec *spec)
{
    size_t ordinary = 0;
    FOR_EACH (container, spec->containers)
        ordinary += !container->is_sidecar;
    uint64_t images = 0;
    /* The init containers' images come first in the list. */
    for (size_t i = spec->images.count - MIN(ordinary, spec->images.count); i < spec->images.count; i++)
        images += hash_address(0, spec->images.items[i]);
    return hash_mix(pod_spec_family(spec), images);
}

/* `family` holds one set of duplicates, in which the pods of each node are next to each other. */
static bool follows_a_duplicate(const instance_array *family, size_t index)
{
    return index && family->items[index]->node == family->items[index - 1]->node;
}

/* Adds the nodes that the spec's tolerations and node affinity allow to the set `targets`, unless there is only one. */
static void add_target_nodes(const struct pass *pass, const struct pod_spec *spec, struct map *targets)
{
    node_array allowed = {0};
    FOR_EACH (node, pass->nodes)
        if (!taints_untolerated(pass->seen[(*node)->id].taints, EFFECTS_DO_NOT_SCHEDULE, spec->tolerations) &&
            node_affinity_allows(&spec->node_affinity, (*node)->spec))
            vec_push(&allowed, *node);
    for (size_t i = 0; allowed.count > 1 && i < allowed.count; i++)
        map_put(targets, (uintptr_t)allowed.items[i], allowed.items[i]);
    vec_free(&allowed);
}

static size_t count_target_nodes(const struct pass *pass, const instance_array *family)
{
    struct map targets = {0}, rules = {0};
    for (size_t i = 0; i < family->count; i++) {
        const struct pod_spec *spec = instance_pod(family->items[i])->spec;
        size_t known = map_count(&rules);
        if (follows_a_duplicate(family, i) &&
            map_number(&rules, tolerations_hash(node_affinity_hash(0, &spec->node_affinity), spec->tolerations)) ==
                known)
            add_target_nodes(pass, spec, &targets);
    }
    size_t count = map_count(&targets);
    map_free(&targets);
    map_free(&rules);
    return count;
}

/* A pod that nodeFit holds back does not count toward the even share either. */
static void drop_unmovable(struct pass *pass, instance_array *family)
{
    size_t kept = 0;
    FOR_EACH (instance, *family)
        if (pass_node_fit_allows(pass, *instance))
            family->items[kept++] = *instance;
    family->count = kept;
}

static void choose_excess(struct pass *pass, instance_array *family, instance_array *chosen)
{
    bool shares_a_node = false;
    for (size_t i = 0; i < family->count; i++)
        shares_a_node |= follows_a_duplicate(family, i);
    if (!shares_a_node)
        return;
    drop_unmovable(pass, family);
    size_t nodes = count_target_nodes(pass, family), before = 0;
    for (size_t i = 0; i < family->count; i++) {
        before = follows_a_duplicate(family, i) ? before + 1 : 0;
        /* This holds if the pods before this one on its node reach the mean per node, rounded up. */
        if (before * nodes >= family->count)
            vec_push(chosen, family->items[i]);
    }
}

void evict_duplicates(struct pass *pass)
{
    VEC(instance_array) families = {0};
    struct map numbers = {0};
    FOR_EACH (node, pass->nodes) {
        instance_array instances = pass_evictable(pass, *node);
        pass_shuffle(pass, &instances);
        FOR_EACH (instance, instances) {
            const struct pod_spec *spec = instance_pod(*instance)->spec;
            if ((!*spec->owner.name && !spec->workload) ||
                symbols_contain(pass->strategy->excluded_owner_kinds, spec->owner.kind))
                continue;
            size_t number = map_number(&numbers, key_of(spec));
            vec_cover(&families, number);
            vec_push(&families.items[number], *instance);
        }
        vec_free(&instances);
    }
    instance_array chosen = {0};
    FOR_EACH (family, families) {
        choose_excess(pass, family, &chosen);
        vec_free(family);
    }
    pass_evict_all(pass, &chosen);
    vec_free(&families);
    map_free(&numbers);
}
