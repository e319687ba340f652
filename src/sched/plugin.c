/* The names of the extension points, and hooks that several plugins share. */
#include "sched/plugin.h"

const char *const extension_point_names[POINT_COUNT + 1] = {
    "preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore", "score",
    "reserve",    "permit",    "preBind",   "bind",   "postBind",   NULL,
};

void normalize_by_highest(void *state, const struct cycle *cycle, int64_t *scores, size_t count)
{
    int64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, scores[i]);
    for (size_t i = 0; highest && i < count; i++)
        scores[i] = scores[i] ? SCORE_MAX * scores[i] / highest : 0;
}

void normalize_reversed(void *state, const struct cycle *cycle, int64_t *scores, size_t count)
{
    normalize_by_highest(state, cycle, scores, count);
    for (size_t i = 0; i < count; i++)
        scores[i] = SCORE_MAX - scores[i];
}

void normalize_keeping_winner(void *state, const struct cycle *cycle, int64_t *scores, size_t count)
{
    struct score_range range = score_range_of(scores, count);
    double spread = (double)range.highest - (double)range.lowest;
    for (size_t i = 0; i < count; i++)
        scores[i] = scores[i] == range.highest
                        ? SCORE_MAX
                        : (int64_t)((SCORE_MAX - 1) * ((double)scores[i] - (double)range.lowest) / spread);
}

void start_with_configured(void *state, const void *configured, struct cluster *cluster)
{
    *(const void **)state = configured;
}
