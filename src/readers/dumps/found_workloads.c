/* Reads workload objects, and the run times of finished Job pods. */
#include "readers/dumps/found_workloads.h"

#include "base/clock.h"
#include "model/pod_doc.h"
#include "readers/dumps/custom/queued_workloads.h"
#include "readers/dumps/pod_reader.h"
#include "text/field.h"
#include "text/time_text.h"

/* Returns how long the container sleeps if its command does nothing else, and otherwise TIME_NEVER. Such commands are
 * common in examples and load tests. The command itself is not kept. */
static int64_t sleep_us(const struct doc *container)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *const *key = NAMES("command", "args"); *key; key++)
        DOC_EACH (word, doc_get(container, *key))
            g_string_append_printf(line, " %s", word->text ? word->text : "?");
    int64_t duration_us = TIME_NEVER;
    if (g_regex_match_simple("^( (\\S*/)?(ba|a|da)?sh -c)? (\\S*/)?sleep [0-9.]+[smhd]?\\s*$", line->str, G_REGEX_RAW,
                             0))
        duration_read(strrchr(g_strchomp(line->str), ' ') + 1, "sleep", container->where, &duration_us,
                      &(struct error){0});
    return duration_us;
}

/* The podsim/duration annotation of the object or its template, or else the length of a lone container's sleep. */
static int64_t read_stated_duration_us(struct read_context *in, const struct doc *object, const struct doc *template)
{
    const struct doc *stated = annotation_of(object, ANNOTATION_DURATION),
                     *containers = doc_at(template, "spec.containers");
    stated = stated ? stated : annotation_of(template, ANNOTATION_DURATION);
    return field_duration_us(stated, doc_count(containers) == 1 ? sleep_us(containers->first) : TIME_NEVER, in->err);
}

static struct selector read_selector(struct read_context *in, const struct doc *object, const struct doc *template,
                                     const char *kind)
{
    const struct doc *selector = doc_at(object, "spec.selector");
    if (selector && strcmp(kind, "ReplicationController") != 0)
        return selector_read(in, selector);
    return selector_read_map(in, selector ? selector : doc_at(template, "metadata.labels"));
}

static struct claim read_claim_template(struct read_context *in, const struct doc *doc, symbol namespace)
{
    struct claim claim = claim_read(in, doc);
    claim.namespace = namespace;
    return claim;
}

uint64_t template_hash_of(struct arena *arena, struct doc *reduced)
{
    doc_remove(doc_ensure(arena, doc_ensure(arena, reduced, "metadata", DOC_MAP), "labels", DOC_MAP),
               LABEL_TEMPLATE_HASH);
    return doc_hash(0, reduced);
}

static void read_template(struct read_context *in, struct found_workload *workload, const struct doc *template)
{
    struct arena scratch = {0};
    struct doc *reduced = pod_doc_reduce(&scratch, template, true, in->err);
    pod_doc_keep_annotations(in, &scratch, reduced, template);
    /* Keep only templates that can still make pods. A dump has up to ten old ReplicaSets for each Deployment, and many
     * finished Jobs. */
    if (!workload->is_over && (workload->spec.replicas || strcmp(workload->parent_kind, "Deployment") != 0))
        workload->template = doc_copy(&in->catalog->arena, reduced);
    workload->template_hash = template_hash_of(&scratch, reduced);
    arena_free(&scratch);
}

static bool has_condition(const struct doc *object, const char *type)
{
    return doc_text_is(condition_of(object, type), "status", "True");
}

/* Returns how long each pod of a Job ran, or of a CronJob's latest Job, if the status says so. */
static int64_t read_status_duration_us(struct read_context *in, const struct doc *object,
                                       const struct controller_spec *spec)
{
    bool is_cron = spec->kind == CONTROLLER_CRON_JOB;
    int64_t start_us = read_timestamp_us(in, doc_at(object, is_cron ? "status.lastScheduleTime" : "status.startTime"));
    int64_t end_us =
        read_timestamp_us(in, doc_at(object, is_cron ? "status.lastSuccessfulTime" : "status.completionTime"));
    return start_us && end_us > start_us ? (end_us - start_us) / job_waves(&spec->job) : TIME_NEVER;
}

const struct found_workload *found_workloads_add(struct read_context *in, struct found_workloads *found,
                                                 const struct doc *object, symbol kind, const struct doc *template)
{
    symbol namespace = read_namespace(in, object),
           name = read_symbol(in, field_required(object, "metadata.name", in->err));
    const struct doc *parent = controller_of(in, object),
                     *hash = doc_get(doc_at(template, "metadata.labels"), LABEL_TEMPLATE_HASH);
    struct found_workload workload = {
        .spec = controller_spec_read(in, object, kind, namespace, name),
        .parent_kind = read_symbol(in, doc_get(parent, "kind")),
        .parent = read_symbol(in, doc_get(parent, "name")),
        .deployment = deployment_of_replica_set(in->catalog, name, field_text(hash, NULL, in->err)),
        .revision_number =
            field_integer(annotation_of(object, "deployment.kubernetes.io/revision"), 0, 0, INT64_MAX, in->err),
        .update_revision = read_symbol(in, doc_at(object, "status.updateRevision")),
        .selector = read_selector(in, object, template, kind),
        .kueue_queue = kueue_queue_of(in, object, kind),
        .stated_duration_us = TIME_NEVER,
        .is_over = has_condition(object, "Complete") || has_condition(object, "Failed") ||
                   doc_at(object, "status.completionTime") || doc_at(object, "metadata.deletionTimestamp"),
    };
    if (workload.spec.kind >= CONTROLLER_JOB)
        workload.stated_duration_us = read_stated_duration_us(in, object, template);
    workload.status_duration_us =
        workload.spec.kind >= CONTROLLER_JOB ? read_status_duration_us(in, object, &workload.spec) : TIME_NEVER;
    if (workload.spec.kind == CONTROLLER_JOB && workload.status_duration_us != TIME_NEVER)
        vec_push(&found->finished_jobs,
                 (struct finished_run){job_family(in->catalog, namespace, name), workload.status_duration_us});
    READ_LIST(in, struct claim, workload.claims, item, doc_at(object, "spec.volumeClaimTemplates"),
              read_claim_template(in, item, namespace));
    if (template)
        read_template(in, &workload, template);
    else if (!workload.spec.is_dumped &&
             (doc_at(object, "spec.replicas") ? workload.spec.replicas
                                              : strcmp(kind, "ReplicaSet") != 0 && strcmp(kind, "StatefulSet") != 0))
        warnings_add_once(in->warnings, "no template", "%s: the %s %s has no pod template; such objects make no pods",
                          PLACE(object->where), kind, name);
    workload.template_hash +=
        (uint64_t)field_integer(annotation_of(object, ANNOTATION_HASH_OFFSET), 0, INT64_MIN, INT64_MAX, in->err);
    vec_push(&found->all, workload);
    return &vec_last(&found->all);
}

symbol job_family(struct catalog *catalog, symbol namespace, const char *name)
{
    /* A CronJob names each Job by appending its scheduled time, in minutes since 1970. */
    const char *dash = strrchr(name, '-');
    bool is_dated = dash && strlen(dash + 1) >= 8 && !dash[1 + strspn(dash + 1, "0123456789")];
    return catalog_intern(catalog,
                          FORMAT("%s/%.*s", namespace, is_dated ? (int)(dash - name) : (int)strlen(name), name));
}

bool found_workloads_note_finished(struct read_context *in, struct found_workloads *found, const struct doc *pod)
{
    const struct doc *owner = controller_of(in, pod);
    int64_t started_us = read_timestamp_us(in, doc_at(pod, "status.startTime")), finished_us = pod_finished_us(in, pod);
    if (!doc_text_is(pod, "status.phase", "Succeeded") || !doc_text_is(owner, "kind", "Job") || !started_us ||
        finished_us < started_us)
        return false;
    vec_push(&found->finished,
             (struct finished_run){job_family(in->catalog, read_namespace(in, pod), doc_text_at(owner, "name")),
                                   finished_us - started_us});
    return true;
}

void found_workloads_free(struct found_workloads *found)
{
    vec_free(&found->all);
    vec_free(&found->finished);
    vec_free(&found->finished_jobs);
}
