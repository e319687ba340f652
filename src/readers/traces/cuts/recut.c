/* Copies the kept events to the new trace, and repairs their references to pods and gangs. */
#include "readers/traces/cuts/recut.h"

#include "model/pod.h"

bool recut_begin(struct recut *recut, struct survey *survey, const struct doc *setting)
{
    if (survey->result->workload.recording)
        error_at(survey->in->err, setting->where, "write it as a native trace with 'podsim convert', and cut that",
                 "a recording cannot be cut as it is");
    if (failed(survey->in->err))
        return false;
    *recut = (struct recut){survey, survey_restart(survey), setting->where};
    if (failed(survey->in->err))
        workload_free(&recut->whole);
    return !failed(survey->in->err);
}

/* Notes the name both with and without its namespace, because a deletion need not give one. */
static void note_pod(struct recut *recut, const struct pod_spec *spec, const char *name)
{
    map_put(&recut->names, pod_identity(spec, name), name);
    map_put(&recut->names, hash_text(0, name), name);
}

/* Returns the event's `after` without the pods that were dropped. The text is valid until the next call. */
static const char *remaining_parents(struct recut *recut, const struct trace_event *event)
{
    g_auto(GStrv) names = g_strsplit(event->after, " ", -1);
    g_string_truncate(recut->after, 0);
    for (char **name = names; *name; name++)
        if (map_get(&recut->names, pod_identity(event->spec, *name)))
            g_string_append_printf(recut->after, "%s%s", recut->after->len ? " " : "", *name);
    return recut->after->str;
}

void recut_keep(struct recut *recut, struct trace_event event)
{
    if (recut->is_rehearsal) {
        if (event.kind == TRACE_POD &&
            (recut->whole.deletes_pods || map_get(&recut->whole.awaited, pod_identity(event.spec, event.name))))
            note_pod(recut, event.spec, event.name);
        return;
    }
    if (event.kind == TRACE_POD_DELETE &&
        !map_get(&recut->names, event.namespace
                                    ? pod_identity(&(struct pod_spec){.namespace = event.namespace}, event.name)
                                    : hash_text(0, event.name)))
        return;
    if (event.kind == TRACE_POD && *event.after)
        event.after = remaining_parents(recut, &event);
    if (event.gang)
        event.gang = event.gang->origin == GANG_NOT_FOUND ? NULL
                                                          : survey_gang(recut->survey, &event, event.gang->name,
                                                                        event.gang->min_members, event.gang->where);
    survey_add(recut->survey, &event, recut->where);
}

void recut_finish(struct recut *recut, recut_pass *pass, void *context)
{
    recut->after = g_string_new(NULL);
    FOR_EACH (pod, recut->survey->objects->pods)
        note_pod(recut, pod->spec, pod->name);
    recut->is_rehearsal = true;
    if (recut->whole.deletes_pods || map_count(&recut->whole.awaited))
        pass(recut, context);
    recut->is_rehearsal = false;
    pass(recut, context);
    g_string_free(recut->after, true);
    map_free(&recut->names);
    workload_free(&recut->whole);
}
