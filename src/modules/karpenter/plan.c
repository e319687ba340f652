/* Places each pod on the first node, planned claim or new claim that takes it. Mirrors Solve in
 * pkg/controllers/provisioning/scheduling/scheduler.go. A plan changes the view as it goes, and then undoes that. */
#include "modules/karpenter/plan.h"

static struct plan *begin(struct karpenter *karpenter)
{
    nodes_refresh(karpenter);
    if (!karpenter->plan)
        karpenter->plan = arena_copy(world_arena(karpenter->world), &(struct plan){karpenter}, sizeof(struct plan));
    struct plan *plan = karpenter->plan;
    plan->pods.count = plan->claims.count = plan->claim_order.count = plan->queue.count = 0;
    plan->counts.count = plan->room.count = plan->candidates.count = 0;
    plan->purpose = PLAN_IN_FULL;
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    vec_free(&plan->pods);
    vec_free(&plan->homeless);
    vec_free(&plan->read_groups);
    vec_free(&plan->claims);
    vec_free(&plan->claim_order);
    vec_free(&plan->queue);
    vec_free(&plan->counts);
    vec_free(&plan->room);
    vec_free(&plan->candidates);
}

static void add_pending(struct plan *plan, const struct pod *pod, uint64_t serial)
{
    vec_push(&plan->pods, (struct planned_pod){pod, pod_rules_of(plan->karpenter, pod->spec), footprint_of_pod(pod),
                                               FROM_QUEUE, serial});
    nodes_note_size(plan->karpenter, footprint_size(&vec_last(&plan->pods).requests));
}

/* A pod that cannot be evicted for now needs no place. */
static bool mover_needs_place(const struct tracked_node *node, const struct resident *resident)
{
    int64_t now_us = node->protected_until_us ? world_now_us(node->karpenter->world) : 0;
    return (node->protected_until_us <= now_us || resident->is_terminating ||
            pod_protected_until_us(resident->instance) <= now_us) &&
           !(node->has_strict_budget && pod_is_held_by_budget(node->karpenter, resident, true));
}

static void add_movers(struct plan *plan, const struct tracked_node *node, enum pod_origin origin)
{
    for (size_t i = 0; i < node->movers; i++) {
        const struct resident *resident = &node->residents.items[i];
        if (mover_needs_place(node, resident))
            vec_push(&plan->pods,
                     (struct planned_pod){instance_pod(resident->instance), resident->rules, resident->requests, origin,
                                          resident->serial, node, resident->is_terminating});
    }
}

static int compare_pods(const void *a, const void *b)
{
    const struct planned_pod *left = a, *right = b;
    return compare_for_placing(&left->requests, left->serial, &right->requests, right->serial);
}

static bool is_shielded(const struct plan *plan, const struct planned_pod *pod, const struct tracked_node *node)
{
    const struct karpenter *karpenter = plan->karpenter;
    return plan->purpose != PLAN_IN_FULL && pod->origin == FROM_CANDIDATE &&
           karpenter_is_at_least(karpenter, KARPENTER_1_14) && node->pool && node->is_initialized &&
           node_consolidatable_us(node) != TIME_NEVER && node_consolidatable_us(node) > world_now_us(karpenter->world);
}

/* Returns a bit for each of these rooms that holds the size. It has no branch, as that could not be predicted. */
static uint64_t rooms_holding(const int64_t *millicpu, const int64_t *bytes, size_t count, struct size size)
{
    uint64_t holding = 0;
    for (size_t i = 0; i < count; i++)
        holding |= (uint64_t)((millicpu[i] >= size.millicpu) & (bytes[i] >= size.bytes)) << i;
    return holding;
}

static struct tracked_node *find_node(const struct plan *plan, const struct attempt *attempt,
                                      const struct planned_pod *pod)
{
    const struct hosts *hosts = &plan->karpenter->hosts;
    struct size size = footprint_size(&pod->requests);
    size_t count = hosts->nodes.count, blocks = (count + HOST_BLOCK - 1) / HOST_BLOCK;
    for (size_t first = 0; first < blocks; first += HOST_BLOCK) {
        FOR_EACH_BIT (block, rooms_holding(hosts->most_millicpu.items + first, hosts->most_bytes.items + first,
                                           MIN(blocks - first, HOST_BLOCK), size)) {
            size_t start = (first + block) * HOST_BLOCK;
            FOR_EACH_BIT (i, rooms_holding(hosts->millicpu.items + start, hosts->bytes.items + start,
                                           MIN(count - start, HOST_BLOCK), size)) {
                struct tracked_node *node = hosts->nodes.items[start + i];
                if (!is_shielded(plan, pod, node) && node_takes_pod(plan, attempt, pod, node))
                    return node;
            }
        }
    }
    return NULL;
}

static void link_pod(struct plan *plan, struct planned_pod *pod, uint32_t *last_planned)
{
    pod->is_placed = true;
    pod->previous = *last_planned;
    *last_planned = (uint32_t)(pod - plan->pods.items) + 1;
}

static void count_on_node(struct plan *plan, const struct planned_pod *pod, int sign)
{
    footprint_add(&pod->node->free, &pod->requests, -sign);
    hosts_update(&plan->karpenter->hosts, pod->node);
    topology_count(pod->node, pod->rules, false, sign);
}

static void apply_count(struct planned_count count, int sign)
{
    count.group->pods += sign;
    if (count.value)
        group_domain(count.group, count.value)->pods += sign;
}

/* Whether the group's spread constraint covers the machines that the claim could become. */
static bool covers_claim(struct karpenter *karpenter, const struct topology_group *group, const struct planned_pod *pod,
                         const struct planned_claim *claim)
{
    const struct node_pool *pool = claim->spec;
    if (!group->skips_nodes || group->owner == pod->rules)
        return true;
    if (group->constraint->honors_taints &&
        taints_untolerated(pool->taints, EFFECTS_ALL, group->owner->spec->tolerations))
        return false;
    bool covers =
        !group->constraint->honors_affinity || !node_affinity_has_requirements(&group->owner->spec->node_affinity);
    FOR_EACH (stage, group->owner->stages) {
        struct options options = claim->options;
        const struct options *suitable = covers ? NULL : stage_options(karpenter, group->owner, stage, pool);
        covers = covers || (suitable && options_intersect(&pool->space, &options, suitable));
    }
    return covers;
}

/* A pod counts for spreading and affinity only once its claim's domain is settled. For anti-affinity it counts in
 * every domain that the claim could get. */
static void count_on_claim(struct plan *plan, const struct planned_pod *pod, const struct planned_claim *claim)
{
    FOR_EACH (item, pod->rules->counted_in) {
        struct topology_group *group = *item;
        if (!covers_claim(plan->karpenter, group, pod, claim))
            continue;
        symbol_array values = {0};
        if (group->is_by_node)
            vec_push(&values, NULL);
        else
            options_list_values(&claim->spec->space, &claim->options, group->key, SIZE_MAX, &values);
        for (size_t i = 0; i < values.count && (values.count == 1 || group->type >= GROUP_ANTI_AFFINITY); i++) {
            vec_push(&plan->counts, (struct planned_count){group, values.items[i]});
            apply_count(vec_last(&plan->counts), 1);
        }
        vec_free(&values);
    }
}

/* Puts the pod on the claim at this place in the order, and keeps the claims with the fewest pods first. */
static void settle_on_claim(struct plan *plan, struct planned_pod *pod, size_t place)
{
    uint32_t *order = plan->claim_order.items, number = order[place];
    struct planned_claim *claims = plan->claims.items;
    link_pod(plan, pod, &claims[number].last_planned);
    claims[number].pods++;
    count_on_claim(plan, pod, &claims[number]);
    for (; place + 1 < plan->claims.count && claims[order[place + 1]].pods < claims[number].pods; place++)
        order[place] = order[place + 1];
    for (; place && claims[order[place - 1]].pods > claims[number].pods; place--)
        order[place] = order[place - 1];
    order[place] = number;
}

/* A new claim counts against its pool's limits as the largest machine that it could become. */
static void subtract_largest(const struct planned_claim *claim, struct footprint *room)
{
    const struct node_pool *pool = claim->spec;
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++) {
        int64_t largest = 0;
        if (pool->limits.of[i] != INT64_MAX)
            FOR_EACH_TYPE (type, pool->space.table, claim->options.types)
                largest = MAX(largest, pool->space.table->types.items[type].capacity.of[i]);
        room->of[i] -= largest;
    }
}

/* A large batch has many claims, and most are soon too full for any further pod. */
static bool is_full(struct planned_claim *claim, const struct planned_pod *pod)
{
    if (claim->room_pods != claim->pods)
        claim->room = claim_room(claim);
    claim->room_pods = claim->pods;
    return pod->requests.of[RESOURCE_CPU] > claim->room.millicpu ||
           pod->requests.of[RESOURCE_MEMORY] > claim->room.bytes;
}

static void count_candidate_in(const struct plan *plan, struct topology_group *group, int sign)
{
    group->omits_candidate = sign < 0;
    FOR_EACH (pod, plan->pods)
        if (group_counts(group, pod->rules) && pod->origin == FROM_CANDIDATE)
            group_count(group, pod->from, pod->is_terminating, sign);
}

/* Most plans for a single candidate end early. So its pods leave a group's counts only when that is first read. */
static void omit_candidate(struct plan *plan, const struct attempt *attempt)
{
    struct topology_group *group = NULL;
    for (size_t i = 0; plan->candidates.count == 1 && (group = group_numbered(attempt, i)); i++) {
        if (group->omits_candidate || !group_is_tallied(group))
            continue;
        count_candidate_in(plan, group, -1);
        vec_push(&plan->read_groups, group);
    }
}

static bool place(struct plan *plan, const struct attempt *attempt, struct planned_pod *pod)
{
    omit_candidate(plan, attempt);
    if ((pod->node = find_node(plan, attempt, pod))) {
        link_pod(plan, pod, &pod->node->last_planned);
        count_on_node(plan, pod, 1);
        return true;
    }
    struct planned_claim claim;
    for (size_t i = 0; i < plan->claims.count; i++) {
        struct planned_claim *known = &plan->claims.items[plan->claim_order.items[i]];
        if (plan->purpose == PLAN_IN_FULL && is_full(known, pod))
            continue;
        claim = *known;
        if (claim_add_pod(plan, attempt, pod, &claim))
            continue;
        *known = claim;
        settle_on_claim(plan, pod, i);
        return true;
    }
    for (size_t i = 0; i < plan->room.count; i++) {
        struct live_pool *pool = plan->karpenter->pools.items[i];
        if (!pool_launches_nodes(pool) || claim_open(plan, attempt, pod, pool, &plan->room.items[i], &claim))
            continue;
        subtract_largest(&claim, &plan->room.items[i]);
        vec_push(&plan->claim_order, (uint32_t)plan->claims.count);
        vec_push(&plan->claims, claim);
        settle_on_claim(plan, pod, plan->claims.count - 1);
        return true;
    }
    return false;
}

/* Whether the place that the pod has just got rules the move out. */
static bool ends_plan(const struct plan *plan, const struct planned_pod *pod)
{
    if (plan->purpose != PLAN_AS_A_TRY || plan->claims.count > 1)
        return plan->purpose != PLAN_IN_FULL && plan->claims.count > 1;
    if (pod->node)
        return pod->origin == FROM_CANDIDATE && !pod->node->is_initialized;
    const struct planned_claim *claim = plan->claims.items;
    return !options_offer_below(&claim->spec->space, &claim->options,
                                nodes_price(plan->candidates.items, plan->candidates.count));
}

/* A pod that fails at every stage goes to the back. The plan ends when a whole turn of the queue has placed none. */
static void work_through_queue(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->pods.count; i++)
        vec_push(&plan->queue, i);
    for (size_t head = 0; head < plan->queue.count; head++) {
        uint32_t number = plan->queue.items[head];
        struct planned_pod *pod = &plan->pods.items[number];
        if (pod->queue_length == plan->queue.count - head)
            return;
        for (size_t i = 0; !pod->is_placed && i < pod->rules->stages.count; i++)
            place(plan, &(struct attempt){plan->karpenter, pod->pod, pod->rules, &pod->rules->stages.items[i]}, pod);
        if (pod->is_placed && ends_plan(plan, pod))
            return;
        if (pod->is_placed)
            continue;
        /* Only a pod with topology rules can gain from the others' places. */
        if (plan->karpenter->groups.count)
            vec_push(&plan->queue, number);
        pod->queue_length = plan->queue.count - head - 1;
    }
}

/* Takes those of the pods that are on nodes out of the view or, with a sign of 1, puts them back. */
static void count_pods(const struct planned_pod *pods, size_t count, enum pod_origin origin, int sign)
{
    for (size_t i = 0; i < count; i++)
        if (pods[i].origin == origin)
            topology_count(pods[i].from, pods[i].rules, pods[i].is_terminating, sign);
}

static void count_homeless(const struct plan *plan, int sign)
{
    count_pods(plan->homeless.items, plan->homeless.count, FROM_LEAVING_NODE, sign);
}

static void count_candidates(struct plan *plan, int sign)
{
    FOR_EACH (node, plan->candidates) {
        (*node)->is_candidate = sign < 0;
        hosts_update(&plan->karpenter->hosts, *node);
        pool_count_usage(*node, sign);
    }
    if (plan->candidates.count > 1)
        count_pods(plan->pods.items, plan->pods.count, FROM_CANDIDATE, sign);
    while (plan->read_groups.count)
        count_candidate_in(plan, plan->read_groups.items[--plan->read_groups.count], 1);
}

/* New rules may make new groups, which count every pod. So the homeless pods are put back meanwhile. */
static void prepare_and_sort(struct plan *plan)
{
    bool is_sorted = true;
    FOR_EACH (pod, plan->pods) {
        is_sorted = is_sorted && (pod == plan->pods.items || compare_pods(pod - 1, pod) < 0);
        if ((pod->from && pod->from->is_prepared) || pod->rules->stages.count)
            continue;
        count_homeless(plan, 1);
        pod_rules_prepare(plan->karpenter, pod->rules);
        count_homeless(plan, -1);
    }
    if (!is_sorted)
        vec_sort(&plan->pods, compare_pods);
}

static void merge_homeless(struct plan *plan)
{
    size_t own = plan->pods.count, other = plan->homeless.count;
    vec_reserve(&plan->pods, own + other);
    plan->pods.count = own + other;
    struct planned_pod *pods = plan->pods.items;
    for (size_t place = own + other; other;)
        pods[--place] = own && compare_pods(&pods[own - 1], &plan->homeless.items[other - 1]) > 0
                            ? pods[--own]
                            : plan->homeless.items[--other];
}

static const struct plan *solve(struct plan *plan)
{
    nodes_refresh(plan->karpenter);
    prepare_and_sort(plan);
    merge_homeless(plan);
    count_candidates(plan, -1);
    FOR_EACH (pool, plan->karpenter->pools)
        vec_push(&plan->room, (*pool)->spec ? pool_room(*pool) : (struct footprint){0});
    work_through_queue(plan);
    FOR_EACH (count, plan->counts)
        apply_count(*count, -1);
    FOR_EACH (pod, plan->pods) {
        if (pod->node) {
            count_on_node(plan, pod, -1);
            pod->node->last_planned = 0;
        }
    }
    count_candidates(plan, 1);
    return plan;
}

void plan_begin_series(struct karpenter *karpenter)
{
    struct plan *plan = begin(karpenter);
    FOR_EACH (waiting, karpenter->waiting)
        if (pod_is_provisionable(karpenter, waiting))
            add_pending(plan, instance_pod(waiting->instance), waiting->instance->serial);
    FOR_EACH (node, karpenter->leaving)
        add_movers(plan, *node, FROM_LEAVING_NODE);
    prepare_and_sort(plan);
    nodes_refresh(karpenter);
    vec_append(&plan->homeless, plan->pods);
    count_homeless(plan, -1);
    plan->is_in_series = true;
}

void plan_end_series(struct karpenter *karpenter)
{
    count_homeless(karpenter->plan, 1);
    karpenter->plan->homeless.count = 0;
    karpenter->plan->is_in_series = false;
}

const struct plan *plan_make(struct karpenter *karpenter, struct tracked_node *const *candidates, size_t count,
                             enum plan_purpose purpose)
{
    bool is_alone = !karpenter->plan || !karpenter->plan->is_in_series;
    if (is_alone)
        plan_begin_series(karpenter);
    struct plan *plan = begin(karpenter);
    plan->purpose = purpose;
    for (size_t i = 0; i < count; i++) {
        vec_push(&plan->candidates, candidates[i]);
        add_movers(plan, candidates[i], FROM_CANDIDATE);
    }
    solve(plan);
    if (is_alone)
        plan_end_series(karpenter);
    return plan;
}

const struct plan *plan_for_pod(struct karpenter *karpenter, const struct pod *pod)
{
    struct plan *plan = begin(karpenter);
    add_pending(plan, pod, 0);
    return solve(plan);
}

void plan_nominate(const struct plan *plan)
{
    const struct karpenter *karpenter = plan->karpenter;
    FOR_EACH (pod, plan->pods)
        if (pod->node)
            pod->node->nominated_until_us =
                world_now_us(karpenter->world) + MAX(2 * karpenter->settings->batch_max_us, 10 * SECOND_US);
}
