/* Asks the right pipeline about a pod, and reports the answer if the user wants that pod explained. */
#include "sched/scheduler_parts.h"

struct pipeline *scheduler_pipeline_for(const struct scheduler *scheduler, const struct pod *pod)
{
    const struct profile *profile =
        config_profile_for(scheduler->config, scheduler->cluster->catalog, pod->spec->scheduler_name);
    return profile ? scheduler->pipelines.items[profile - scheduler->config->profiles.items] : NULL;
}

static struct explanation *explain(struct scheduler *scheduler, struct question question)
{
    const struct pod *pod = question.pod;
    struct pipeline *pipeline = scheduler_pipeline_for(scheduler, pod);
    if (!pipeline)
        return explanation_create(
            pod, EXPLAINED_ERROR,
            FORMAT("no profile is called '%s', so the pod is never attempted", pod->spec->scheduler_name));
    return pipeline_explain(pipeline, question);
}

struct explanation *scheduler_explain(struct scheduler *scheduler, const struct pod *pod, const struct node *nominated)
{
    return explain(scheduler,
                   (struct question){.pod = pod, .nominated = nominated, .start_index = scheduler->start_index});
}

struct explanation *scheduler_explain_first(struct scheduler *scheduler, const struct pod *pod,
                                            const struct node *nominated)
{
    return explain(scheduler, (struct question){.pod = pod, .nominated = nominated});
}

void scheduler_report_attempt(struct scheduler *scheduler, const struct queued_pod *queued, int64_t now_us)
{
    if (queued->is_explain_target)
        scheduler->listener(scheduler->listener_context, &queued->pod,
                            scheduler_explain(scheduler, &queued->pod, queued->nominated), now_us);
}

void scheduler_report(struct scheduler *scheduler, const struct queued_pod *queued, struct question question,
                      int64_t now_us)
{
    if (queued->is_explain_target)
        scheduler->listener(scheduler->listener_context, &queued->pod, pipeline_explain(queued->pipeline, question),
                            now_us);
}

void scheduler_advance_start(struct scheduler *scheduler, size_t examined)
{
    scheduler->start_index = (scheduler->start_index + examined) % scheduler->cluster->order.count;
}

const struct decision *scheduler_decide(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us)
{
    scheduler_report_attempt(scheduler, queued, now_us);
    struct question question = {.pod = &queued->pod,
                                .nominated = queued->nominated,
                                .start_index = scheduler->start_index,
                                .skips_post_filter = queued->has_one_attempt || scheduler->batch};
    const struct decision *decision = pipeline_decide(queued->pipeline, &question);
    if (decision->walked)
        scheduler_advance_start(scheduler, decision->examined);
    return decision;
}
