#include "config/presets.h"

#include "config/config_doc.h"

#define CONFIG(rest) "{apiVersion: " CONFIG_GROUP "v1, kind: KubeSchedulerConfiguration" rest "}"
#define PROFILE(body) ", profiles: [{schedulerName: default-scheduler, " body "}]"
#define STRATEGY(body) "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {" body "}}}]"
#define ONLY_SCORE(plugin) "score: {disabled: [{name: '*'}], enabled: [{name: " plugin "}]}"
#define FIFO_QUEUE \
    "queueSort: {disabled: [{name: '*'}], enabled: [{name: FirstInFirstOut}]}, postFilter: {disabled: [{name: '*'}]}"
#define TEXTBOOK(plugins) CONFIG(", percentageOfNodesToScore: 100" PROFILE("plugins: {" plugins "}"))

const struct preset presets[] = {
    {"default", "kube-scheduler 1.34 as it comes", CONFIG("")},
    {"most-allocated", "the default, but NodeResourcesFit favours the fullest node",
     CONFIG(PROFILE(STRATEGY("type: MostAllocated")))},
    {"bin-packing", "most allocated with GPUs counted, at weight 5, and no balance score",
     CONFIG(PROFILE(STRATEGY(
         "type: MostAllocated, resources: [{name: cpu, weight: 1}, {name: memory, weight: 1}, {name: nvidia.com/gpu, "
         "weight: 3}]") ", plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}], enabled: [{name: "
                        "NodeResourcesFit, weight: 5}]}}"))},
    {"v1.11", "the default Policy of Kubernetes 1.11", "{kind: Policy, apiVersion: v1}"},
    {"fifo", "first in, first out, first fit, and no preemption", TEXTBOOK(FIFO_QUEUE ", " ONLY_SCORE("FirstFit"))},
    {"first-fit", "the first node that fits", TEXTBOOK(ONLY_SCORE("FirstFit"))},
    {"random", "any node that fits", TEXTBOOK(ONLY_SCORE("Random"))},
    {"node-weight", "the fitting node with the highest weight", TEXTBOOK(ONLY_SCORE("NodeWeight"))},
    {"leftover-resources", "the node with the most left after placement", TEXTBOOK(ONLY_SCORE("LeftoverResources"))},
    {NULL},
};

const struct preset *preset_named(const char *name)
{
    for (const struct preset *preset = presets; preset->name; preset++)
        if (strcmp(preset->name, name) == 0)
            return preset;
    return NULL;
}
