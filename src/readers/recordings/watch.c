/* Turns watch events into observations, and estimates their times. watch.h says where the format is specified. */
#include "readers/recordings/watch.h"

#include "base/hash.h"
#include "readers/dumps/kinds.h"
#include "text/field.h"
#include "text/time_text.h"

/* A controller's status lags a little behind its pods, so a complete pod watch may end this much before the others. */
#define TRAILING_US (5 * SECOND_US)

void watch_begin_file(struct watch_reader *watch)
{
    watch->is_marked = false;
    watch->in_listing = true;
    watch->run_start = SIZE_MAX;
    watch->last_anchor_us = 0;
}

/* Returns the latest timestamp in the object. An event has no time, but most changes leave one in the object. */
static int64_t latest_stamp_us(struct read_context *in, const struct doc *object)
{
    static const struct {
        const char *list, *key;
    } stamps[] = {{"metadata.managedFields", "time"},
                  {"spec.taints", "timeAdded"},
                  {"status.conditions", "lastTransitionTime"},
                  {"status.conditions", "lastHeartbeatTime"},
                  {"status.containerStatuses", "state.terminated.finishedAt"}};
    const char *latest = doc_text_at(object, "metadata.creationTimestamp");
    const struct doc *found = doc_at(object, "metadata.creationTimestamp");
    /* The API server writes all timestamps in UTC, so they can be compared as text. */
    for (size_t i = 0; i < COUNT_OF(stamps); i++) {
        DOC_EACH (entry, doc_at(object, stamps[i].list))
            if (strcmp(doc_text_at(entry, stamps[i].key), latest) > 0)
                latest = (found = doc_at(entry, stamps[i].key))->text;
    }
    int64_t latest_us = read_timestamp_us(in, doc_at(object, "metadata.deletionTimestamp"));
    if (latest_us)
        latest_us -= field_integer(doc_at(object, "metadata.deletionGracePeriodSeconds"), 0, 0,
                                   TIME_LIMIT_US / SECOND_US, in->err) *
                     SECOND_US;
    int64_t found_us = read_timestamp_us(in, found);
    return MAX(latest_us, found_us);
}

static struct watched_kind *watched(struct watch_reader *watch, const char *kind)
{
    return strcmp(kind, "Pod") == 0    ? &watch->kinds[WATCHED_PODS]
           : strcmp(kind, "Node") == 0 ? &watch->kinds[WATCHED_NODES]
                                       : NULL;
}

static void read_marker(struct watch_reader *watch, const struct doc *marker)
{
    struct watched_kind *kind = watched(watch, doc_text_at(marker, "kind"));
    int64_t time_us = read_timestamp_us(watch->observations.pod_reader->in, doc_get(marker, "time"));
    watch->is_marked = true;
    if (!kind)
        return;
    kind->file = marker->where.file;
    kind->ended_us = doc_text_is(marker, "type", "END") ? time_us : 0;
    if (!kind->ended_us && kind->listed_us)
        vec_push(&kind->relistings, (struct anchor){kind->last_version, time_us});
    else if (!kind->ended_us)
        kind->listed_us = time_us;
}

static struct observation *observation_at(struct watch_reader *watch, const struct watched_kind *kind, size_t index)
{
    struct observations *all = &watch->observations;
    if (kind == &watch->kinds[WATCHED_PODS])
        return index < all->pods.count ? &all->pods.items[index].base : NULL;
    return index < all->nodes.count ? &all->nodes.items[index].base : NULL;
}

/* When kubectl is restarted and appends to the same file, it reports the existing objects as ADDED again. Once an
 * object is repeated, the whole current run of ADDED events is known to be a listing. */
static void note_restart(struct watch_reader *watch, struct watched_kind *kind, struct observation *repeated)
{
    vec_push(&kind->relistings, (struct anchor){kind->version_before_run, 0});
    watch->in_listing = true;
    repeated->listing++;
    for (struct observation *observation; (observation = observation_at(watch, kind, watch->run_start));
         watch->run_start++) {
        observation->listing = (uint32_t)kind->relistings.count;
        observation->is_listed = true;
    }
}

static void add_observation(struct watch_reader *watch, struct watched_kind *kind, const struct doc *object,
                            const char *type, struct moment at)
{
    struct read_context *in = watch->observations.pod_reader->in;
    bool is_pod = kind == &watch->kinds[WATCHED_PODS], is_added = strcmp(type, "ADDED") == 0;
    size_t before = is_pod ? watch->observations.pods.count : watch->observations.nodes.count;
    if (!is_added) {
        watch->run_start = SIZE_MAX;
    } else if (watch->run_start == SIZE_MAX) {
        watch->run_start = before;
        kind->version_before_run = kind->last_version;
    }
    watch->in_listing &= is_added && !watch->is_marked;
    struct observation base = {at, .listing = (uint32_t)kind->relistings.count,
                               .is_listed = !*type || watch->in_listing, .is_gone = strcmp(type, "DELETED") == 0};
    const struct doc *name = field_required(object, "metadata.name", in->err);
    uint64_t identity =
        is_pod ? hash_text(0, doc_text_at(object, "metadata.uid")) : hash_address(1, read_symbol(in, name));
    size_t known = GPOINTER_TO_SIZE(map_get(&watch->observations.latest, identity));
    bool is_there = known && !observation_at(watch, kind, known - 1)->is_gone;
    struct pod_observation pod = {base, field_text(name, "", in->err), read_namespace(in, object),
                                  .flags = is_added && !base.is_listed && !is_there ? OBSERVED_CREATION : 0,
                                  .where = object->where};
    struct observation *kept =
        is_pod ? &observations_add_pod(&watch->observations, pod, object, true)->base
               : &observations_add_node(&watch->observations, (struct node_observation){base, read_symbol(in, name)},
                                        object)
                      ->base;
    if (is_added && is_there && !watch->in_listing && !watch->is_marked)
        note_restart(watch, kind, kept);
    kind->file = object->where.file;
    kind->last_version = MAX(kind->last_version, at.order);
    if (!base.is_listed && (!watch->first_change.order || at.order < watch->first_change.order))
        watch->first_change = at;
}

const struct doc *watch_read(struct watch_reader *watch, const struct doc *doc)
{
    struct read_context *in = watch->observations.pod_reader->in;
    const char *type = is_watch_event(doc) ? doc_text_at(doc, "type") : "";
    const struct doc *object = *type ? doc_get(doc, "object") : doc;
    if (g_strv_contains(NAMES("LISTING", "END"), type))
        read_marker(watch, doc);
    if (!object || g_strv_contains(NAMES("BOOKMARK", "ERROR"), type) || g_str_has_suffix(kind_of(object), "List"))
        return NULL;
    field_choice(*type ? doc_get(doc, "type") : NULL, 0, NAMES("ADDED", "MODIFIED", "DELETED"), in->err);
    struct moment at = {
        latest_stamp_us(in, object),
        field_integer(field_required(object, "metadata.resourceVersion", in->err), 0, 0, INT64_MAX - 1, in->err)};
    if (at.time_us > watch->last_anchor_us)
        vec_push(&watch->anchors, (struct anchor){at.order, watch->last_anchor_us = at.time_us});
    struct watched_kind *kind = watched(watch, kind_of(object));
    if (kind && !failed(in->err))
        add_observation(watch, kind, object, type, at);
    return kind ? NULL : object;
}

static int compare_anchors(const void *a, const void *b)
{
    const struct anchor *left = a, *right = b;
    return left->version != right->version ? COMPARE(left->version, right->version)
                                           : COMPARE(left->time_us, right->time_us);
}

/* Sorts the anchors by version, and keeps only those whose time is later than that of every anchor before them. */
static void order_anchors(struct watch_reader *watch)
{
    vec_sort(&watch->anchors, compare_anchors);
    size_t kept = 0;
    FOR_EACH (anchor, watch->anchors)
        if (!kept || anchor->time_us > watch->anchors.items[kept - 1].time_us)
            watch->anchors.items[kept++] = *anchor;
    watch->anchors.count = kept;
}

/* Extrapolates the time of a version past the last anchor, at the rate at which versions rose during the watch. */
static int64_t time_beyond(const struct watch_reader *watch, const struct anchor *last, int64_t version)
{
    struct moment first = watch->first_change;
    FOR_EACH (anchor, watch->anchors)
        first.time_us = anchor->version <= first.order ? MAX(first.time_us, anchor->time_us) : first.time_us;
    if (!first.order || first.order >= last->version)
        return last->time_us;
    double seconds = to_seconds(last->time_us - first.time_us) * (double)(version - last->version) /
                     (double)(last->version - first.order);
    int64_t time_us = last->time_us + (int64_t)CLAMP(seconds, 0, to_seconds(DAY_US)) * SECOND_US,
            ended_us = watch->kinds[WATCHED_NODES].ended_us;
    return ended_us ? MIN(time_us, MAX(ended_us, last->time_us)) : time_us;
}

/* Returns the time of the last anchor at or before `version`, or 0 if there is none. With `interpolates`, the time is
 * placed between that anchor and the next in proportion to the version. That suits a change that leaves no timestamp,
 * such as an uncordon, because versions keep rising in a quiet cluster as its leases are renewed. */
static int64_t time_at(const struct watch_reader *watch, int64_t version, bool interpolates)
{
    const struct anchor *anchors = watch->anchors.items;
    size_t after = 0;
    for (size_t end = watch->anchors.count; after < end;) {
        size_t middle = (after + end) / 2;
        *(anchors[middle].version <= version ? &after : &end) =
            anchors[middle].version <= version ? middle + 1 : middle;
    }
    if (!after)
        return 0;
    const struct anchor *before = &anchors[after - 1];
    if (!interpolates)
        return before->time_us;
    if (after == watch->anchors.count)
        return time_beyond(watch, before, version);
    double share = (double)(version - before->version) / (double)(before[1].version - before->version);
    return before->time_us + (int64_t)(share * to_seconds(before[1].time_us - before->time_us)) * SECOND_US;
}

/* An object that is missing from a later listing was deleted while the watch was down, so add its deletion. */
static void add_missed_deletions(struct watch_reader *watch, const struct watched_kind *kind)
{
    struct observations *all = &watch->observations;
    bool is_pod = kind == &watch->kinds[WATCHED_PODS];
    for (size_t i = 0, count = is_pod ? all->pods.count : all->nodes.count; i < count; i++) {
        struct observation base = *observation_at(watch, kind, i);
        if (base.is_gone || base.listing >= kind->relistings.count || !observations_is_latest(all, &base, i))
            continue;
        const struct anchor *relisting = &kind->relistings.items[base.listing];
        base = (struct observation){{relisting->time_us, relisting->version}, .is_gone = true};
        if (is_pod) {
            struct pod_observation last = all->pods.items[i];
            vec_push(&all->pods, (struct pod_observation){base, last.name, last.namespace, .uid = last.uid,
                                                          .flags = OBSERVED_GONE, .where = last.where});
        } else {
            symbol name = all->nodes.items[i].name;
            vec_push(&all->nodes, (struct node_observation){base, name});
        }
    }
    if (kind->relistings.count)
        warnings_add(all->pod_reader->in->warnings,
                     "%s: the watch lost its place and listed the objects anew (%zu in all); what happened in between "
                     "is known only by its outcome",
                     kind->file, kind->relistings.count);
}

/* The recording ends with its latest input, unless the pod watch seems to have broken off before that. */
static void choose_end(struct watch_reader *watch, struct recording *recording)
{
    const struct watched_kind *pods = &watch->kinds[WATCHED_PODS];
    int64_t pods_us = pods->ended_us ? pods->ended_us : time_at(watch, pods->last_version, false);
    recording->end_us = MAX(MAX(time_at(watch, INT64_MAX, false), pods_us), watch->kinds[WATCHED_NODES].ended_us);
    recording->end_us = MAX(recording->end_us, time_at(watch, watch->kinds[WATCHED_NODES].last_version, true));
    if (!pods->file || pods->ended_us || recording->end_us - pods_us <= TRAILING_US)
        return;
    warnings_add(watch->observations.pod_reader->in->warnings,
                 "%s: the pod watch ends at %s, and the other inputs go on for about %s. It may have broken off, so "
                 "the window ends with it",
                 pods->file, date_format(pods_us).text, duration_format(to_seconds(recording->end_us - pods_us)).text);
    recording->end_us = pods_us;
}

void watch_finish(struct watch_reader *watch, struct recording *recording)
{
    order_anchors(watch);

    for (struct watched_kind *kind = watch->kinds; kind < watch->kinds + WATCHED_KINDS; kind++) {
        add_missed_deletions(watch, kind);
        struct observation *observation = NULL;
        for (size_t i = 0; (observation = observation_at(watch, kind, i)); i++) {
            /* Of the changes to a pod, only an edit may leave no timestamp in it. */
            bool may_lack_time = kind == &watch->kinds[WATCHED_NODES] ||
                                 (watch->observations.pods.items[i].is_edit && watch->anchors.count &&
                                  observation->at.order < vec_last(&watch->anchors).version);
            int64_t time_us =
                time_at(watch, observation->at.order,
                        may_lack_time && observation->at.time_us < time_at(watch, observation->at.order, false));
            observation->at.time_us = MAX(observation->at.time_us, time_us);
        }
    }
    choose_end(watch, recording);
    int64_t listed_us = watch->kinds[WATCHED_PODS].listed_us;
    int64_t first_change_us = watch->first_change.order
                                  ? MAX(time_at(watch, watch->first_change.order, false), watch->first_change.time_us)
                                  : TIME_NEVER;
    recording->kind = RECORDING_WATCH;
    recording->resolution_us = SECOND_US;
    recording->start_us = MIN(listed_us ? listed_us : first_change_us, recording->end_us);
}

void watch_free(struct watch_reader *watch)
{
    observations_free(&watch->observations);
    vec_free(&watch->anchors);
    for (size_t i = 0; i < WATCHED_KINDS; i++)
        vec_free(&watch->kinds[i].relistings);
}
