/* Keeps the state of each of a Job's completion indexes; see job_indexes.h. */
#include "modules/workloads/job_indexes.h"

#include "text/number.h"

struct job_index {
    bool is_used;                        /* It has had a pod. */
    uint32_t failures, counted_failures; /* A podFailurePolicy may ignore some, but they all lengthen the backoff. */
    int64_t not_before_us;
};

/* Returns the lowest index that has never had a pod, or NO_INDEX. */
static size_t take_fresh(struct job_indexes *indexes)
{
    for (; indexes->next_fresh < (size_t)indexes->spec->completions; indexes->next_fresh++) {
        if (!indexes->all[indexes->next_fresh].is_used) {
            indexes->all[indexes->next_fresh].is_used = true;
            return indexes->next_fresh++;
        }
    }
    return NO_INDEX;
}

/* Returns the index in the label of a pod of the input, or NO_INDEX if that is missing or taken. */
static size_t take_labelled(struct job_indexes *indexes, const struct owned_pod *owned)
{
    symbol label = labels_get(instance_pod(owned->instance)->spec->labels,
                              world_intern(owned->controller->world, "batch.kubernetes.io/job-completion-index"));
    int64_t index = -1;
    if (!label || !number_parse_integer(label, &index) || index < 0 || index >= indexes->spec->completions ||
        indexes->all[index].is_used)
        return NO_INDEX;
    indexes->all[index].is_used = true;
    return (size_t)index;
}

void job_indexes_init(struct job_indexes *indexes, const struct controller *job)
{
    const struct job_spec *spec = &job->spec->job;
    *indexes = (struct job_indexes){spec, g_new0(struct job_index, (size_t)spec->completions),
                                    .matches = g_new0(int64_t, spec->success_rules.count)};
    for (int32_t i = 0; i < spec->completions; i++) {
        bool has_succeeded =
            spec->completed_indexes.count ? index_ranges_contain(spec->completed_indexes, i) : i < spec->succeeded;
        bool has_failed = !has_succeeded && index_ranges_contain(spec->failed_indexes, i);
        indexes->all[i].is_used = has_succeeded || has_failed;
        indexes->failed += has_failed;
        if (has_succeeded)
            job_indexes_note_success(indexes, (size_t)i);
    }
    FOR_EACH (owned, controller_current(job)->pods)
        (*owned)->slot = (*owned)->has_failed ? NO_INDEX : take_labelled(indexes, *owned);
    FOR_EACH (owned, controller_current(job)->pods)
        if ((*owned)->slot == NO_INDEX && !(*owned)->has_failed)
            (*owned)->slot = take_fresh(indexes);
}

void job_indexes_free(struct job_indexes *indexes)
{
    g_free(indexes->all);
    g_free(indexes->matches);
    vec_free(&indexes->retries);
}

/* An index that is serving its backoff keeps its place, so no higher index runs instead. */
size_t job_indexes_take(struct job_indexes *indexes, int64_t room, int64_t now_us, int64_t *retry_us)
{
    for (size_t i = 0; i < indexes->retries.count && room > 0; i++, room--) {
        size_t index = indexes->retries.items[i];
        if (indexes->all[index].not_before_us <= now_us) {
            vec_erase(&indexes->retries, i);
            return index;
        }
        *retry_us = MIN(*retry_us, indexes->all[index].not_before_us);
    }
    return room > 0 ? take_fresh(indexes) : NO_INDEX;
}

void job_indexes_note_success(struct job_indexes *indexes, size_t index)
{
    for (size_t i = 0; i < indexes->spec->success_rules.count; i++) {
        const struct success_rule *rule = &indexes->spec->success_rules.items[i];
        indexes->matches[i] += !rule->indexes.count || index_ranges_contain(rule->indexes, (int64_t)index);
        indexes->meets_success_policy |= indexes->matches[i] >= rule->count;
    }
}

bool job_indexes_note_failure(struct job_indexes *indexes, size_t index, enum failure_action action, int64_t now_us)
{
    const struct job_spec *spec = indexes->spec;
    struct job_index *failed = &indexes->all[index];
    failed->counted_failures += action != FAILURE_IGNORE;
    if (spec->has_limit_per_index) {
        if (action == FAILURE_FAIL_INDEX || failed->counted_failures > (uint32_t)spec->backoff_limit_per_index) {
            indexes->failed++;
            return true;
        }
        failed->not_before_us = time_after(now_us, job_backoff_us(++failed->failures));
    }
    size_t place = indexes->retries.count;
    vec_push(&indexes->retries, index);
    for (; place && indexes->retries.items[place - 1] > index; place--)
        indexes->retries.items[place] = indexes->retries.items[place - 1];
    indexes->retries.items[place] = index;
    return false;
}
