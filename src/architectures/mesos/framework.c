/* A Mesos framework's scheduler, which places its jobs within the resources that it has been offered. */
#include "architectures/mesos/framework.h"

/* The state of one pass over the framework's job queue. */
struct pass {
    struct scheduling *scheduling;
    struct framework *framework;
    struct transaction *transaction;
    /* A bit set of the positions of the nodes that the current pod may use. */
    uint64_t *among;
    node_array shared;              /* Agents that also have free resources which are not offered to this framework. */
    VEC(struct resources) withheld; /* Those resources, for each agent in `shared`. */
    size_t agents_left;             /* How many agents still have room for the smallest queued pod. */
    struct map failed;              /* The classes of pods that have failed to fit in this pass. */
};

static bool is_full(const struct pass *pass, const struct node *node)
{
    return !node_may_fit_queued_pod(pass->scheduling, node);
}

static void survey_offers(struct pass *pass)
{
    FOR_EACH (item, pass->framework->agents) {
        struct node *node = *item;
        if (!node->present)
            continue;
        struct resources withheld = node_free_beyond(node, pass->framework->offer_states.items[node->id].offered);
        bits_assign(pass->among, node->position, true);
        pass->agents_left += !is_full(pass, node);
        if (!resources_cover((struct resources){0}, withheld)) {
            vec_push(&pass->shared, node);
            vec_push(&pass->withheld, withheld);
        }
    }
}

/* Plans the pod onto one of the offers. Returns whether it fits. */
static bool plan(struct pass *pass, struct queued_pod *queued)
{
    uint64_t class = pod_class(&queued->pod);
    if (map_get(&pass->failed, class) && !queued->nominated && !queued->pod.gang)
        return false;
    for (size_t i = 0; i < pass->shared.count; i++)
        bits_assign(
            pass->among, pass->shared.items[i]->position,
            resources_cover(node_free_beyond(pass->shared.items[i], pass->withheld.items[i]), pod_need(&queued->pod)));
    const struct decision *decision = transaction_decide(pass->scheduling, queued, pass->among, false);
    if (decision->kind != DECISION_NODE) {
        map_put(&pass->failed, class, queued);
        return false;
    }
    struct node *node = decision->node;
    transaction_plan(pass->scheduling, pass->transaction, queued, node);
    pass->agents_left -= pass->agents_left && is_full(pass, node);
    return true;
}

/* Plans the job's pods. A hoarding framework plans all of them or none. Returns whether to go on to the next job. */
static bool consider_job(struct pass *pass, const struct queued_job *job)
{
    size_t before = pass->transaction->picks.count;
    bool fits = true, hoards = job->worker->spec->hoards;
    for (struct queued_pod *queued = job->first; queued && (fits || !hoards); queued = queued->next)
        fits &= plan(pass, queued);
    if (fits || !hoards)
        return pass->agents_left;
    transaction_unplan(pass->scheduling, pass->transaction, before);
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
    for (const struct queued_job *job = job_queue_first(scheduling, worker->job_queue); job;
         job = job_queue_next(job)) {
        jobs++;
        pods += job->pods;
        if (!consider_job(&pass, job))
            break;
    }
    transaction_unplan(scheduling, pass.transaction, 0);
    transaction_submit(scheduling, pass.transaction, worker_spend(scheduling, worker, 0, jobs, pods));
    g_free(pass.among);
    vec_free(&pass.shared);
    vec_free(&pass.withheld);
    map_free(&pass.failed);
}
