/* The PreFilter extension point, and what its plugins may ask of the cycle. Mirrors RunPreFilterPlugins in
 * pkg/scheduler/framework/runtime/framework.go. */
#include <stdarg.h>

#include "sched/fast/engine.h"

enum status_code cycle_reject(struct cycle *cycle, enum status_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(cycle->pipeline->rejection, format, arguments);
    va_end(arguments);
    return code;
}

void cycle_defer(struct cycle *cycle, int64_t until_us)
{
    cycle->pipeline->decision.is_deferred = true;
    cycle->pipeline->decision.deferred_until_us = until_us;
}

size_t cycle_reserve_deltas(struct cycle *cycle, size_t count)
{
    cycle->pipeline->delta_count += count;
    return cycle->pipeline->delta_count - count;
}

void cycle_allow_only(struct cycle *cycle, symbol node_name)
{
    struct pipeline *pipeline = cycle->pipeline;
    if (!symbols_contain((symbol_list){pipeline->named.items, pipeline->named.count}, node_name))
        vec_push(&pipeline->named, node_name);
}

/* Narrows the allowed names to those that the plugin has just given. */
static enum status_code intersect_names(struct pipeline *pipeline, const struct instance *instance)
{
    const struct instance *earlier = pipeline->restricting_plugin;
    size_t kept = 0;
    FOR_EACH (name, pipeline->named)
        if (!earlier || symbols_contain((symbol_list){pipeline->allowed.items, pipeline->allowed.count}, *name))
            pipeline->named.items[kept++] = *name;
    pipeline->allowed.count = pipeline->named.count = 0;
    for (size_t i = 0; i < kept; i++)
        vec_push(&pipeline->allowed, pipeline->named.items[i]);
    pipeline->restricting_plugin = instance;
    if (kept || !earlier)
        return STATUS_SUCCESS;
    const char *a = earlier->plugin->name, *b = instance->plugin->name;
    return cycle_reject(&pipeline->cycle, STATUS_UNRESOLVABLE,
                        "node(s) didn't satisfy plugin(s) [%s %s] simultaneously", strcmp(a, b) < 0 ? a : b,
                        strcmp(a, b) < 0 ? b : a);
}

static void list_active_filters(struct pipeline *pipeline)
{
    const struct hook_list *all = &pipeline->hooks[POINT_FILTER];
    for (size_t i = 0; i < all->count; i++) {
        const struct instance *filter = all->items[i];
        if (pipeline->skipped & bit(filter->slot))
            continue;
        pipeline->filters.items[pipeline->filters.count++] = filter;
        if (filter->plugin->add_remove_pod && filter->has_pre_filter)
            pipeline->add_remove_hooks.items[pipeline->add_remove_hooks.count++] = filter;
    }
}

bool run_pre_filter_plugins(struct pipeline *pipeline)
{
    pipeline->skipped = 0;
    pipeline->delta_count = pipeline->filters.count = pipeline->add_remove_hooks.count = 0;
    pipeline->restricting_plugin = NULL;
    for (size_t i = 0; i < pipeline->unprepared_filters.count; i++) {
        const struct instance *instance = pipeline->unprepared_filters.items[i];
        if (instance->plugin->pre_filter(instance->state, &pipeline->cycle) == STATUS_SKIP)
            pipeline->skipped |= bit(instance->slot);
    }
    pipeline->named.count = 0;
    const struct hook_list *hooks = &pipeline->hooks[POINT_PRE_FILTER];
    for (size_t i = 0; i < hooks->count; i++) {
        const struct instance *instance = hooks->items[i];
        enum status_code code = instance->plugin->pre_filter(instance->state, &pipeline->cycle);
        if (code == STATUS_SKIP) {
            pipeline->skipped |= bit(instance->slot);
            continue;
        }
        if (code == STATUS_SUCCESS && pipeline->named.count)
            code = intersect_names(pipeline, instance);
        if (code == STATUS_SUCCESS)
            continue;
        pipeline->pre_filter_rejector = instance;
        pipeline->pre_filter_code = code;
        /* After a rejection that preemption may lift, the other plugins still run, because what-ifs need their
         * state. */
        if (code == STATUS_UNRESOLVABLE)
            return false;
    }
    list_active_filters(pipeline);
    if (pipeline->cycle.takes_shortcuts)
        fast_begin_filtering(pipeline);
    return !pipeline->pre_filter_rejector;
}

bool pipeline_prepare_filters(struct pipeline *pipeline, const struct pod *pod)
{
    pipeline_begin_cycle(pipeline, &(struct question){.pod = pod});
    return pipeline->cycle.cluster->order.count && run_pre_filter_plugins(pipeline) && !pipeline->restricting_plugin;
}
