/* Places each pod on the first node, planned claim or new claim that takes it. Mirrors Solve in
 * pkg/controllers/provisioning/scheduling/scheduler.go. A plan changes the view as it goes, and then undoes that. */
#include "modules/karpenter/plan.h"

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
    FOR_EACH (mover, plan->movers)
        if (group_counts(group, mover->resident->rules))
            group_count(group, mover->node, mover->resident->is_terminating, sign);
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
    /* Karpenter finds no place for a pod with resource claims, so it never consolidates that pod's node. */
    if (pod->pod->spec->claims.entries.count)
        return false;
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
    size_t total = plan->homeless.count + plan->movers.count;
    vec_reserve(&plan->pods, total);
    for (size_t head = 0; head < total + plan->retries.count; head++) {
        if (head < total)
            plan_take_next_pod(plan);
        uint32_t number = head < total ? (uint32_t)head : plan->retries.items[head - total];
        struct planned_pod *pod = &plan->pods.items[number];
        if (pod->queue_length == total + plan->retries.count - head)
            break;
        for (size_t i = 0; !pod->is_placed && i < pod->rules->stages.count; i++)
            place(plan, &(struct attempt){plan->karpenter, pod->pod, pod->rules, &pod->rules->stages.items[i]}, pod);
        if (pod->is_placed && ends_plan(plan, pod))
            break;
        if (pod->is_placed)
            continue;
        /* Only a pod with topology rules can gain from the others' places. */
        if (plan->karpenter->groups.count)
            vec_push(&plan->retries, number);
        pod->queue_length = total + plan->retries.count - head - 1;
    }
    while (plan->purpose != PLAN_AS_A_TRY && plan->pods.count < total)
        plan_take_next_pod(plan);
}

/* Takes the candidates and their pods out of the view or, with a sign of 1, puts them back. */
static void count_candidates(struct plan *plan, int sign)
{
    FOR_EACH (node, plan->candidates) {
        (*node)->is_candidate = sign < 0;
        hosts_update(&plan->karpenter->hosts, *node);
        pool_count_usage(*node, sign);
    }
    if (plan->candidates.count > 1)
        movers_count(&plan->movers, sign);
    while (plan->read_groups.count)
        count_candidate_in(plan, plan->read_groups.items[--plan->read_groups.count], 1);
}

void plan_solve(struct plan *plan)
{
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
}

void plan_nominate(const struct plan *plan)
{
    const struct karpenter *karpenter = plan->karpenter;
    FOR_EACH (pod, plan->pods)
        if (pod->node)
            pod->node->nominated_until_us =
                world_now_us(karpenter->world) + MAX(2 * karpenter->settings->batch_max_us, 10 * SECOND_US);
}
