/* Reads kube-state-metrics' series, and groups what they say by pod and by node. Series that repeat one another are
 * merged, and never added up. history.h says where the format is specified. */
#include <math.h>

#include "base/hash.h"
#include "model/pod_doc.h"
#include "readers/recordings/history.h"
#include "text/field.h"
#include "text/number.h"

struct sample {
    int64_t time_us;
    double value;
};

struct series {
    struct history *history;
    const char *name;
    const struct doc *labels;
    VEC(struct sample) samples;
};

/* Returns the value of a label as kube-state-metrics exported it. Prometheus renames such a label to exported_KEY if it
 * clashes with a label of the scrape target. */
static const char *label(const struct series *series, const char *key)
{
    const struct doc *exported = doc_get(series->labels, FORMAT("exported_%s", key));
    return exported && exported->text ? exported->text : doc_text_at(series->labels, key);
}

/* Replaces all but letters and digits with underscores, and with `in_snake_case` also turns camelCase into snake_case.
 * The caller frees the result. */
static char *prometheus_spelling(const char *name, bool in_snake_case)
{
    GString *text = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (in_snake_case && at > name && g_ascii_isupper(*at) && (g_ascii_islower(at[-1]) || g_ascii_isdigit(at[-1])))
            g_string_append_c(text, '_');
        g_string_append_c(text, !g_ascii_isalnum(*at) ? '_' : in_snake_case ? g_ascii_tolower(*at) : *at);
    }
    return g_string_free(text, false);
}

/* Maps both spellings of a name back to it. If two names have the same spelling, the one that sorts first wins, so that
 * the result does not depend on hash order. */
static void note_original(void *name, void *unused, void *context)
{
    struct history *history = context;
    for (int in_snake_case = 0; in_snake_case < 2; in_snake_case++) {
        g_autofree char *changed = prometheus_spelling(name, in_snake_case);
        const char *other = map_get(&history->originals, hash_text(0, changed));
        if (strcmp(changed, name) != 0 && (!other || strcmp(name, other) < 0))
            map_put(&history->originals, hash_text(0, changed), name);
    }
}

/* Returns the Kubernetes name behind a name such as kubernetes_io_os. The respelling cannot be reversed, but the
 * original is usually among the dump's symbols or Kubernetes' well-known names. If it is not, `name` is kept. */
static symbol original_of(struct history *history, const char *name)
{
    struct catalog *catalog = history->in->catalog;
    if (!map_count(&history->originals)) {
        for (const char *const *known =
                 NAMES(LABEL_TEMPLATE_HASH, LABEL_REVISION_HASH, LABEL_GPU_MODEL, "kubernetes.io/os",
                       "kubernetes.io/arch", "node.kubernetes.io/instance-type", "app.kubernetes.io/name",
                       "karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool",
                       "kubernetes.azure.com/agentpool", "hugepages-2Mi", "hugepages-1Gi", "amd.com/gpu");
             *known; known++)
            catalog_intern(catalog, *known);
        g_hash_table_foreach(catalog->symbols, note_original, history);
    }
    symbol original = map_get(&history->originals, hash_text(0, name));
    return original ? original : catalog_intern(catalog, name);
}

/* Rounds here. Values are doubles, and reading them as quantities would round 0.1 + 0.2 cores up. */
static symbol amount_of(const struct series *series, const char *resource, double value)
{
    bool is_cpu = strcmp(resource, "cpu") == 0;
    return catalog_intern(series->history->in->catalog,
                          FORMAT(is_cpu ? "%.0fm" : "%.0f", is_cpu ? value * 1000 : value));
}

/* Sets `holder[section][resource]` to the value of the series' last sample. */
static void put_amount(const struct series *series, struct doc *holder, const char *section, const char *resource)
{
    struct history *history = series->history;
    symbol name = original_of(history, resource);
    if (!strchr(name, '/') && !strchr(name, '-') && !g_strv_contains(NAMES("cpu", "memory", "pods"), name))
        name = catalog_intern(history->in->catalog, FORMAT("prometheus/%s", name));
    pod_doc_set(&history->arena, holder, section, name, amount_of(series, name, vec_last(&series->samples).value));
}

/* Copies the series' labels that start with `prefix` to `holder[section]`, under their Kubernetes names. */
static void put_prefixed(const struct series *series, const char *prefix, struct doc *holder, const char *section)
{
    DOC_EACH (entry, series->labels)
        if (g_str_has_prefix(entry->key, prefix) && entry->text)
            pod_doc_set(&series->history->arena, holder, section,
                        original_of(series->history, entry->key + strlen(prefix)), entry->text);
}

/* Makes a map from the series' labels. `pairs` holds each label's name, followed by the key to give it. */
static struct doc *entry_from(const struct series *series, const char *const *pairs)
{
    struct arena *arena = &series->history->arena;
    struct doc *entry = doc_new(arena, DOC_MAP, series->labels->where);
    for (; *pairs; pairs += 2)
        if (*label(series, pairs[0]))
            doc_append(entry, pairs[1], doc_new_string(arena, label(series, pairs[0]), entry->where));
    return entry;
}

static void cover(struct sample_range *seen, const struct series *series)
{
    int64_t first_us = series->samples.items[0].time_us;
    *seen = (struct sample_range){seen->first_us ? MIN(seen->first_us, first_us) : first_us,
                                  MAX(seen->last_us, vec_last(&series->samples).time_us)};
}

/* Reads a sample whose value is a Unix time in seconds. Returns 0 if the value is out of range. */
static int64_t time_in(const struct sample *sample)
{
    return sample->value > 0 && sample->value < to_seconds(TIME_LIMIT_US) ? llround(sample->value) * SECOND_US : 0;
}

/* Keeps the earlier of the two times. Zero means no time. */
static void keep_earliest(int64_t *earliest_us, int64_t time_us)
{
    if (time_us && (!*earliest_us || time_us < *earliest_us))
        *earliest_us = time_us;
}

static int64_t first_true_us(const struct series *series)
{
    FOR_EACH (sample, series->samples)
        if (sample->value > 0)
            return sample->time_us;
    return 0;
}

static struct doc *container_of(const struct series *series, struct doc *spec, const char *list)
{
    struct arena *arena = &series->history->arena;
    struct doc *containers = doc_ensure(arena, spec, list, DOC_LIST);
    for (struct doc *container = containers->first; container; container = container->next)
        if (doc_text_is(container, "name", label(series, "container")))
            return container;
    return doc_append(containers, NULL, entry_from(series, NAMES("container", "name")));
}

static void read_pod_spec(const struct series *series, struct doc *pod, const char *name)
{
    struct arena *arena = &series->history->arena;
    struct doc *spec = doc_ensure(arena, pod, "spec", DOC_MAP);
    const char *list = g_str_has_prefix(name, "init_") ? "initContainers" : "containers";
    if (g_str_has_suffix(name, "container_resource_requests") || g_str_has_suffix(name, "container_resource_limits")) {
        put_amount(series, doc_ensure(arena, container_of(series, spec, list), "resources", DOC_MAP),
                   g_str_has_suffix(name, "limits") ? "limits" : "requests", label(series, "resource"));
    } else if (g_str_has_suffix(name, "container_info")) {
        doc_merge(arena, container_of(series, spec, list),
                  entry_from(series, NAMES("restart_policy", "restartPolicy")));
    } else if (g_str_has_prefix(name, "overhead_")) {
        put_amount(series, spec, "overhead", strstr(name, "cpu") ? "cpu" : "memory");
    } else if (strcmp(name, "nodeselectors") == 0) {
        put_prefixed(series, "nodeselector_", spec, "nodeSelector");
    } else if (strcmp(name, "labels") == 0) {
        put_prefixed(series, "label_", doc_ensure(arena, pod, "metadata", DOC_MAP), "labels");
    } else if (strcmp(name, "tolerations") == 0) {
        struct doc *entry = entry_from(series, NAMES("key", "key", "operator", "operator", "value", "value", "effect",
                                                     "effect", "toleration_seconds", "tolerationSeconds"));
        series->history->has_tolerations = true;
        DOC_EACH (known, doc_get(spec, "tolerations"))
            if (doc_hash(0, known) == doc_hash(0, entry))
                return;
        doc_append(doc_ensure(arena, spec, "tolerations", DOC_LIST), NULL, entry);
    }
}

/* Notes how a request changed, since a pod may be resized in place. Call this after read_pod_spec. */
static void read_request_samples(const struct series *series, struct history_pod *pod, const char *name)
{
    symbol resource = catalog_intern(series->history->in->catalog, label(series, "resource"));
    if (!g_str_has_suffix(name, "container_resource_requests") || !g_strv_contains(NAMES("cpu", "memory"), resource))
        return;
    const struct doc *container = container_of(series, (struct doc *)doc_get(pod->doc, "spec"),
                                               g_str_has_prefix(name, "init_") ? "initContainers" : "containers");
    FOR_EACH (sample, series->samples)
        if (sample == series->samples.items || sample->value != sample[-1].value)
            vec_push(&pod->requests,
                     (struct request_sample){sample->time_us, (struct doc *)doc_at(container, "resources.requests"),
                                             resource, amount_of(series, resource, sample->value)});
}

static void read_owner(const struct series *series, struct history_pod *pod, const char *kind, const char *name)
{
    if (*label(series, kind) && strcmp(label(series, kind), "<none>") != 0 &&
        strcmp(label(series, "owner_is_controller"), "false") != 0)
        pod_doc_set_owner(&series->history->arena, pod->doc, label(series, kind), label(series, name));
}

static void read_pod_times(const struct series *series, struct history_pod *pod, const char *name)
{
    int64_t time_us = time_in(&vec_last(&series->samples));
    const char *phase = label(series, "phase"), *reason = label(series, "reason");
    if (strcmp(name, "created") == 0) {
        keep_earliest(&pod->created_us, time_us);
    } else if (strcmp(name, "status_scheduled_time") == 0) {
        keep_earliest(&pod->scheduled_us, time_us);
    } else if (strcmp(name, "start_time") == 0) {
        keep_earliest(&pod->started_us, time_us);
    } else if (strcmp(name, "completion_time") == 0) {
        pod->completed_us = MAX(pod->completed_us, time_us);
    } else if (strcmp(name, "deletion_timestamp") == 0) {
        cover(&pod->deletion_seen, series);
        FOR_EACH (sample, series->samples) {
            keep_earliest(&pod->earliest_deadline_us, time_in(sample));
            pod->latest_deadline_us = MAX(pod->latest_deadline_us, time_in(sample));
        }
    } else if (strcmp(name, "status_phase") == 0) {
        pod->has_phase = true;
        if (g_strv_contains(NAMES("Succeeded", "Failed"), phase))
            keep_earliest(*phase == 'S' ? &pod->succeeded_us : &pod->failed_us, first_true_us(series));
    } else if (g_str_has_suffix(name, "_reason") && g_str_has_prefix(name, "status_") && first_true_us(series) &&
               !pod->disruption) {
        pod->disruption = strcmp(reason, "PreemptionByScheduler") == 0   ? DISRUPTION_PREEMPTED
                          : strcmp(reason, "EvictionByEvictionAPI") == 0 ? DISRUPTION_EVICTED
                                                                         : DISRUPTION_OTHER;
    }
}

/* `name` is the metric's name without kube_pod_. */
static void read_pod_series(const struct series *series, const char *name)
{
    struct history *history = series->history;
    uint64_t uid = *label(series, "uid") ? hash_text(0, label(series, "uid")) : 0;
    size_t number =
        map_number(&history->pod_numbers, hash_text(hash_text(uid, label(series, "namespace")), label(series, "pod")));
    if (number == history->pods.count) {
        vec_push(&history->pods,
                 (struct history_pod){arena_format(&history->in->catalog->arena, "%s", label(series, "pod")), uid,
                                      doc_new(&history->arena, DOC_MAP, series->labels->where)});
        pod_doc_set(&history->arena, vec_last(&history->pods).doc, "metadata", "namespace", label(series, "namespace"));
    }
    struct history_pod *pod = &history->pods.items[number];
    cover(&pod->seen, series);
    if (*label(series, "node") && (strcmp(name, "info") == 0 || strstr(name, "_resource_")))
        pod->node = catalog_intern(history->in->catalog, label(series, "node"));
    if (strcmp(name, "info") == 0 && *label(series, "priority_class"))
        pod_doc_set(&history->arena, pod->doc, "spec", "priorityClassName", label(series, "priority_class"));
    if (strcmp(name, "info") == 0)
        read_owner(series, pod, "created_by_kind", "created_by_name");
    else if (strcmp(name, "owner") == 0)
        read_owner(series, pod, "owner_kind", "owner_name");
    read_pod_times(series, pod, name);
    read_pod_spec(series, pod->doc, name);
    read_request_samples(series, pod, name);
}

/* Adds a change for the first sample of a true-or-false series, and for each sample at which its value flips. */
static void add_changes(const struct series *series, struct history_node *node, struct node_change change)
{
    FOR_EACH (sample, series->samples) {
        if (sample > series->samples.items && (sample->value > 0) == change.holds)
            continue;
        change.time_us = sample->time_us;
        change.holds = sample->value > 0;
        vec_push(&node->changes, change);
    }
    /* When a taint is removed its series stops, and does not go to zero. */
    if (change.kind == CHANGE_TAINT)
        vec_push(&node->changes,
                 (struct node_change){vec_last(&series->samples).time_us + 1, CHANGE_TAINT, false, change.taint});
}

/* `name` is the metric's name without kube_node_. */
static void read_node_series(const struct series *series, const char *name)
{
    struct history *history = series->history;
    symbol node_name = catalog_intern(history->in->catalog, label(series, "node"));
    size_t number = map_number(&history->node_numbers, (uintptr_t)node_name);
    if (number == history->nodes.count)
        vec_push(&history->nodes,
                 (struct history_node){node_name, doc_new(&history->arena, DOC_MAP, series->labels->where)});
    struct history_node *node = &history->nodes.items[number];
    cover(&node->seen, series);
    if (strcmp(name, "created") == 0)
        keep_earliest(&node->created_us, time_in(series->samples.items));
    else if (strcmp(name, "status_allocatable") == 0)
        put_amount(series, doc_ensure(&history->arena, node->doc, "status", DOC_MAP), "allocatable",
                   label(series, "resource"));
    else if (strcmp(name, "labels") == 0)
        put_prefixed(series, "label_", doc_ensure(&history->arena, node->doc, "metadata", DOC_MAP), "labels");
    else if (strcmp(name, "spec_unschedulable") == 0)
        add_changes(series, node, (struct node_change){.kind = CHANGE_CORDON});
    else if (strcmp(name, "status_condition") == 0 && strcmp(label(series, "condition"), "Ready") == 0 &&
             strcmp(label(series, "status"), "true") == 0)
        add_changes(series, node, (struct node_change){.kind = CHANGE_READY});
    else if (strcmp(name, "spec_taint") == 0)
        add_changes(series, node,
                    (struct node_change){
                        .kind = CHANGE_TAINT,
                        .taint = entry_from(series, NAMES("key", "key", "value", "value", "effect", "effect"))});
}

static void read_sample(struct series *series, const struct doc *pair)
{
    struct history *history = series->history;
    struct error *err = history->in->err;
    if (doc_count(field_list(pair, err)) != 2) {
        error_at(err, pair->where, "give Prometheus' reply as it came", "a sample is a time and a value");
        return;
    }
    struct sample sample = {llround(1000 * field_number(pair->first, 0, 1, to_seconds(TIME_LIMIT_US), err)) *
                            MILLISECOND_US};
    if (!number_parse_real(field_text(pair->last, "", err), &sample.value) || !isfinite(sample.value))
        return;
    if (series->samples.count && sample.time_us > vec_last(&series->samples).time_us)
        keep_earliest(&history->step_us, sample.time_us - vec_last(&series->samples).time_us);
    vec_push(&series->samples, sample);
}

void history_read_series(struct history *history, const struct doc *doc)
{
    struct series series = {history, doc_text_at(doc, "metric.__name__"),
                            field_map(doc_get(doc, "metric"), history->in->err)};
    history->first = history->first.file ? history->first : doc->where;
    if (!*series.name)
        error_at(history->in->err, doc->where,
                 "select the series as they are, or through last_over_time; other functions and sums drop the name",
                 "this series has no metric name");
    DOC_EACH (pair, field_list(doc_get(doc, "values"), history->in->err))
        read_sample(&series, pair);
    if (doc_get(doc, "value"))
        read_sample(&series, doc_get(doc, "value"));
    if (series.samples.count && !failed(history->in->err)) {
        cover(&history->seen, &series);
        if (g_str_has_prefix(series.name, "kube_pod_") && *label(&series, "pod"))
            read_pod_series(&series, series.name + strlen("kube_pod_"));
        else if (g_str_has_prefix(series.name, "kube_node_") && *label(&series, "node"))
            read_node_series(&series, series.name + strlen("kube_node_"));
    }
    vec_free(&series.samples);
}

void history_free(struct history *history)
{
    FOR_EACH (node, history->nodes)
        vec_free(&node->changes);
    FOR_EACH (pod, history->pods)
        vec_free(&pod->requests);
    vec_free(&history->nodes);
    vec_free(&history->pods);
    map_free(&history->pod_numbers);
    map_free(&history->node_numbers);
    map_free(&history->originals);
    arena_free(&history->arena);
}
