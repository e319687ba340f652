/* Gathers pending pods into batches, and launches the nodes that the plan for a batch needs. Mirrors
 * pkg/controllers/provisioning/provisioner.go and batcher.go. */
#include "modules/karpenter/plan.h"

#include "model/controller_spec.h"

/* A pod that is still pending triggers a batch this often. A batch is skipped if nothing has changed since the last. */
#define RETRIGGER_US (10 * SECOND_US)

static bool is_waiting(const struct waiting_pod *waiting)
{
    return waiting->instance->phase == PHASE_WAITING &&
           instance_pod(waiting->instance)->submission == waiting->submission;
}

bool pod_is_provisionable(const struct karpenter *karpenter, const struct waiting_pod *waiting)
{
    const struct queued_pod *queued = &waiting->instance->queued;
    return is_waiting(waiting) && queued_pod_is_unschedulable(queued) && !queued->nominated &&
           !pod_why_ignored(karpenter, &queued->pod);
}

struct offering offering_to_launch(const struct node_pool *pool, const struct options *options)
{
    const struct type_table *table = pool->space.table;
    struct options ordinary = *options;
    FOR_EACH_TYPE (i, table, ordinary.types)
        bits_assign(ordinary.types, i, !table->types.items[i].capacity.of[RESOURCE_GPU]);
    bool spares_gpus = pool->spares_gpus && !pool->min_values.count && options_count_types(&pool->space, &ordinary);
    return options_cheapest(&pool->space, spares_gpus ? &ordinary : options);
}

/* Returns the number of one of the mask's bits. */
static size_t draw_bit(uint64_t mask, uint64_t random_bits)
{
    for (size_t skipped = random_bits % bits_count(mask); skipped--;)
        mask &= mask - 1;
    return bits_lowest(mask);
}

static const struct node_spec *make_node(struct karpenter *karpenter, const struct node_pool *pool,
                                         const struct options *options)
{
    struct world *world = karpenter->world;
    struct offering offering = offering_to_launch(pool, options);
    struct node_spec node = *offering.type->node;
    uint64_t random_bits = 0;
    do {
        random_bits = hash_mix(hash_text(world_seed(world), pool->name), karpenter->launches++);
        node.name = world_intern(world, FORMAT("%s-%s", pool->name, name_suffix_of(random_bits, 5).text));
    } while (cluster_find_node(world_cluster(world), node.name));
    VEC(struct label) labels = {0};
    FOR_EACH (label, node.labels)
        vec_push(&labels, label->key == world_scenario(world)->catalog->known.hostname
                              ? (struct label){label->key, node.name}
                              : *label);
    for (size_t i = 0; i < pool->space.choices.count; i++) {
        size_t value =
            i == CHOICE_CAPACITY_TYPE ? offering.kind : draw_bit(options->choices[i], hash_mix(random_bits, i));
        vec_append(&labels, pool->space.choices.items[i].items[value]);
    }
    FOR_EACH (label, pool->space.labels)
        if (!labels_get((label_set){labels.items, labels.count}, label->key))
            vec_push(&labels, *label);
    arena_keep(world_arena(world), &node.labels, &labels);
    node.pool = pool->name;
    node.taints = pool->taints;
    node.do_not_disrupt = pool->protects_nodes;
    node.original = pool->original ? pool->original : node.name;
    node.is_derived = node.has_own_price = true;
    node.price_per_hour = offering.kind == CAPACITY_SPOT && pool->space.table->lacks_spot_prices
                              ? NAN
                              : offering.type->prices[offering.kind];
    return arena_copy(world_arena(world), &node, sizeof node);
}

struct tracked_node *launch_node(struct karpenter *karpenter, struct live_pool *pool, const struct options *options,
                                 const char *cause)
{
    struct world *world = karpenter->world;
    const struct machine *machine =
        world_launch_node(world, make_node(karpenter, pool->spec, options), karpenter->settings->boot_us);
    struct tracked_node *node = node_of(karpenter, machine->node);
    pool_take_node(pool, node, &(struct adopted_node){.terms = pool->spec->terms, .created_us = world_now_us(world)});
    world_log(world, (struct logged_event){&logged_scale_up, pool->name, pool->size - 1, pool->size, cause});
    return node;
}

/* Warns of the first pod that gets no node. The plan is no longer valid afterwards. */
static void warn_of_failure(struct karpenter *karpenter, const struct plan *plan)
{
    FOR_EACH (pod, plan->pods) {
        if (pod->is_placed || pod->origin != FROM_QUEUE || karpenter->has_warned_of_pod ||
            instance_of(pod->pod)->was_pending_in_dump)
            continue;
        const struct pod *failed_pod = pod->pod;
        const struct plan *alone = plan_for_pod(karpenter, failed_pod);
        if (alone->pods.items->is_placed)
            return;
        g_autoptr(GString) why = g_string_new(NULL);
        karpenter_explain_pod(karpenter, failed_pod, why);
        warnings_add(world_warnings(karpenter->world), "at %g s the pod %s/%s waits. %.*s",
                     to_seconds(world_now_us(karpenter->world)), failed_pod->spec->namespace, failed_pod->name,
                     (int)why->len - 1, why->str);
        karpenter->has_warned_of_pod = true;
        return;
    }
}

static void on_batch(struct world *world, struct timer *timer)
{
    struct karpenter *karpenter = TIMER_OWNER(timer, struct karpenter, batch);
    const struct plan *plan = plan_make(karpenter, NULL, 0, PLAN_IN_FULL);
    plan_nominate(plan);
    FOR_EACH (claim, plan->claims) {
        const struct pod *pod = plan->pods.items[claim->last_planned - 1].pod;
        if (!pool_is_over_limits(claim->pool))
            launch_node(karpenter, claim->pool, &claim->options, FORMAT("%s/%s", pod->spec->namespace, pod->name));
    }
    warn_of_failure(karpenter, plan);
}

void provisioner_trigger(struct karpenter *karpenter)
{
    const struct karpenter_settings *settings = karpenter->settings;
    int64_t now_us = world_now_us(karpenter->world);
    if (!timer_is_set(&karpenter->batch))
        karpenter->batch_opened_us = now_us;
    world_set_timer(karpenter->world, &karpenter->batch,
                    MIN(now_us + settings->batch_idle_us, karpenter->batch_opened_us + settings->batch_max_us),
                    EVENT_TIMER, on_batch);
}

static void on_look(struct world *world, struct timer *timer);

static void look_at(struct karpenter *karpenter, int64_t time_us)
{
    alarm_set(karpenter->world, &karpenter->look, time_us, on_look);
}

/* Forgets the pods that no longer wait. A pod that has just become unschedulable opens or extends a batch, and the
 * others open one when their turn comes. */
static void on_look(struct world *world, struct timer *timer)
{
    struct karpenter *karpenter = TIMER_OWNER(timer, struct karpenter, look.timer);
    int64_t now_us = world_now_us(world);
    bool is_retry = now_us >= karpenter->retry_us,
         triggers = is_retry && karpenter->leaving.count && !timer_is_set(&karpenter->batch);
    size_t kept = 0;
    FOR_EACH (waiting, karpenter->waiting) {
        if (!is_waiting(waiting))
            continue;
        if ((!waiting->has_triggered || (is_retry && !timer_is_set(&karpenter->batch))) &&
            pod_is_provisionable(karpenter, waiting))
            triggers = waiting->has_triggered = true;
        else if (waiting->instance->arrived_us == now_us)
            look_at(karpenter, now_us + MILLISECOND_US);
        else if (!waiting->instance->queued.wait_reason && world_will_attempt(world, &waiting->instance->queued))
            look_at(karpenter, now_us + SECOND_US);
        karpenter->waiting.items[kept++] = *waiting;
    }
    karpenter->waiting.count = kept;
    karpenter->retry_us = is_retry ? TIME_NEVER : karpenter->retry_us;
    if (karpenter->retry_us != TIME_NEVER)
        look_at(karpenter, karpenter->retry_us);
    if (triggers)
        provisioner_trigger(karpenter);
}

void provisioner_note_pod(struct karpenter *karpenter, const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    if (pod->pinned)
        return;
    vec_push(&karpenter->waiting, (struct waiting_pod){instance_of(pod), pod->submission});
    look_at(karpenter, world_now_us(karpenter->world) + MILLISECOND_US);
}

void provisioner_note_change(struct karpenter *karpenter)
{
    if (karpenter->retry_us != TIME_NEVER || !(karpenter->waiting.count || karpenter->leaving.count))
        return;
    int64_t since_us = world_now_us(karpenter->world) - karpenter->batch_opened_us;
    karpenter->retry_us = karpenter->batch_opened_us + (since_us / RETRIGGER_US + 1) * RETRIGGER_US;
    look_at(karpenter, karpenter->retry_us);
}
