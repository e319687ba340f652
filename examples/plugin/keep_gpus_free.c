/* Steers pods that need no GPU away from nodes whose GPUs are still free.
 *
 *   cc -shared -fPIC $(pkg-config --cflags podsim) keep_gpus_free.c -o keep_gpus_free.so
 *   podsim run SCENARIO --plugin ./keep_gpus_free.so --set weights.KeepGpusFree=5
 */
#include <podsim/plugin.h>
#include <stdlib.h>

static const char *start(struct podsim_host *host)
{
    const char *text = host->argument(host, "penaltyPerGpu");
    char *end = NULL;
    long penalty = text ? strtol(text, &end, 10) : 25;
    if ((end && *end) || penalty < 0 || penalty > PODSIM_MAX_SCORE)
        return "penaltyPerGpu must be a whole number from 0 to 100";
    host->state = (void *)penalty;
    return NULL;
}

static int64_t score(struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node)
{
    int64_t free_gpu_milli = node->allocatable.gpu_milli - node->requested.gpu_milli;
    if (pod->requests.gpu_milli || free_gpu_milli <= 0)
        return PODSIM_MAX_SCORE;
    int64_t penalty = (long)host->state * free_gpu_milli / 1000;
    return penalty < PODSIM_MAX_SCORE ? PODSIM_MAX_SCORE - penalty : 0;
}

const struct podsim_plugin podsim_plugin = {
    .version = PODSIM_PLUGIN_VERSION,
    .name = "KeepGpusFree",
    .summary = "keeps pods without GPUs off nodes that have some free",
    .arguments = (const char *const[]){"penaltyPerGpu", NULL},
    .start = start,
    .score = score,
};
