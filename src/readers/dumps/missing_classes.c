/* Refuses an input whose answer depends on a class that it lacks, or makes up that class. */
#include "readers/dumps/missing_classes.h"

#include "readers/dumps/pod_reader.h"

static bool makes_pods(const struct found_workload *workload)
{
    const struct controller_spec *spec = &workload->spec;
    if (controller_has_replicas(spec))
        return spec->replicas != 0;
    return spec->kind == CONTROLLER_DAEMON_SET || (spec->job.parallelism && !spec->cron.suspended);
}

/* If the input lists other classes, this one does not exist, and so it gets no stand-in. */
static void assume_unless_absent(struct read_context *in, struct objects *objects, const struct doc *pod)
{
    if (pod && !admission_absent_class(in->catalog, &objects->admission, pod))
        assume_classes(in, objects, pod);
}

void missing_classes_settle(struct read_context *in, const struct found_workloads *workloads, struct objects *objects)
{
    bool skips_unknown = objects->admission.skips_unknown;
    FOR_EACH (workload, workloads->all)
        if (!skips_unknown && workload->template && makes_pods(workload))
            admission_require_classes(in, &objects->admission, workload->template);
    FOR_EACH (pod, objects->pods) {
        if (!skips_unknown && !pod->spec)
            admission_require_classes(in, &objects->admission, pod->reduced);
        else
            assume_unless_absent(in, objects, pod->reduced);
    }
    FOR_EACH (workload, workloads->all)
        assume_unless_absent(in, objects, workload->template);
    FOR_EACH (template, objects->templates)
        if (skips_unknown)
            assume_unless_absent(in, objects, template->reduced);
}
