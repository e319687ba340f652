/* BandPreemption: Borg's rule that production pods never preempt each other, which stops cascades of preemptions. It
 * follows the Borg paper (Verma et al., EuroSys 2015), and has no upstream file. */
#include "plugins/preemption/preemptor.h"
#include "plugins/registry.h"

struct bands {
    int32_t production, monitoring; /* The lowest priority of each band. */
};

struct state {
    struct bands bands;
    int32_t ceiling; /* In this cycle, victims must have a priority below this. */
    struct victim_rules rules;
    struct preemptor preemptor;
};

static const void *configure(struct read_context *in, const struct doc *doc)
{
    struct bands bands = {
        (int32_t)field_integer(doc_get(doc, "production"), 9, INT32_MIN, INT32_MAX, in->err),
        (int32_t)field_integer(doc_get(doc, "monitoring"), 2000000000, INT32_MIN, INT32_MAX, in->err)};
    if (bands.monitoring < bands.production)
        error_at(in->err, doc->where, "each is the least priority of its band", "monitoring is below production");
    return arena_copy(&in->catalog->arena, &bands, sizeof bands);
}

static bool may_evict(void *context, const struct pod *pod)
{
    return pod->priority < ((const struct state *)context)->ceiling;
}

static void start(void *context, const void *configured, struct cluster *cluster)
{
    struct state *state = context;
    state->bands = *(const struct bands *)configured;
    state->rules = (struct victim_rules){state, may_evict};
    state->preemptor = (struct preemptor){10, 100};
}

static void stop(void *state)
{
    preemptor_free(&((struct state *)state)->preemptor);
}

static enum post_filter_result post_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    int32_t priority = cycle->pod->priority;
    state->ceiling = MIN(priority, priority < state->bands.monitoring ? state->bands.production : priority);
    state->preemptor.search.rules = state->ceiling < priority ? &state->rules : NULL;
    if (!preemptor_is_eligible(&state->preemptor, cycle) ||
        (cycle->takes_shortcuts && !cluster_has_pod_below(cycle->cluster, state->ceiling)))
        return POST_FILTER_NO_HELP;
    return preemptor_run(&state->preemptor, cycle);
}

const struct plugin plugin_band_preemption = {
    .name = "BandPreemption",
    .summary = "preempts pods of lower priority, but never production for production",
    .arguments = NAMES("production", "monitoring"),
    .points = AT(POST_FILTER),
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .post_filter = post_filter,
};
