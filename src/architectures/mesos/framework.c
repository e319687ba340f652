#include "architectures/mesos/framework.h"

struct pass {
    struct scheduling *scheduling;
    struct framework *framework;
    struct transaction *transaction;
    uint64_t *among;
    node_array shared;              /* Agents with room that is free, but not offered to this framework. */
    VEC(struct resources) withheld; /* That room, for each of them. */
    size_t agents_left;             /* With room for the smallest pod in line. */
    struct map failed;              /* Classes. */
};

static bool is_spent(const struct pass *pass, const struct node *node)
{
    return !node_may_serve_line(pass->scheduling, node);
}

static void survey_offers(struct pass *pass)
{
    FOR_EACH (item, pass->framework->agents) {
        struct node *node = *item;
        if (!node->present)
            continue;
        struct resources withheld = node_spare(node, pass->framework->dealings.items[node->id].offered);
        bits_assign(pass->among, node->position, true);
        pass->agents_left += !is_spent(pass, node);
        if (!resources_cover((struct resources){0}, withheld)) {
            vec_push(&pass->shared, node);
            vec_push(&pass->withheld, withheld);
        }
    }
}

static bool plan(struct pass *pass, struct queued_pod *queued)
{
    uint64_t class = pod_class(&queued->pod);
    if (map_get(&pass->failed, class) && !queued->nominated && !queued->pod.gang)
        return false;
    for (size_t i = 0; i < pass->shared.count; i++)
        bits_assign(
            pass->among, pass->shared.items[i]->position,
            resources_cover(node_spare(pass->shared.items[i], pass->withheld.items[i]), pod_need(&queued->pod)));
    const struct decision *decision = transaction_ask(pass->scheduling, queued, pass->among, false);
    if (decision->kind != DECISION_NODE) {
        map_put(&pass->failed, class, queued);
        return false;
    }
    struct node *node = decision->node;
    transaction_plan(pass->scheduling, pass->transaction, queued, node);
    pass->agents_left -= pass->agents_left && is_spent(pass, node);
    return true;
}

/* Returns whether the framework goes on to its next job. */
static bool consider_job(struct pass *pass, const struct queued_job *job)
{
    size_t before = pass->transaction->picks.count;
    bool fits = true, hoards = job->worker->spec->hoards;
    for (struct queued_pod *queued = job->first; queued && (fits || !hoards); queued = queued->next)
        fits &= plan(pass, queued);
    if (fits || !hoards)
        return pass->agents_left;
    transaction_lift(pass->scheduling, pass->transaction, before);
    pass->transaction->picks.count = before;
    pass->framework->is_hoarding = true;
    for (struct queued_pod *queued = job->first; queued; queued = queued->next)
        queued_pod_hold(queued, "its framework hoards offers for the job", pass->scheduling->cluster);
    return false;
}

void framework_consider(struct scheduling *scheduling, struct framework *framework)
{
    struct worker *worker = framework->worker;
    struct pass pass = {scheduling, framework, transaction_create(worker),
                        g_new0(uint64_t, scheduling->cluster->columns.blocks + 1)};
    survey_offers(&pass);
    framework->has_new_offers = framework->is_hoarding = false;
    framework->changes_planned = scheduling_changes(scheduling);
    size_t jobs = 0, pods = 0;
    for (const struct queued_job *job = line_first(scheduling, worker->line); job; job = line_next(job)) {
        jobs++;
        pods += job->pods;
        if (!consider_job(&pass, job))
            break;
    }
    transaction_lift(scheduling, pass.transaction, 0);
    transaction_seal(scheduling, pass.transaction, worker_spend(scheduling, worker, 0, jobs, pods));
    g_free(pass.among);
    vec_free(&pass.shared);
    vec_free(&pass.withheld);
    map_free(&pass.failed);
}
