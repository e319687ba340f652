/* Judging one node: as it is, with the pods nominated to it, or with some of its pods taken away. */
#include "sched/pipeline_parts.h"

static struct judgement run_filters(struct pipeline *pipeline, const struct node_view *view, size_t first)
{
    for (size_t i = first; i < pipeline->filters.count; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        if (!filter->has_pre_filter && filter->plugin->error_without_pre_filter) {
            pipeline->error_plugin = filter->plugin->name;
            pipeline->error_text = filter->plugin->error_without_pre_filter;
            pipeline->error_in_score = false;
            return (struct judgement){{VERDICT_UNRESOLVABLE, 0}, filter->slot};
        }
        struct verdict verdict = filter->plugin->filter(filter->state, &pipeline->cycle, view);
        if (verdict.code != VERDICT_FITS)
            return (struct judgement){verdict, filter->slot};
    }
    return (struct judgement){FITS, 0};
}

static void begin(const struct pipeline *pipeline, struct what_if *what_if, const struct node_view *from)
{
    usage_copy(&what_if->usage, from->usage, pipeline->cycle.cluster->catalog->resource_count);
    vec_reserve(&what_if->deltas, pipeline->delta_count + 1);
    for (size_t slot = 0; slot < pipeline->delta_count; slot++)
        what_if->deltas.items[slot] = view_delta(from, slot);
    what_if->changes.count = 0;
    FOR_EACH (change, from->changes)
        vec_push(&what_if->changes, *change);
    what_if->view = (struct node_view){
        from->node, &what_if->usage.usage, what_if->deltas.items, {what_if->changes.items, what_if->changes.count}};
}

static void apply(struct pipeline *pipeline, struct what_if *what_if, const struct pod *pod, uint64_t cards, int sign)
{
    usage_count(&what_if->usage.usage, pod, cards, sign);
    for (size_t i = 0; i < pipeline->adjusters.count; i++) {
        const struct instance *instance = pipeline->adjusters.items[i];
        instance->plugin->adjust(instance->state, &pipeline->cycle, what_if->view.node, pod, sign,
                                 what_if->deltas.items);
    }
    /* Only volumes are counted from the list of changes. */
    if (pod->spec->volumes.count) {
        vec_push(&what_if->changes, (struct change){pod, sign});
        what_if->view.changes.items = what_if->changes.items;
        what_if->view.changes.count = what_if->changes.count;
    }
}

/* The node must pass both with and without the nominees that the pod has to yield to: they may never arrive. */
static struct judgement judge(struct pipeline *pipeline, const struct node_view *view, size_t first)
{
    const struct pod *pod = pipeline->cycle.pod;
    struct what_if *crowded = NULL;
    FOR_EACH (nominee, view->node->nominees) {
        if (*nominee == pod || (*nominee)->priority < pod->priority)
            continue;
        if (!crowded)
            begin(pipeline, crowded = &pipeline->with_nominees, view);
        apply(pipeline, crowded, *nominee, usage_pick_cards(&crowded->usage.usage, (*nominee)->demand.gpu_milli), 1);
    }
    if (crowded) {
        struct judgement judgement = run_filters(pipeline, &crowded->view, first);
        if (judgement.verdict.code != VERDICT_FITS)
            return judgement;
    }
    return run_filters(pipeline, view, first);
}

struct judgement pipeline_judge_node(struct pipeline *pipeline, const struct node *node)
{
    return judge(pipeline, &(struct node_view){.node = node, .usage = &node->usage}, 0);
}

void cycle_begin_what_if(struct cycle *cycle, const struct node *node)
{
    begin(cycle->pipeline, &cycle->pipeline->what_if, &(struct node_view){.node = node, .usage = &node->usage});
}

void cycle_change(struct cycle *cycle, const struct resident *resident, int sign)
{
    apply(cycle->pipeline, &cycle->pipeline->what_if, resident->pod, resident->cards, sign);
}

struct judgement cycle_judge_what_if(struct cycle *cycle)
{
    struct pipeline *pipeline = cycle->pipeline;
    /* A node that is worth a what-if has passed the leading filters, unless it was never filtered. */
    size_t first = cycle->takes_shortcuts && !pipeline->pre_filter_rejector ? pipeline->active_leading : 0;
    return judge(pipeline, &pipeline->what_if.view, first);
}

bool cycle_lacked_room(const struct cycle *cycle, struct judgement judgement)
{
    return &cycle->pipeline->instances[judgement.slot] == cycle->pipeline->room_filter;
}

bool cycle_room_comes_first(const struct cycle *cycle, struct room *need)
{
    struct pipeline *pipeline = cycle->pipeline;
    *need = pipeline_least_room(pipeline, cycle->pod);
    return cycle->takes_shortcuts && !pipeline->pre_filter_rejector &&
           pipeline->filters.count > pipeline->active_leading &&
           pipeline->filters.items[pipeline->active_leading] == pipeline->room_filter;
}

uint64_t cycle_only_room_matters(const struct cycle *cycle, size_t block, uint64_t asked, uint64_t *barred)
{
    const struct pipeline *pipeline = cycle->pipeline;
    for (size_t i = pipeline->active_leading + 1; i < pipeline->filters.count && asked; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        asked =
            filter->plugin->steady_batch ? filter->plugin->steady_batch(filter->state, cycle, block, asked, barred) : 0;
    }
    return asked;
}
