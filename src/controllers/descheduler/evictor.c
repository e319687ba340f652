#include "controllers/descheduler/pass.h"

static int64_t count_at(const struct map *counts, uint64_t key)
{
    return (int64_t)GPOINTER_TO_SIZE(map_get(counts, key));
}

static void count_up(struct map *counts, uint64_t key)
{
    map_put(counts, key, GSIZE_TO_POINTER((size_t)count_at(counts, key) + 1));
}

/* A pod that was found running has only its start, relative to the others'. */
int64_t life_age_us(const struct world *world, const struct life *life)
{
    return world->now_us -
           MIN(life->arrived_us, life_pod(life)->start_s < 0 ? life_pod(life)->start_s * SECOND_US : TIME_NEVER);
}

static int64_t replicas_of(struct pass *pass, const struct pod_spec *spec)
{
    for (size_t i = 0, were_counted = map_count(&pass->replicas); !were_counted && i < pass->world->lives.count; i++)
        if (pass->world->lives.items[i]->vitals & VITAL_EXISTS)
            count_up(&pass->replicas, pod_spec_family(life_pod(pass->world->lives.items[i])->spec));
    return count_at(&pass->replicas, pod_spec_family(spec));
}

static bool has_claim(const struct pod_spec *spec)
{
    FOR_EACH (volume, spec->volumes)
        if (volume->claim_name || volume->claim_outlives_pod)
            return true;
    return false;
}

/* A trace's pod that is submitted again counts as having an owner. */
static bool is_protected(struct pass *pass, const struct life *life)
{
    const struct evictor *evictor = pass->strategy->evictor;
    const struct pod_spec *spec = life_pod(life)->spec;
    bool has_owner =
        spec->owner.type != OWNER_NONE || (life->resubmits && !pass->world->scenario->workload->is_recorded);
    return !has_owner || spec->owner.type == OWNER_NODE ||
           (spec->owner.type == OWNER_DAEMON_SET && !evictor->takes_daemons) ||
           (spec->has_local_volume && !evictor->takes_local_storage) ||
           (life_pod(life)->priority >= evictor->priority_threshold && !evictor->takes_critical) ||
           (evictor->spares_claims && has_claim(spec)) ||
           (evictor->spares_unbudgeted && !budgets_cover(pass->descheduler->budgets, spec)) ||
           (evictor->labels.present && !selector_matches(&evictor->labels, spec->labels)) ||
           life_age_us(pass->world, life) < evictor->least_age_us ||
           (evictor->least_replicas > 1 && replicas_of(pass, spec) < evictor->least_replicas);
}

bool pass_may_evict(struct pass *pass, const struct life *life)
{
    const struct strategy *strategy = pass->strategy;
    const struct pod_spec *spec = life_pod(life)->spec;
    return life->phase == PHASE_RUNNING && !symbols_contain(strategy->excluded_namespaces, spec->namespace) &&
           (!strategy->included_namespaces.count || symbols_contain(strategy->included_namespaces, spec->namespace)) &&
           (!strategy->labels.present || selector_matches(&strategy->labels, spec->labels)) &&
           (spec->invites_descheduling || !is_protected(pass, life));
}

life_array pass_evictable(struct pass *pass, const struct node *node)
{
    life_array lives = {0};
    FOR_EACH (resident, node->residents)
        if (pass_may_evict(pass, life_of(resident->pod)))
            vec_push(&lives, life_of(resident->pod));
    return lives;
}

bool pass_fits_elsewhere(struct pass *pass, const struct life *life, const node_array *nodes)
{
    struct descheduler *descheduler = pass->descheduler;
    if (!descheduler->sandbox)
        descheduler->sandbox =
            sandbox_create(descheduler->workloads, pass->world->scenario->descheduling.fit, INT32_MIN);
    struct sandbox *sandbox = descheduler->sandbox;
    if (!pass->sandbox_is_fresh)
        sandbox_reset(sandbox);
    pass->sandbox_is_fresh = true;
    struct node *own = sandbox_node(sandbox, life->node);
    for (size_t i = own->residents.count; i--;)
        if (sandbox_life_of(own->residents.items[i].pod) == life)
            sandbox_lift(sandbox, own, own->residents.items[i].pod);
    node_array twins = {0};
    FOR_EACH (node, *nodes)
        if (*node != life->node && !(*node)->cordoned)
            vec_push(&twins, sandbox_node(sandbox, *node));
    bool fits = sandbox_first_fit(sandbox, life_pod(life), &twins, NULL);
    sandbox_roll_back(sandbox, 0);
    vec_free(&twins);
    return fits;
}

static bool has_somewhere_to_go(struct pass *pass, const struct life *life)
{
    const struct selector *selector = &pass->strategy->evictor->nodes;
    node_array nodes = {0};
    FOR_EACH (machine, pass->world->machines)
        if ((*machine)->node->present &&
            (!selector->present || selector_matches(selector, (*machine)->node->spec->labels)))
            vec_push(&nodes, (*machine)->node);
    bool fits = pass_fits_elsewhere(pass, life, &nodes);
    vec_free(&nodes);
    return fits;
}

bool pass_evict(struct pass *pass, struct life *life)
{
    const struct descheduling *rules = &pass->world->scenario->descheduling;
    const struct pod *pod = life_pod(life);
    uint64_t node = (uintptr_t)life->node, namespace = (uintptr_t)pod->spec->namespace;
    if (life->phase != PHASE_RUNNING || pass->all_evictions >= rules->most_in_all ||
        count_at(&pass->evictions, node) >= rules->most_per_node ||
        count_at(&pass->evictions, namespace) >= rules->most_per_namespace ||
        (pass->strategy->evictor->needs_fit && !has_somewhere_to_go(pass, life)))
        return false;
    if (!budgets_allow_eviction(pass->descheduler->budgets, life, pass->refused ? NULL : pass->first_refusal)) {
        pass->refused++;
        return false;
    }
    if (!pass->evicted++)
        g_string_printf(pass->first_evicted, "%s/%s", pod->spec->namespace, pod->name);
    pass->all_evictions++;
    count_up(&pass->evictions, node);
    count_up(&pass->evictions, namespace);
    life_terminate(pass->world, life, OUTCOME_EVICTED, rules->grace_us < 0 ? pod->spec->grace_us : rules->grace_us);
    return true;
}

static int compare_for_eviction(const void *a, const void *b)
{
    const struct pod *left = life_pod(*(struct life *const *)a), *right = life_pod(*(struct life *const *)b);
    if (left->priority != right->priority)
        return COMPARE(left->priority, right->priority);
    int order = COMPARE(demand_qos(&left->demand), demand_qos(&right->demand));
    return order ? order : COMPARE(left->chance, right->chance);
}

void lives_sort_for_eviction(life_array *lives)
{
    vec_sort(lives, compare_for_eviction);
}
