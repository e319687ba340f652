/* Joins the tables of keys into one, and holds the rows that the loader and the commands read. */
#include "scenario/scenario_keys.h"

#include "config/config.h"
#include "config/presets.h"
#include "readers/pool_settings.h"
#include "readers/traces/traces.h"
#include "scenario/architecture.h"
#include "scenario/cost_split.h"
#include "scenario/followed_version.h"
#include "scenario/modules.h"
#include "scenario/options.h"
#include "scenario/shaping.h"
#include "scenario/usage.h"

enum { SEED_COUNT_LIMIT = 100000 };

#define NO_EXPERIMENT_KEYS "propertyNames: {not: {enum: [seed, seeds, variants, sweep]}}"

const struct key experiment_keys[] = {
    {"seed", KEY_INTEGER, "1", "the first seed", .max = 0x1p52},
    {"seeds", KEY_INTEGER, NULL, "how many seeds to run", .otherwise = "depends on the command", .min = 1,
     .max = SEED_COUNT_LIMIT},
    {"variants", KEY_MAP, NULL,
     "the [settings to compare](comparing.md#defining-variants), by name. The first is the baseline",
     .entries =
         EACH_IS(KEY_MAP, .schema = "{if: {type: object}, then: {allOf: [{$ref: '#'}], " NO_EXPERIMENT_KEYS "}}")},
    {"sweep", KEY_MAP, NULL,
     "dotted keys to [sweep](comparing.md#defining-variants), each with a list of values or a range such as "
     "`0.5..2:0.25`",
     .entries = EACH_IS(KEY_DOCUMENT, .schema = "{type: [array, string]}"), .schema = "{" NO_EXPERIMENT_KEYS "}"},
    {0},
};

static const struct key cluster_keys[] = {
    {"files", KEY_TEXT, NULL, "files or folders with the [objects at time zero](clusters.md#dumps)",
     .items = EACH_IS(KEY_TEXT)},
    {"apply", KEY_TEXT, NULL, "files or folders with [objects to lay over those](what-if.md#applying-manifests)",
     .items = EACH_IS(KEY_TEXT)},
    {"namespace", KEY_TEXT, "default", "the namespace of applied objects that name none"},
    {"repack", KEY_FLAG, "false", "schedule the pods of the cluster's files again"},
    {"pools", KEY_MAP, NULL, "[groups of identical nodes](inputs.md#pools), by name",
     .entries = EACH_IS(KEY_MAP, .keys = pool_keys)},
    {"poolLabel", KEY_TEXT, NULL, "the label that groups the input's nodes into pools"},
    {"catalog", KEY_TEXT, NULL,
     "the [instance types and prices](instance-types.md): `aws`, `gcp`, `azure` or a CSV file",
     .otherwise = "all three clouds"},
    {"spotDiscount", KEY_NUMBER, NULL,
     "for a type without a spot price: the share of its price on demand that a spot node saves", .min = 0.001,
     .max = 0.999},
    {"zones", KEY_LIST, NULL, "the zones of a new pool that names none",
     .otherwise = "those of the cluster's own nodes", .items = EACH_IS(KEY_TEXT)},
    MAPPING_KEYS("a table of nodes"),
    {0},
};

static const struct key workload_keys[] = {
    INCLUDE_KEYS(workload_event_keys),
    INCLUDE_KEYS(load_keys),
    {"resubmit", KEY_FLAG, "true", "whether preempted and lost pods come back"},
    {0},
};

static void list_presets(GPtrArray *names)
{
    for (const struct preset *preset = presets; preset->name; preset++)
        g_ptr_array_add(names, (char *)preset->name);
}

const struct key scenario_keys[] = {
    {"name", KEY_TEXT, NULL, "the scenario's name in the results", .otherwise = "the file's name"},
    {"cluster", KEY_MAP, NULL, "the nodes and other objects at time zero", .keys = cluster_keys},
    {"workload", KEY_MAP, NULL, "what happens over time", .keys = workload_keys},
    {"config", KEY_STRING, "default",
     "the [scheduler's configuration](configuration.md): a preset, a path, or the document itself",
     .list_choices = list_presets, .entries = EACH_IS(KEY_DOCUMENT)},
    INCLUDE_KEYS(version_keys),
    INCLUDE_KEYS(config_keys),
    INCLUDE_KEYS(experiment_keys),
    INCLUDE_KEYS(window_keys),
    INCLUDE_KEYS(option_keys),
    INCLUDE_KEYS(cost_split_keys),
    INCLUDE_KEYS(module_keys),
    INCLUDE_KEYS(usage_keys),
    INCLUDE_KEYS(architecture_keys),
    {0},
};
