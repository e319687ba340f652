/* Runs the filters on one node: as it is, with the pods that are nominated to it, or in a what-if. Mirrors
 * RunFilterPlugins and RunFilterPluginsWithNominatedPods in pkg/scheduler/framework/runtime/framework.go. */
#include "sched/fast/engine.h"

static struct filter_result run_filter_plugins(struct pipeline *pipeline, const struct node_view *view, size_t first)
{
    for (size_t i = first; i < pipeline->filters.count; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        if (!filter->has_pre_filter && filter->plugin->error_without_pre_filter) {
            pipeline->error_plugin = filter->plugin->name;
            pipeline->error_text = filter->plugin->error_without_pre_filter;
            pipeline->error_in_score = false;
            return (struct filter_result){{STATUS_UNRESOLVABLE, 0}, filter->slot};
        }
        struct status status = filter->plugin->filter(filter->state, &pipeline->cycle, view);
        if (status.code != STATUS_SUCCESS)
            return (struct filter_result){status, filter->slot};
    }
    return (struct filter_result){FITS, 0};
}

void cycle_fail_filter(const struct cycle *cycle, const char *plugin, const char *text, const char *wait_reason)
{
    struct pipeline *pipeline = cycle->pipeline;
    if (cycle->is_in_post_filter) {
        if (!pipeline->cycle.what_if_errors++)
            g_string_truncate(pipeline->filter_errors, 0);
        if (cycle->post_filter_text)
            g_string_append_printf(pipeline->filter_errors, "%srunning \"%s\" filter plugin: %s",
                                   pipeline->filter_errors->len ? ", " : "", plugin, text);
        return;
    }
    pipeline->error_plugin = plugin;
    pipeline->error_text = g_string_assign(pipeline->filter_errors, text)->str;
    pipeline->error_in_score = false;
    pipeline->cycle.wait_reason = wait_reason;
}

void cycle_note_what_if_errors(struct cycle *cycle)
{
    g_string_printf(cycle->post_filter_text, cycle->what_if_errors > 1 ? "preemption: [%s]" : "preemption: %s",
                    cycle->pipeline->filter_errors->str);
}

static void begin(const struct pipeline *pipeline, struct what_if *what_if, const struct node_view *from)
{
    requested_copy(&what_if->requested, from->requested, pipeline->cycle.cluster->catalog->resource_count);
    vec_reserve(&what_if->deltas, pipeline->delta_count + 1);
    for (size_t slot = 0; slot < pipeline->delta_count; slot++)
        what_if->deltas.items[slot] = view_delta(from, slot);
    what_if->changes.count = 0;
    FOR_EACH (change, from->changes)
        vec_push(&what_if->changes, *change);
    what_if->view = (struct node_view){from->node,
                                       &what_if->requested.requested,
                                       what_if->deltas.items,
                                       {what_if->changes.items, what_if->changes.count}};
}

static void apply(struct pipeline *pipeline, struct what_if *what_if, const struct pod *pod, uint64_t cards, int sign)
{
    requested_count(&what_if->requested.requested, pod, cards, sign);
    for (size_t i = 0; i < pipeline->add_remove_hooks.count; i++) {
        const struct instance *instance = pipeline->add_remove_hooks.items[i];
        instance->plugin->add_remove_pod(instance->state, &pipeline->cycle, what_if->view.node, pod, sign,
                                         what_if->deltas.items);
    }
    /* Only volumes are counted from the list of changes. */
    if (pod->spec->volumes.count) {
        vec_push(&what_if->changes, (struct change){pod, sign});
        what_if->view.changes.items = what_if->changes.items;
        what_if->view.changes.count = what_if->changes.count;
    }
}

/* The pod has to yield to nominated pods of equal or higher priority. The node must pass both with and without them,
 * because they may never arrive. */
static struct filter_result run_filter_plugins_with_nominated_pods(struct pipeline *pipeline,
                                                                   const struct node_view *view, size_t first)
{
    const struct pod *pod = pipeline->cycle.pod;
    struct what_if *with_nominees = NULL;
    FOR_EACH (nominee, view->node->nominees) {
        if (*nominee == pod || (*nominee)->priority < pod->priority)
            continue;
        if (!with_nominees)
            begin(pipeline, with_nominees = &pipeline->with_nominees, view);
        apply(pipeline, with_nominees, *nominee,
              requested_pick_cards(&with_nominees->requested.requested, (*nominee)->requests.gpu_milli), 1);
    }
    if (with_nominees) {
        struct filter_result filter_result = run_filter_plugins(pipeline, &with_nominees->view, first);
        if (filter_result.status.code != STATUS_SUCCESS)
            return filter_result;
    }
    return run_filter_plugins(pipeline, view, first);
}

struct filter_result pipeline_filter_node(struct pipeline *pipeline, const struct node *node)
{
    return run_filter_plugins_with_nominated_pods(pipeline,
                                                  &(struct node_view){.node = node, .requested = &node->requested}, 0);
}

void cycle_begin_what_if(struct cycle *cycle, const struct node *node)
{
    begin(cycle->pipeline, &cycle->pipeline->what_if, &(struct node_view){.node = node, .requested = &node->requested});
}

void cycle_change_what_if(struct cycle *cycle, const struct placed_pod *placed, int sign)
{
    apply(cycle->pipeline, &cycle->pipeline->what_if, placed->pod, placed->cards, sign);
}

struct filter_result cycle_filter_what_if(struct cycle *cycle)
{
    struct pipeline *pipeline = cycle->pipeline;
    size_t first = cycle->takes_shortcuts ? fast_filters_known_to_pass(pipeline) : 0;
    return run_filter_plugins_with_nominated_pods(pipeline, &pipeline->what_if.view, first);
}

bool cycle_lacked_resources(const struct cycle *cycle, struct filter_result filter_result)
{
    return &cycle->pipeline->instances[filter_result.slot] == cycle->pipeline->resource_filter;
}
