/* The built-in configurations, as YAML. */
#include "config/presets.h"

#include "config/config_doc.h"

#define CONFIG(rest) "{apiVersion: " CONFIG_GROUP "v1, kind: KubeSchedulerConfiguration" rest "}"
#define PROFILE(body) ", profiles: [{schedulerName: default-scheduler, " body "}]"
#define STRATEGY(body) "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {" body "}}}]"
#define ONLY_SCORE(plugin) "score: {disabled: [{name: '*'}], enabled: [{name: " plugin "}]}"
#define FIFO_QUEUE \
    "queueSort: {disabled: [{name: '*'}], enabled: [{name: FirstInFirstOut}]}, postFilter: {disabled: [{name: '*'}]}"
#define TEXTBOOK(plugins) CONFIG(", percentageOfNodesToScore: 100" PROFILE("plugins: {" plugins "}"))

#define GPU_POLICY(plugin, card_choice) \
    CONFIG(", percentageOfNodesToScore: 100" PROFILE( \
        "plugins: {" ONLY_SCORE(plugin) ", reserve: {enabled: [{name: Open-Gpu-Share}]}}, pluginConfig: [{name: " \
                                        "Open-Gpu-Share, args: {gpuSelMethod: " card_choice "}}]"))

#define IN_PLACE_OF_REQUESTS(plugin) \
    "plugins: {score: {disabled: [{name: NodeResourcesFit}, {name: NodeResourcesBalancedAllocation}], enabled: " \
    "[{name: " plugin "}]}}"
#define VOLCANO(actions, first, second) \
    "{actions: '" actions "', tiers: [{plugins: [{name: priority}, {name: gang}" first "]}, {plugins: [" second \
    "{name: drf}, {name: predicates}, {name: proportion}, {name: nodeorder}]}]}"
#define IN_PLACE_OF_ALL(point, plugin) \
    "plugins: {multiPoint: {enabled: [{name: " plugin "}]}, " point \
    ": {disabled: [{name: '*'}], enabled: [{name: " plugin "}]}}"

const struct preset presets[] = {
    {"default", "kube-scheduler as it comes", CONFIG("")},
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
    {"data-locality", "the node nearest to the pod's input", TEXTBOOK(ONLY_SCORE("DataLocality"))},
    {"borg", "priority bands, round robin between namespaces, and a score against stranding",
     CONFIG(PROFILE(
         "plugins: {multiPoint: {enabled: [{name: RoundRobinSort}, {name: BandPreemption}, {name: LeastStranded}], "
         "disabled: [{name: PrioritySort}, {name: DefaultPreemption}, {name: NodeResourcesBalancedAllocation}]}, "
         "score: {disabled: [{name: NodeResourcesFit}]}}"))},
    {"fgd", "GPU sharing by fragmentation gradient descent", GPU_POLICY("FGDScore", "FGDScore")},
    {"gpu-random", "the FGD paper's baseline Random", GPU_POLICY("RandomScore", "random")},
    {"gpu-dot-product", "the FGD paper's baseline DotProd", GPU_POLICY("DotProductScore", "best")},
    {"gpu-clustering", "the FGD paper's baseline GpuClustering", GPU_POLICY("GpuClusteringScore", "best")},
    {"gpu-packing", "the FGD paper's baseline GpuPacking", GPU_POLICY("GpuPackingScore", "best")},
    {"gpu-best-fit", "the FGD paper's baseline BestFit", GPU_POLICY("BestFitScore", "best")},
    {"coscheduling", "the default, with gangs held at Permit until they are whole",
     CONFIG(PROFILE(IN_PLACE_OF_ALL("queueSort", "Coscheduling")))},
    {"volcano", "Volcano's default actions and plugins",
     VOLCANO("enqueue, allocate, backfill", ", {name: conformance}", "{name: overcommit}, ")},
    {"kube-batch", "kube-batch's default actions and plugins", VOLCANO("allocate, backfill", "", "")},
    {"capacity-scheduling", "the default, with ElasticQuotas and their preemption",
     CONFIG(PROFILE(IN_PLACE_OF_ALL("postFilter", "CapacityScheduling")))},
    {"target-load-packing", "Trimaran: packs by measured CPU up to a target, then spreads",
     CONFIG(PROFILE(IN_PLACE_OF_REQUESTS("TargetLoadPacking")))},
    {"predicted-load-packing", "the same, by the peak that is forecast",
     CONFIG(PROFILE(IN_PLACE_OF_REQUESTS("PredictedLoadPacking")))},
    {NULL},
};

const struct preset *preset_named(const char *name)
{
    for (const struct preset *preset = presets; preset->name; preset++)
        if (strcmp(preset->name, name) == 0)
            return preset;
    return NULL;
}
