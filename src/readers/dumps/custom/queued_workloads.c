/* Refuses a workload whose start Kueue decides, because running it at once would give a wrong answer. */
#include "readers/dumps/custom/queued_workloads.h"

static const char queue_label[] = "kueue.x-k8s.io/queue-name";

symbol kueue_queue_of(struct read_context *in, const struct doc *object, const char *kind)
{
    const struct doc *queue = doc_get(doc_at(object, "metadata.labels"), queue_label),
                     *of_jobs = doc_get(doc_at(object, "spec.jobTemplate.metadata.labels"), queue_label);
    bool is_suspended = doc_text_is(object, "spec.suspend", "true");
    /* Kueue admits a Job by resuming it, so a dumped Job that is not suspended has been admitted. */
    if (strcmp(kind, "CronJob") == 0)
        queue = is_suspended ? NULL : of_jobs;
    else if (doc_at(object, "metadata.uid") && !is_suspended)
        queue = NULL;
    return queue ? read_symbol(in, queue) : NULL;
}

void queued_workloads_refuse(struct read_context *in, const struct found_workloads *found, bool skips_unknown)
{
    FOR_EACH (workload, found->all) {
        const struct controller_spec *spec = &workload->spec;
        if (!workload->kueue_queue || !workload->template)
            continue;
        if (skips_unknown)
            warnings_add(in->warnings,
                         "%s: the %s %s is in the Kueue queue %s; such workloads start at once, unless they are "
                         "suspended",
                         PLACE(spec->where), spec->kind_name, spec->name, workload->kueue_queue);
        else
            error_at(in->err, spec->where, "--skip-unknown runs it without Kueue and its quotas",
                     "the %s %s is in the Kueue queue %s, and podsim does not simulate Kueue", spec->kind_name,
                     spec->name, workload->kueue_queue);
        return;
    }
}
