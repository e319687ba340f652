/* Finds the nodes of time zero that belong to a NodePool, and reads what their NodeClaims say of them. */
#include "modules/karpenter/settings.h"

/* A dump does not say when it was taken, so this takes the latest date in it. */
static int64_t time_of_dump_us(const struct scenario *scenario)
{
    int64_t latest_s = 0;
    FOR_EACH (node, scenario->objects->nodes)
        latest_s = MAX(latest_s, (*node)->created_s);
    FOR_EACH (pod, scenario->objects->pods)
        latest_s = MAX(latest_s, MAX(pod->created_s, pod->start_time_s));
    return latest_s * SECOND_US;
}

/* Whether the node has the labels and the taints that its pool gives a new one. */
static bool follows_template(const struct node_spec *node, const struct node_pool *pool)
{
    bool follows = true;
    FOR_EACH (label, pool->labels)
        follows &= labels_get(node->labels, label->key) == label->value;
    FOR_EACH (wanted, pool->taints) {
        bool has_it = false;
        FOR_EACH (taint, node->taints)
            has_it |= taint->key == wanted->key && taint->value == wanted->value && taint->effect == wanted->effect;
        follows &= has_it;
    }
    return follows;
}

static void read_claim(struct read_context *in, const struct doc *claim, const struct doc *pool_object, int64_t now_us,
                       struct adopted_node *node)
{
    const struct doc *own_hash = annotation_of(claim, ANNOTATION_POOL_HASH),
                     *pool_hash = annotation_of(pool_object, ANNOTATION_POOL_HASH);
    int64_t created_us = read_timestamp_us(in, doc_at(claim, "metadata.creationTimestamp")),
            event_us = read_timestamp_us(in, doc_at(claim, "status.lastPodEventTime"));
    node->terms = claim_terms_read(in, doc_get(claim, "spec"));
    node->created_us = created_us ? MIN(created_us - now_us, 0) : node->created_us;
    node->last_pod_event_us = event_us ? MIN(event_us - now_us, 0) : node->created_us;
    node->is_deleted = doc_at(claim, "metadata.deletionTimestamp");
    node->is_drifted |= doc_text_is(condition_of(claim, "Drifted"), "status", "True") ||
                        node->terms.hash != node->pool->terms.hash ||
                        (own_hash && pool_hash && g_strcmp0(own_hash->text, pool_hash->text) != 0);
}

void adopted_nodes_find(const struct module_loading *loading, struct karpenter_settings *settings)
{
    struct read_context *in = loading->in;
    struct map claims = {0}, pool_objects = {0}, pools = {0};
    FOR_EACH (object, loading->scenario->objects->module_documents) {
        if (doc_text_is(*object, "kind", "NodeClaim"))
            map_put(&claims, (uintptr_t)read_symbol(in, doc_at(*object, "status.nodeName")), *object);
        else if (doc_text_is(*object, "kind", "NodePool"))
            map_put(&pool_objects, (uintptr_t)read_symbol(in, doc_at(*object, "metadata.name")), *object);
    }
    FOR_EACH (pool, settings->pools)
        map_put(&pools, (uintptr_t)(*pool)->name, *pool);
    int64_t now_us = time_of_dump_us(loading->scenario);
    VEC(struct adopted_node) adopted = {0};
    FOR_EACH (item, loading->scenario->nodes) {
        const struct node_spec *spec = *item;
        symbol own = labels_get(spec->labels, settings->node_pool_label),
               name = own ? own : node_spec_pool(in->catalog, spec);
        const struct node_pool *pool = map_get(&pools, (uintptr_t)name);
        const struct doc *claim = map_get(&claims, (uintptr_t)spec->name),
                         *object = map_get(&pool_objects, (uintptr_t)name);
        if (own && !pool)
            warnings_add_once(in->warnings, "karpenter",
                              "Karpenter manages the nodes of the pool %s, but the input lacks that NodePool, so they "
                              "stay as they are; add "
                              "the output of 'kubectl get nodepools,nodeclaims -o json' with --cluster",
                              own);
        if (!pool || (object && !own))
            continue;
        /* A node group's node has no NodePool object. It counts as drifted, so that Karpenter replaces it. */
        int64_t created_us = object && spec->created_s ? spec->created_s * SECOND_US - now_us : 0;
        vec_push(&adopted, (struct adopted_node){spec->name, pool, pool->terms, created_us, created_us,
                                                 !object || !follows_template(spec, pool)});
        if (claim)
            read_claim(in, claim, object, now_us, &vec_last(&adopted));
    }
    arena_keep(&in->catalog->arena, &settings->adopted, &adopted);
    map_free(&claims);
    map_free(&pool_objects);
    map_free(&pools);
}
