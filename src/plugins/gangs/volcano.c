/* The plugin that replaces kube-scheduler's queue with the cycle of kube-batch and Volcano, which is in
 * src/sched/batch. It has no upstream file of its own. config/volcano.c writes its arguments from a Volcano
 * configuration. */
#include "base/clock.h"
#include "plugins/registry.h"
#include "sched/batch/policy.h"

static void read_plugins(struct read_context *in, const struct doc *list, double factor, struct batch_policy *policy)
{
    enum { PRIORITY = ORDER_BY_PRIORITY, GANG = ORDER_BY_READINESS, PROPORTION = JOB_ORDERS, OVERCOMMIT };
    unsigned seen = 0;
    DOC_EACH (name, field_list(list, in->err)) {
        int plugin =
            field_choice(name, PRIORITY, NAMES("priority", "gang", "drf", "proportion", "overcommit"), in->err);
        if (plugin < JOB_ORDERS && !(seen >> plugin & 1))
            policy->orders[policy->order_count++] = (enum job_order)plugin;
        seen |= 1U << plugin;
    }
    policy->has_priority = seen >> PRIORITY & 1;
    policy->has_gang = seen >> GANG & 1;
    policy->has_proportion = seen >> PROPORTION & 1;
    policy->overcommit_factor = seen >> OVERCOMMIT & 1 ? factor : 0;
}

static const void *configure(struct read_context *in, const struct doc *doc)
{
    struct batch_policy policy = {field_duration_us(doc_get(doc, "period"), SECOND_US, in->err)};
    if (!doc_get(doc, "actions"))
        error_at(in->err, doc ? doc->where : (struct where){0},
                 "give Volcano's own configuration to --config, or --config volcano",
                 "the plugin Volcano has no actions");
    else if (!policy.period_us)
        error_at(in->err, doc_get(doc, "period")->where, "Volcano's is 1s", "the period must be longer than zero");
    DOC_EACH (action, field_list(doc_get(doc, "actions"), in->err))
        *(bool *[]){&policy.enqueues, &policy.allocates,
                    &policy.backfills}[field_choice(action, 0, NAMES("enqueue", "allocate", "backfill"), in->err)] =
            true;
    read_plugins(in, doc_get(doc, "plugins"), field_number(doc_get(doc, "overcommitFactor"), 1.2, 1, 1e6, in->err),
                 &policy);
    return arena_copy(&in->catalog->arena, &policy, sizeof policy);
}

/* Only pods that get a single attempt use the queue, because they do not wait for a cycle. */
static struct queue_key queue_sort(void *state, const struct pod *pod, int64_t timestamp_us)
{
    return (struct queue_key){0, timestamp_us};
}

const struct plugin plugin_volcano = {
    .name = "Volcano",
    .summary = "takes jobs and queues in turn, once a period, as kube-batch and Volcano do",
    .arguments = NAMES("actions", "plugins", "period", "overcommitFactor"),
    .points = AT(QUEUE_SORT),
    .dependence = DEPENDS_ON_CLUSTER,
    .needs = NEEDS_BATCH_CYCLE,
    .configure = configure,
    .queue_sort = queue_sort,
};
