/* Frees a run's results. */
#include "results/results.h"

void results_free(struct results *results)
{
    vec_free(&results->slices);
    vec_free(&results->samples);
    vec_free(&results->nodes);
    vec_free(&results->workloads);
    vec_free(&results->tenants);
    vec_free(&results->schedulers);
    vec_free(&results->shortfalls);
    vec_free(&results->event_log);
    vec_free(&results->breakdowns);
    vec_free(&results->job_breakdowns);
    vec_free(&results->wait_reasons);
    vec_free(&results->wait_quantiles);
    warnings_free(&results->warnings);
    arena_free(&results->arena);
}
