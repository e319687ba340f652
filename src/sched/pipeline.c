/* Builds a pipeline from a profile, and resets it for each cycle. Mirrors NewFramework in
 * pkg/scheduler/framework/runtime/framework.go. The cycle itself is in schedule_one.c. */
#include "base/check.h"
#include "sched/fast/engine.h"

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
    for (enum extension_point point = 0; point < POINT_COUNT; point++) {
        const struct plugin_order *order = &pipeline->profile->points[point];
        for (size_t i = 0; i < order->count; i++) {
            const struct instance *instance = &pipeline->instances[order->slots[i]];
            CHECK(instance->plugin);
            if (has_hook(instance->plugin, point))
                pipeline->hooks[point].items[pipeline->hooks[point].count++] = instance;
        }
    }
    const struct hook_list *filters = &pipeline->hooks[POINT_FILTER];
    for (size_t i = 0; i < filters->count; i++) {
        const struct instance *filter = filters->items[i];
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
    pipeline->filter_errors = g_string_new(NULL);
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
    fast_init(pipeline);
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
    fast_free(pipeline);
    keep_post_filter_text(&pipeline->cycle, false);
    g_string_free(pipeline->rejection, true);
    g_string_free(pipeline->filter_errors, true);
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
    vec_free(&pipeline->scores);
    vec_free(&pipeline->kept_scores);
    vec_free(&pipeline->dropped);
    arena_free(&pipeline->reasons);
    g_free(pipeline);
}

void pipeline_begin_cycle(struct pipeline *pipeline, const struct question *question)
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
    cycle->clears_nomination = cycle->may_preempt = cycle->blocked_beyond_resources = false;
    keep_post_filter_text(cycle, question->explained);
    pipeline->decision = (struct decision){.kind = DECISION_UNSCHEDULABLE, .victims = pipeline->decision.victims};
    pipeline->decision.victims.count = 0;
    pipeline->error_text = NULL;
    pipeline->pre_filter_rejector = NULL;
    pipeline->scorers = 0;
    pipeline->examines_all = question->examines_all;
    pipeline->among = question->among;
}

struct resources pipeline_min_free_resources(struct pipeline *pipeline, const struct pod *pod)
{
    return pipeline->resource_filter
               ? pipeline->resource_filter->plugin->min_free_resources(pipeline->resource_filter->state, pod)
               : (struct resources){0};
}
