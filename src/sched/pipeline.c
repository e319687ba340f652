/* The scheduling cycle, step by step. */
#include "base/check.h"
#include "sched/pipeline_parts.h"

static bool has_hook(const struct plugin *plugin, enum extension_point point)
{
    const bool hooks[POINT_COUNT] = {
        [POINT_PRE_ENQUEUE] = plugin->pre_enqueue,
        [POINT_QUEUE_SORT] = plugin->queue_sort,
        [POINT_PRE_FILTER] = plugin->pre_filter,
        [POINT_FILTER] = plugin->filter,
        [POINT_POST_FILTER] = plugin->post_filter,
        [POINT_PRE_SCORE] = plugin->pre_score,
        [POINT_SCORE] = plugin->score,
        [POINT_RESERVE] = plugin->reserve || plugin->unreserve || plugin->pick_card,
        [POINT_PERMIT] = plugin->permit,
        [POINT_PRE_BIND] = plugin->pre_bind,
        [POINT_BIND] = plugin->bind,
        [POINT_POST_BIND] = plugin->post_bind,
    };
    return hooks[point];
}

static void list_hooks(struct pipeline *pipeline)
{
    const unsigned deciding = AT(QUEUE_SORT) | AT(PRE_FILTER) | AT(FILTER) | AT(POST_FILTER);
    pipeline->all_declared = true;
    for (enum extension_point point = 0; point < POINT_COUNT; point++) {
        const struct plugin_order *order = &pipeline->profile->points[point];
        for (size_t i = 0; i < order->count; i++) {
            const struct instance *instance = &pipeline->instances[order->slots[i]];
            CHECK(instance->plugin);
            if (!has_hook(instance->plugin, point))
                continue;
            pipeline->hooks[point].items[pipeline->hooks[point].count++] = instance;
            pipeline->has_cluster_pre_filter |= instance->plugin->dependence == DEPENDS_ON_CLUSTER &&
                                                instance->plugin->pre_filter && !instance->plugin->filter;
            pipeline->all_declared &= !(deciding >> point & 1) || instance->plugin->dependence != DEPENDS_ON_ANYTHING;
        }
    }
    const struct hook_list *filters = &pipeline->hooks[POINT_FILTER];
    for (size_t i = 0; i < filters->count; i++) {
        const struct instance *filter = filters->items[i];
        pipeline->leading_filters += i == pipeline->leading_filters && filter->plugin->dependence == DEPENDS_ON_NODE;
        if (!pipeline->resource_filter && filter->plugin->dependence == DEPENDS_ON_RESOURCES)
            pipeline->resource_filter = filter;
        if (filter->plugin->pre_filter && !filter->has_pre_filter && !filter->plugin->error_without_pre_filter)
            pipeline->unprepared_filters.items[pipeline->unprepared_filters.count++] = filter;
    }
}

struct pipeline *pipeline_create(const struct profile *profile, struct cluster *cluster, struct engine_options options,
                                 struct waiting_pods *permits)
{
    struct pipeline *pipeline = g_new0(struct pipeline, 1);
    pipeline->profile = profile;
    pipeline->options = options;
    pipeline->rejection = g_string_new(NULL);
    pipeline->cycle =
        (struct cycle){.cluster = cluster, .kernel = options.kernel, .permits = permits, .pipeline = pipeline};
    for (size_t slot = 0; slot < profile->plugin_count; slot++) {
        const struct plugin *plugin = profile->plugins[slot].plugin;
        struct instance *instance = &pipeline->instances[slot];
        *instance = (struct instance){plugin,
                                      g_malloc0(plugin->state_size),
                                      slot,
                                      profile->plugins[slot].weight,
                                      profile_enables(profile, POINT_PRE_FILTER, slot),
                                      profile_enables(profile, POINT_PRE_SCORE, slot)};
        if (plugin->start)
            plugin->start(instance->state, profile->plugins[slot].configured, cluster);
    }
    pipeline->extender = profile->has_extenders ? &pipeline->instances[profile->plugin_count - 1] : NULL;
    list_hooks(pipeline);
    return pipeline;
}

static void free_what_if(struct what_if *what_if)
{
    vec_free(&what_if->deltas);
    vec_free(&what_if->changes);
}

static void keep_post_filter_text(struct cycle *cycle, bool wanted)
{
    if (cycle->post_filter_text)
        g_string_free(cycle->post_filter_text, true);
    cycle->post_filter_text = wanted ? g_string_new(NULL) : NULL;
}

void pipeline_destroy(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    for (struct instance *instance = pipeline->instances;
         instance < pipeline->instances + pipeline->profile->plugin_count; instance++) {
        if (instance->plugin->stop)
            instance->plugin->stop(instance->state);
        g_free(instance->state);
    }
    for (size_t i = 0; i < STATIC_FILTER_CACHE_SIZE; i++) {
        if (pipeline->static_filter_cache[i])
            vec_free(&pipeline->static_filter_cache[i]->words);
        g_free(pipeline->static_filter_cache[i]);
    }
    for (size_t i = 0; i < REJECTED_BLOCK_CLASSES; i++)
        vec_free(&pipeline->rejected_block_cache[i].words);
    keep_post_filter_text(&pipeline->cycle, false);
    g_string_free(pipeline->rejection, true);
    free_what_if(&pipeline->what_if);
    free_what_if(&pipeline->with_nominees);
    vec_free(&pipeline->decision.victims);
    vec_free(&pipeline->named);
    vec_free(&pipeline->allowed);
    vec_free(&pipeline->examined);
    vec_free(&pipeline->feasible);
    vec_free(&pipeline->resolvable);
    vec_free(&pipeline->rejected);
    vec_free(&pipeline->feasible_nodes);
    vec_free(&pipeline->totals);
    vec_free(&pipeline->unusual_nodes);
    vec_free(&pipeline->scores);
    vec_free(&pipeline->kept_scores);
    vec_free(&pipeline->dropped);
    arena_free(&pipeline->reasons);
    g_free(pipeline);
}

static void begin_cycle(struct pipeline *pipeline, const struct question *question)
{
    struct cycle *cycle = &pipeline->cycle;
    cluster_refresh(cycle->cluster);
    cycle->pod = question->pod;
    cycle->nominated = question->nominated;
    cycle->number++;
    cycle->tie_key =
        pipeline->profile->ranks_ties ? hash_text(cycle->cluster->seed, "rank") : question->pod->random_bits;
    cycle->takes_shortcuts = pipeline->options.engine == ENGINE_FAST && !question->explained && !pipeline->extender;
    cycle->wait_reason = NULL;
    cycle->sees_empty_nodes = false;
    pipeline->dropped.count = 0;
    cycle->clears_nomination = cycle->may_preempt = cycle->blocked_beyond_room = false;
    keep_post_filter_text(cycle, question->explained);
    pipeline->decision = (struct decision){.kind = DECISION_UNSCHEDULABLE, .victims = pipeline->decision.victims};
    pipeline->decision.victims.count = 0;
    pipeline->error_text = NULL;
    pipeline->pre_filter_rejector = NULL;
    pipeline->suitable_words = NULL;
    pipeline->scorers = 0;
    pipeline->examines_all = question->examines_all;
    pipeline->among = question->among;
}

void cycle_nominate(struct cycle *cycle, const struct node *node, const pod_array *victims)
{
    struct decision *decision = &cycle->pipeline->decision;
    decision->kind = DECISION_PREEMPT;
    decision->node = cycle->cluster->nodes.items[node->id];
    FOR_EACH (victim, *victims)
        vec_push(&decision->victims, *victim);
}

static const struct node *first_rejected_by(const struct pipeline *pipeline, size_t index)
{
    const struct cluster *cluster = pipeline->cycle.cluster;
    for (size_t block = 0; block < cluster->columns.blocks; block++)
        if (pipeline->examined.items[block] && pipeline_rejected(pipeline, block)[index])
            return cluster->order.items[block * WORD_BITS + bits_lowest(pipeline_rejected(pipeline, block)[index])];
    return NULL;
}

static void look_for_starvation(const struct pipeline *pipeline, struct failure *failure)
{
    uint64_t room = bit(pipeline->resource_filter->slot), later = failure->rejectors & ~room;
    for (size_t i = 0; i < pipeline->active_leading; i++)
        later &= ~bit(pipeline->filters.items[i]->slot);
    const struct instance *last = pipeline->filters.items[pipeline->filters.count - 1];
    bool is_stopped = later || pipeline->cycle.blocked_beyond_room;
    failure->is_stopped_locally = is_stopped && pipeline->filters.count == pipeline->active_leading + 2 &&
                                  last->plugin->is_local && last->plugin->is_local(last->state, &pipeline->cycle);
    failure->starved = failure->rejectors & room && (!is_stopped || failure->is_stopped_locally);
    for (size_t i = 0; failure->starved && later && i < COUNT_OF(failure->witnesses); i++)
        failure->witnesses[i] = first_rejected_by(pipeline, pipeline->active_leading + i);
}

static void post_filter(struct pipeline *pipeline, bool skipped)
{
    struct cycle *cycle = &pipeline->cycle;
    struct decision *decision = &pipeline->decision;
    const struct hook_list *hooks = &pipeline->hooks[POINT_POST_FILTER];
    enum post_filter_result result = POST_FILTER_NO_HELP;
    decision->failure.rejectors = pipeline_rejectors(pipeline);
    for (size_t i = 0; !skipped && i < hooks->count && result == POST_FILTER_NO_HELP; i++)
        result = hooks->items[i]->plugin->post_filter(hooks->items[i]->state, cycle);
    decision->clears_nomination = cycle->nominated && cycle->clears_nomination && result == POST_FILTER_NO_HELP;
    bool without_effect = cycle->takes_shortcuts && pipeline->all_declared && !pipeline->namer &&
                          decision->kind == DECISION_UNSCHEDULABLE && !decision->clears_nomination;
    decision->repeatable = without_effect && !cycle->nominated;
    decision->failure.may_preempt = cycle->may_preempt;
    if (without_effect && !pipeline->has_cluster_pre_filter && !pipeline->pre_filter_rejector &&
        pipeline_resources_come_first(pipeline))
        look_for_starvation(pipeline, &decision->failure);
}

const struct decision *pipeline_decide(struct pipeline *pipeline, const struct question *question)
{
    struct decision *decision = &pipeline->decision;
    begin_cycle(pipeline, question);
    if (!pipeline->cycle.cluster->order.count)
        return decision;
    bool passed = pipeline_pre_filter(pipeline);
    pipeline_clear_statuses(pipeline);
    if (passed && question->nominated && question->nominated->present &&
        pipeline_may_examine(pipeline, question->nominated) && pipeline_try_node(pipeline, question->nominated))
        pipeline_run_extender_filters(pipeline);
    if (passed && !pipeline->feasible_count && !pipeline->error_text) {
        pipeline_filter(pipeline, question->start_index);
        pipeline_run_extender_filters(pipeline);
    }
    if (!pipeline->error_text && !pipeline->feasible_count)
        post_filter(pipeline, question->skips_post_filter || decision->is_put_off);
    else if (!pipeline->error_text && (decision->node = pipeline_score(pipeline)))
        decision->kind = DECISION_NODE;
    if (pipeline->error_text) {
        decision->kind = DECISION_ERROR;
        decision->clears_nomination = question->nominated;
    }
    return decision;
}

struct node_standing pipeline_standing(struct pipeline *pipeline, const struct question *question,
                                       const struct node *node)
{
    if (pipeline_decide(pipeline, question)->kind != DECISION_NODE ||
        !bits_has(pipeline->feasible.items, node->position))
        return (struct node_standing){0};
    /* Without scores any sample gives a node that is as good as the rest. */
    bool is_scored = profile_compares_nodes(pipeline->profile);
    struct node_standing queue_state = {
        true,
        is_scored && pipeline->feasible_count > pipeline_nodes_wanted(pipeline, pipeline->cycle.cluster->order.count)};
    position_list feasible = cycle_feasible(&pipeline->cycle);
    FOR_EACH (position, feasible) {
        queue_state.better += pipeline->totals.items[*position] > pipeline->totals.items[node->position];
        queue_state.worse += pipeline->totals.items[*position] < pipeline->totals.items[node->position];
    }
    return queue_state;
}

position_list pipeline_list_feasible(struct pipeline *pipeline, const struct pod *pod)
{
    begin_cycle(pipeline, &(struct question){.pod = pod, .examines_all = true});
    if (!pipeline->cycle.cluster->order.count)
        return (position_list){0};
    bool passed = pipeline_pre_filter(pipeline);
    pipeline_clear_statuses(pipeline);
    if (passed && !pipeline->error_text) {
        pipeline_filter(pipeline, 0);
        pipeline_run_extender_filters(pipeline);
    }
    return pipeline->error_text ? (position_list){0} : cycle_feasible(&pipeline->cycle);
}

const char *pipeline_why_no_node_fits(struct pipeline *pipeline, const struct pod *pod, const struct node *nominated)
{
    /* Without the waiting pods, a gang plugin takes this for a question and not for an attempt. */
    struct waiting_pods *permits = g_steal_pointer(&pipeline->cycle.permits);
    begin_cycle(pipeline, &(struct question){.pod = pod, .nominated = nominated});
    bool fits = false;
    if (pipeline->cycle.cluster->order.count) {
        bool passed = pipeline_pre_filter(pipeline);
        pipeline_clear_statuses(pipeline);
        if (passed && !pipeline->error_text)
            pipeline_filter(pipeline, 0);
        fits = pipeline->feasible_count || pipeline->error_text;
        pipeline->decision.failure.rejectors = fits ? 0 : pipeline_rejectors(pipeline);
    }
    const char *reason = fits ? NULL : pipeline_wait_reason(pipeline);
    pipeline->cycle.permits = permits;
    return reason;
}

/* Gets the filters ready for a pod without deciding anything. */
static bool prepare(struct pipeline *pipeline, const struct pod *pod)
{
    begin_cycle(pipeline, &(struct question){.pod = pod});
    return pipeline->cycle.cluster->order.count && pipeline_pre_filter(pipeline) && !pipeline->namer;
}

void pipeline_begin_trial(struct pipeline *pipeline, const struct pod *pod)
{
    prepare(pipeline, pod);
}

struct trial_result pipeline_try(struct pipeline *pipeline, const struct node *node)
{
    if (pipeline->pre_filter_rejector)
        return (struct trial_result){.reason = pipeline_wait_reason(pipeline)};
    if (pipeline->namer &&
        !symbols_contain((symbol_list){pipeline->allowed.items, pipeline->allowed.count}, node->name))
        return (struct trial_result){.reason = "the pod names other nodes"};
    struct filter_result filter_result = pipeline_judge_node(pipeline, node);
    const struct instance *rejector = &pipeline->instances[filter_result.slot];
    struct trial_result status = {filter_result.status.code == STATUS_SUCCESS};
    if (status.fits)
        return status;
    while (pipeline->filters.items[status.filters_passed] != rejector)
        status.filters_passed++;
    status.is_final =
        rejector->plugin->dependence == DEPENDS_ON_NODE || rejector->plugin->dependence == DEPENDS_ON_RESOURCES;
    status.reason = filter_result.status.reasons ? instance_reason(rejector, bits_lowest(filter_result.status.reasons))
                                                 : rejector->plugin->name;
    return status;
}

uint64_t pipeline_starved_rejectors(struct pipeline *pipeline, const struct pod *pod)
{
    if (!prepare(pipeline, pod))
        return 0;
    uint64_t rejectors = 0, passing = 0;
    for (size_t block = 0; block < pipeline->cycle.cluster->columns.blocks; block++) {
        const uint64_t *words = pipeline_suitable(pipeline, block);
        passing |= words[0];
        for (size_t i = 0; i < pipeline->active_leading; i++)
            rejectors |= words[1 + i] ? bit(pipeline->filters.items[i]->slot) : 0;
    }
    return passing ? rejectors | bit(pipeline->resource_filter->slot) : 0;
}

bool pipeline_node_suits(struct pipeline *pipeline, const struct pod *pod, const struct node *node)
{
    const struct static_filter_cache *known =
        pipeline->static_filter_cache[pod->spec->index % STATIC_FILTER_CACHE_SIZE];
    const struct cluster *cluster = pipeline->cycle.cluster;
    if (!known || known->spec != pod->spec || known->node_version != cluster->node_version)
        return true;
    const uint64_t *words = known->words.items + node->position / WORD_BITS * (pipeline->leading_filters + 2);
    return !words[0] || words[1] & bit(node->position);
}

struct resources pipeline_min_free_resources(struct pipeline *pipeline, const struct pod *pod)
{
    return pipeline->resource_filter
               ? pipeline->resource_filter->plugin->min_free_resources(pipeline->resource_filter->state, pod)
               : (struct resources){0};
}
