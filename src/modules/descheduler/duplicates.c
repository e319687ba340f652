/* RemoveDuplicates evicts the pods by which a node exceeds its even share of one owner's pods. Mirrors the
 * descheduler's pkg/framework/plugins/removeduplicates/removeduplicates.go, Balance. See Balance there. */
#include "modules/descheduler/pass.h"

/* Pods are duplicates if they have the same owner and the same images, in any order. */
static uint64_t key_of(const struct pod_spec *spec)
{
    uint64_t images = 0;
    FOR_EACH (image, spec->images)
        images += hash_address(0, *image);
    return hash_mix(pod_spec_family(spec), images);
}

static size_t count_suitable_nodes(const struct pass *pass, const struct pod_spec *spec)
{
    size_t count = 0;
    FOR_EACH (node, pass->nodes)
        count += !(*node)->cordoned &&
                 !taints_untolerated((*node)->taints, EFFECTS_DO_NOT_SCHEDULE, spec->tolerations) &&
                 node_affinity_allows(&spec->node_affinity, (*node)->spec);
    return count;
}

/* `family` holds one set of duplicates, in which the pods of each node are next to each other. */
static void evict_excess(struct pass *pass, const instance_array *family)
{
    size_t nodes = 0, on_this_node = 0;
    for (size_t i = 0; i < family->count; i++) {
        on_this_node = i && family->items[i]->node == family->items[i - 1]->node ? on_this_node + 1 : 1;
        if (on_this_node == 1)
            continue;
        nodes = nodes ? nodes : count_suitable_nodes(pass, instance_pod(family->items[i])->spec);
        /* This holds if the node has more of the pods than the mean per node, rounded up. */
        if ((on_this_node - 1) * MAX(nodes, 1) >= family->count)
            pass_evict(pass, family->items[i]);
    }
}

void evict_duplicates(struct pass *pass)
{
    VEC(instance_array) families = {0};
    struct map numbers = {0};
    FOR_EACH (node, pass->nodes) {
        instance_array instances = pass_evictable(pass, *node);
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
    FOR_EACH (family, families) {
        evict_excess(pass, family);
        vec_free(family);
    }
    vec_free(&families);
    map_free(&numbers);
}
