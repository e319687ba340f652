/* Draws the jobs and the node failures of a synthetic workload, in the order of time. */
#include "model/generator.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/clock.h"
#include "base/random.h"

/* Each trait, and each of these, has its own random number generator, so that changing one leaves the draws of the
 * others as they were. */
enum { RANDOM_KIND = TRAITS, RANDOM_TENANT, RANDOM_ARRIVALS, RANDOM_BURSTS, RANDOM_INPUT, RNG_COUNT };

struct running_stream {
    const struct job_stream *spec;
    gsl_rng *rngs[RNG_COUNT];
    int64_t jobs, next_us;
    double clock_us, phase_end_us;
    bool is_bursting;
};

struct outage {
    int64_t time_us, duration_us;
    size_t node;
};

struct generation {
    const struct generator *generator;
    VEC(struct running_stream) streams;
    VEC(struct outage) outages; /* Sorted with the latest first, so the next one is at the end. */
    struct trace_event event;
    char name[ERROR_TEXT_BYTES];
    struct arena gangs;
};

/* Starts a burst or a calm period, and draws how long it lasts. */
static void begin_phase(struct running_stream *stream, bool is_bursting)
{
    const struct arrival_process *process = &stream->spec->arrivals;
    double mean_us = (double)(is_bursting ? process->burst_us : process->calm_us);
    stream->is_bursting = is_bursting;
    stream->phase_end_us +=
        process->burst_factor > 1 ? gsl_ran_exponential(stream->rngs[RANDOM_BURSTS], mean_us) : INFINITY;
}

/* The share of the time that is spent in bursts. */
static double burst_share(const struct arrival_process *process)
{
    return process->burst_factor > 1 ? (double)process->burst_us / (double)(process->burst_us + process->calm_us) : 0;
}

/* Draws the next arrival by thinning: candidates are drawn at the day's highest rate, and each is kept with a
 * probability that gives the rate at its time of day. Returns TIME_NEVER if there is none before `end_us`. */
static int64_t draw_arrival_us(struct running_stream *stream, int64_t end_us)
{
    const struct arrival_process *process = &stream->spec->arrivals;
    gsl_rng *rng = stream->rngs[RANDOM_ARRIVALS];
    double highest = 1 + process->daily_amplitude,
           calm_rate = process->per_hour / (double)HOUR_US / (1 + burst_share(process) * (process->burst_factor - 1));
    while (calm_rate > 0 && stream->clock_us < (double)end_us) {
        double rate = calm_rate * highest * (stream->is_bursting ? process->burst_factor : 1);
        stream->clock_us = fmin(stream->clock_us + gsl_ran_exponential(rng, 1 / rate), stream->phase_end_us);
        double angle = 2 * M_PI * (stream->clock_us - (double)process->daily_peak_us) / (double)DAY_US;
        if (stream->clock_us == stream->phase_end_us)
            begin_phase(stream, !stream->is_bursting);
        else if (stream->clock_us < (double)end_us &&
                 gsl_rng_uniform(rng) * highest < 1 + process->daily_amplitude * cos(angle))
            return (int64_t)stream->clock_us / MILLISECOND_US * MILLISECOND_US;
    }
    return TIME_NEVER;
}

static void plan_arrival(struct running_stream *stream, int64_t end_us)
{
    stream->next_us = stream->jobs < stream->spec->arrivals.at_start ? 0 : draw_arrival_us(stream, end_us);
}

static int compare_outages(const void *a, const void *b)
{
    const struct outage *left = a, *right = b;
    return left->time_us != right->time_us ? COMPARE(right->time_us, left->time_us) : COMPARE(right->node, left->node);
}

static void draw_outages(struct generation *generation, uint64_t seed)
{
    const struct generator *generator = generation->generator;
    for (size_t node = 0; node < generator->failing_nodes.count; node++) {
        gsl_rng *rng = random_stream(seed, FORMAT("generate failures %s", generator->failing_nodes.items[node]));
        for (int64_t time_us = 0; (time_us += (int64_t)variate_draw(&generator->uptime, rng)) < generator->length_us;) {
            vec_push(&generation->outages,
                     (struct outage){time_us, (int64_t)variate_draw(&generator->repair, rng), node});
            time_us += vec_last(&generation->outages).duration_us;
        }
        gsl_rng_free(rng);
    }
    vec_sort(&generation->outages, compare_outages);
}

struct generation *generation_start(const struct generator *generator, uint64_t seed)
{
    struct generation *generation = g_new0(struct generation, 1);
    generation->generator = generator;
    FOR_EACH (spec, generator->streams) {
        struct running_stream stream = {spec};
        for (int i = 0; i < RNG_COUNT; i++)
            stream.rngs[i] = random_stream(seed, FORMAT("generate %d %s", i, spec->name));
        begin_phase(&stream, gsl_rng_uniform(stream.rngs[RANDOM_BURSTS]) < burst_share(&spec->arrivals));
        plan_arrival(&stream, generator->length_us);
        vec_push(&generation->streams, stream);
    }
    draw_outages(generation, seed);
    return generation;
}

void generation_end(struct generation *generation)
{
    if (!generation)
        return;
    FOR_EACH (stream, generation->streams)
        for (int i = 0; i < RNG_COUNT; i++)
            gsl_rng_free(stream->rngs[i]);
    vec_free(&generation->streams);
    vec_free(&generation->outages);
    arena_free(&generation->gangs);
    g_free(generation);
}

static int64_t draw_trait(struct running_stream *stream, const struct job_kind *kind, enum trait trait,
                          int64_t fallback)
{
    const struct variate *own = &stream->spec->traits[trait];
    double value = variate_is_given(own) ? variate_draw(own, stream->rngs[trait]) : kind ? kind->traits[trait] : NAN;
    return isnan(value) ? fallback : value >= (double)TIME_NEVER ? TIME_NEVER : (int64_t)value;
}

static void draw_job(struct generation *generation, struct running_stream *stream)
{
    const struct job_stream *own = stream->spec;
    size_t tenant = (size_t)variate_draw(&own->tenant, stream->rngs[RANDOM_TENANT]);
    const struct pod_spec *spec = own->specs.items[tenant];
    const struct job_kind *kind =
        own->kinds.count ? &own->kinds.items[(size_t)variate_draw(&own->kind, stream->rngs[RANDOM_KIND])] : NULL;
    struct trace_event *event = &generation->event;
    *event = (struct trace_event){
        .time_us = stream->next_us,
        .duration_us = draw_trait(stream, kind, TRAIT_DURATION, TIME_NEVER),
        .spec = spec,
        .gang = own->groups.items[tenant],
        .millicpu = draw_trait(stream, kind, TRAIT_CPU, FROM_SPEC),
        .memory_bytes = draw_trait(stream, kind, TRAIT_MEMORY, FROM_SPEC),
        .gpu_milli = draw_trait(stream, kind, TRAIT_GPU, FROM_SPEC),
        .priority = (int32_t)draw_trait(stream, kind, TRAIT_PRIORITY, spec->priority),
        .count = (uint32_t)draw_trait(stream, kind, TRAIT_COUNT, 1),
        .kind = TRACE_POD,
        .name =
            format_into(generation->name, sizeof generation->name, "%s-%" G_GINT64_FORMAT, own->name, ++stream->jobs),
        .after = "",
    };
    event->ends_at_fixed_time = own->is_service && event->duration_us != TIME_NEVER;
    if (own->inputs.count)
        event->input = own->inputs.items[gsl_rng_uniform_int(stream->rngs[RANDOM_INPUT], own->inputs.count)];
    if (!own->is_gang)
        return;
    struct gang_spec gang = {spec->namespace, arena_format(&generation->gangs, "%s", event->name), GANG_OF_TRACE,
                             (int32_t)event->count, .traced_pods = (int32_t)event->count};
    event->gang = arena_copy(&generation->gangs, &gang, sizeof gang);
}

const struct trace_event *generation_next(struct generation *generation)
{
    struct running_stream *first = NULL;
    FOR_EACH (stream, generation->streams)
        first = stream->next_us < (first ? first->next_us : TIME_NEVER) ? stream : first;
    if (generation->outages.count && (!first || vec_last(&generation->outages).time_us <= first->next_us)) {
        struct outage outage = generation->outages.items[--generation->outages.count];
        generation->event =
            (struct trace_event){outage.time_us, outage.duration_us, .kind = TRACE_NODE_FAIL,
                                 .name = generation->generator->failing_nodes.items[outage.node], .after = ""};
        return &generation->event;
    }
    if (!first)
        return NULL;
    draw_job(generation, first);
    plan_arrival(first, generation->generator->length_us);
    return &generation->event;
}
