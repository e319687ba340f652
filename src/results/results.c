/* Names the kinds of payer, and frees a run's results. */
#include "results/results.h"

const struct payer_kind_names payer_kinds[PAYER_KIND_COUNT] = {
    [PAYER_TENANT] = {"tenant"},
    [PAYER_UNLABELLED] = {"unlabelled", "(no label)"},
    [PAYER_NODE_AGENTS] = {"node-agents", "(node agents)"},
    [PAYER_BOOTING] = {"booting", "(booting nodes)"},
    [PAYER_FAILED] = {"failed", "(failed nodes)"},
    [PAYER_IDLE] = {"idle", "(idle)"},
};

void results_free(struct results *results)
{
    vec_free(&results->slices);
    vec_free(&results->samples);
    vec_free(&results->nodes);
    vec_free(&results->workloads);
    vec_free(&results->tenants);
    vec_free(&results->costs);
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
