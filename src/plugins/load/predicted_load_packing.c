/* PredictedLoadPacking, which is podsim's own and has no upstream file. It learns what share of its CPU request each
 * workload uses at each time of day. A node is scored by the peak that it would reach with the pod, so workloads that
 * peak at different times come to share nodes. */
#include "base/clock.h"
#include "plugins/load/forecast.h"
#include "plugins/load/target_load.h"
#include "plugins/registry.h"

enum { STEPS = 24, FITS_PER_PERIOD = 96 };

struct arguments {
    double target;
    int64_t horizon_us;
    struct forecast_shape shape;
};

struct prediction {
    double values[STEPS]; /* At even steps from the time of the last fit to the horizon. */
};

struct learnt_workload {
    struct forecast forecast;
    struct prediction shares;
};

struct node_prediction {
    uint64_t version, fits;
    struct prediction millicpu;
};

struct state {
    const struct arguments *arguments;
    struct telemetry *telemetry;
    VEC(struct learnt_workload) workloads;
    VEC(struct node_prediction) nodes;
    uint64_t fits;
    int64_t fitted_us;
    struct prediction incoming;
};

static int64_t read_length_us(const struct doc *doc, const char *key, int64_t fallback, struct error *err)
{
    int64_t length_us = field_duration_us(doc_get(doc, key), fallback, err);
    if (length_us < MINUTE_US)
        error_at(err, doc_get(doc, key)->where, "write a duration such as 24h", "%s is under a minute", key);
    return MAX(length_us, MINUTE_US);
}

static const void *configure(struct read_context *in, const struct doc *doc)
{
    int64_t period_us = read_length_us(doc, "period", DAY_US, in->err);
    struct arguments arguments = {target_load_read(doc, in->err),
                                  read_length_us(doc, "horizon", period_us, in->err),
                                  {period_us, read_length_us(doc, "halfLife", 7 * period_us, in->err),
                                   (size_t)field_integer(doc_get(doc, "harmonics"), 3, 0, HARMONIC_LIMIT, in->err)}};
    return arena_copy(&in->catalog->arena, &arguments, sizeof arguments);
}

static void learn(void *context)
{
    struct state *state = context;
    const struct arguments *arguments = state->arguments;
    int64_t now_us = state->telemetry->measured_us;
    bool is_due = now_us - state->fitted_us >= arguments->shape.period_us / FITS_PER_PERIOD;
    for (size_t i = 0; i < state->telemetry->workloads.count; i++) {
        struct workload_load load = state->telemetry->workloads.items[i];
        vec_cover(&state->workloads, i);
        struct forecast *forecast = &state->workloads.items[i].forecast;
        is_due |= load.requested_millicpu > 0 && !forecast->has_data;
        if (load.requested_millicpu > 0)
            forecast_observe(forecast, &arguments->shape, now_us, load.used_millicpu / load.requested_millicpu);
    }
    if (!is_due)
        return;
    state->fits++;
    state->fitted_us = now_us;
    FOR_EACH (workload, state->workloads)
        if (workload->forecast.has_data)
            forecast_predict(&workload->forecast, &arguments->shape, now_us, arguments->horizon_us / STEPS, STEPS,
                             workload->shares.values);
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    *(struct state *)state = (struct state){configured, &cluster->telemetry};
    vec_push(&cluster->listeners, (struct cluster_listener){state, .measured = learn});
}

static void stop(void *context)
{
    struct state *state = context;
    vec_free(&state->workloads);
    vec_free(&state->nodes);
}

/* A workload that has never been measured is expected to use its request. */
static void add_pod(const struct state *state, const struct pod *pod, struct prediction *millicpu)
{
    size_t number = telemetry_workload_of(state->telemetry, pod->spec);
    const struct learnt_workload *workload =
        number < state->workloads.count && state->workloads.items[number].forecast.has_data
            ? &state->workloads.items[number]
            : NULL;
    for (size_t step = 0; step < STEPS; step++)
        millicpu->values[step] += (double)pod->requests.cpu.placed * (workload ? workload->shares.values[step] : 1);
}

static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    struct state *state = context;
    state->incoming = (struct prediction){0};
    add_pod(state, cycle->pod, &state->incoming);
    return SCORE_EACH_NODE;
}

static int64_t score(void *context, const struct cycle *cycle, const struct node *node)
{
    struct state *state = context;
    vec_cover(&state->nodes, node->id);
    struct node_prediction *known = &state->nodes.items[node->id];
    if (known->version != node->version || known->fits != state->fits) {
        *known = (struct node_prediction){node->version, state->fits};
        FOR_EACH (placed, node->pods)
            add_pod(state, placed->pod, &known->millicpu);
    }
    double peak = 0;
    for (size_t step = 0; step < STEPS; step++)
        peak = MAX(peak, known->millicpu.values[step] + state->incoming.values[step]);
    return target_load_score(state->arguments->target, node, peak);
}

const struct plugin plugin_predicted_load_packing = {
    .name = "PredictedLoadPacking",
    .summary = "packs nodes up to a target of the CPU peak that it forecasts from past usage",
    .arguments = NAMES("targetUtilization", "period", "horizon", "halfLife", "harmonics"),
    .points = AT(PRE_SCORE) | AT(SCORE),
    .needs = NEEDS_TELEMETRY,
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_score = pre_score,
    .score = score,
};
