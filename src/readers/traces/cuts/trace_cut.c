/* Copies the kept events to the new trace, and repairs their references to pods and gangs. */
#include "readers/traces/cuts/trace_cut.h"

#include "model/pod.h"

bool trace_cut_begin(struct trace_cut *cut, struct trace_builder *builder, const struct doc *setting)
{
    if (builder->result->workload.recording)
        error_at(builder->in->err, setting->where, "write it as a native trace with 'podsim convert', and cut that",
                 "a recording cannot be cut as it is");
    if (failed(builder->in->err))
        return false;
    *cut = (struct trace_cut){builder, trace_builder_restart(builder), setting->where};
    if (failed(builder->in->err))
        workload_free(&cut->original);
    return !failed(builder->in->err);
}

/* Notes the name both with and without its namespace, because a deletion need not give one. */
static void note_pod(struct trace_cut *cut, const struct pod_spec *spec, const char *name)
{
    map_put(&cut->names, pod_identity(spec, name), name);
    map_put(&cut->names, hash_text(0, name), name);
}

/* Returns the event's `after` without the pods that were dropped. The text is valid until the next call. */
static const char *remaining_parents(struct trace_cut *cut, const struct trace_event *event)
{
    g_auto(GStrv) names = g_strsplit(event->after, " ", -1);
    g_string_truncate(cut->after, 0);
    for (char **name = names; *name; name++)
        if (map_get(&cut->names, pod_identity(event->spec, *name)))
            g_string_append_printf(cut->after, "%s%s", cut->after->len ? " " : "", *name);
    return cut->after->str;
}

void trace_cut_keep(struct trace_cut *cut, struct trace_event event)
{
    if (cut->is_dry_run) {
        if (event.kind == TRACE_POD &&
            (cut->original.deletes_pods || map_get(&cut->original.awaited, pod_identity(event.spec, event.name))))
            note_pod(cut, event.spec, event.name);
        return;
    }
    symbol namespace = trace_event_refers_to_pod(&event) ? trace_event_namespace(&event) : NULL;
    if (trace_event_refers_to_pod(&event) &&
        !map_get(&cut->names, hash_text(namespace ? hash_text(0, namespace) : 0, event.name)))
        return;
    if (event.kind == TRACE_POD && *event.after)
        event.after = remaining_parents(cut, &event);
    if (event.gang)
        event.gang = event.gang->origin == GANG_NOT_FOUND
                         ? NULL
                         : trace_builder_gang(cut->builder, &event, event.gang->name, event.gang->min_members,
                                              event.gang->where);
    trace_builder_add(cut->builder, &event, cut->where);
}

void trace_cut_finish(struct trace_cut *cut, trace_cut_pass *pass, void *context)
{
    cut->after = g_string_new(NULL);
    FOR_EACH (pod, cut->builder->objects->pods)
        note_pod(cut, pod->spec, pod->name);
    cut->is_dry_run = true;
    if (cut->original.deletes_pods || map_count(&cut->original.awaited))
        pass(cut, context);
    cut->is_dry_run = false;
    pass(cut, context);
    g_string_free(cut->after, true);
    map_free(&cut->names);
    workload_free(&cut->original);
}
