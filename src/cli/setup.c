/* Defines the flags of the commands that load a scenario, merges them with the scenario file and the environment,
 * and starts and finishes the runs. */
#include "cli/setup.h"

#include <sched.h>

#include "cli/interruption.h"
#include "cli/outputs.h"
#include "plugins/registry.h"
#include "present/humanize.h"
#include "scenario/recorded_settings.h"
#include "scenario/scenario_keys.h"
#include "scenario/settings.h"
#include "study/sweep.h"
#include "version.h"

enum { THREAD_LIMIT = 4096 };

const struct flag input_flags[] = {
    {"--cluster", "PATH", "nodes and other objects at time zero: a file, a folder or -", "cluster.files", true},
    {"--apply", "PATH", "objects to lay over the cluster, as kubectl apply would", "cluster.apply", true},
    {"--namespace", "NAME", "the namespace of applied objects that name none", "cluster.namespace"},
    {"--trace", "PATH", "what happens over time: a CSV trace, or a recording of a cluster", "workload.traces", true},
    {"--format", "NAME", "the traces' format, if it is not recognised", "workload.format"},
    {"--column", "KEY=COLUMN", "read a column of another table, as in time=submitted or memory=mem:Mi",
     "workload.columns", true},
    {"--mapping", "NAME|PATH", "the same for all its columns, from a file", "workload.mapping"},
    {"--assume", "KEY=VALUE", "change what a public trace's reader assumes", "workload.assume", true},
    {"--from", "TIME", "start this far into the trace, with what was running then", "workload.from"},
    {"--to", "TIME", "leave out what arrives from this time of the trace on", "workload.to"},
    {"--sample", "SHARE", "keep this share of the nodes and the jobs, such as 0.1", "workload.sample"},
    {"--pool-for-load", "X", "add a pool of which the trace's mean demand is this share", "cluster.pools.sized.load"},
    {"--catalog", "NAME|PATH", "instance types and prices: aws, gcp, azure or a CSV file", "cluster.catalog"},
    {"--kubernetes", "VERSION", "the version to follow, 1.30 to 1.36 (default: the input's, else 1.34)", "kubernetes"},
    {"--profile", "NAME", "the profile for pods that name default-scheduler or none", "profile"},
    {"--skip-unknown", NULL, "run without unknown plugins, kinds and classes, and extenders that podsim may not call",
     "skipUnknown"},
    PLUGIN_FLAG,
    {"--allow-extenders", NULL, "call the configuration's extenders over HTTP"},
    {"--set", "KEY=VALUE", "set a scenario key, weights.PLUGIN or args.PLUGIN.PATH", NULL, true},
    {"--engine", "NAME", "fast, or reference, which takes no shortcuts", "engine"},
    JSON_FLAG,
    {NULL},
};

const struct flag simulating_flags[] = {
    {"--pool-label", "KEY", "group the input's nodes into pools by this label", "cluster.poolLabel"},
    {"--repack", NULL, "place all but the static pods of a dump afresh", "cluster.repack"},
    {"--requests", "RULE", "change requests: '{namespace: shop, cpu: -30%}', vpa, or a CSV file", "requests", true,
     .takes_maps = true},
    {"--karpenter", NULL, "move the node groups to Karpenter, and report what that changes", "karpenter.migrate"},
    {"--descheduler", "PATH", "run a DeschedulerPolicy, once in each descheduler.interval", "descheduler.policy"},
    {"--until", "DURATION", "stop at this time, such as 90s or 12h", "until"},
    {"--load", "X", "scale the workload: 1.2 is a fifth more, {shop: 2} doubles one namespace", "workload.load"},
    {"--fill", "X", "pack pods that ask for X times the cluster's GPUs or CPU, with no clock", "workload.fill"},
    {"--seed", "N", "the first seed", "seed"},
    {NULL},
};

const struct flag running_flags[] = {
    {"--seeds", "N", "how many seeds to run", "seeds"},
    {"--warmup", "DURATION", "leave the start of the trace out of the metrics", "warmup"},
    {"--slices", "N", "also measure N slices of the trace with equal numbers of arrivals", "slices"},
    {"--cost-by", "LABEL", "show who pays by this label, such as team (default: by namespace)", "costBy"},
    {"--require", "LIMIT", "exit 3 unless a metric meets a limit, such as 'wait_p99_s<=30'", NULL, true},
    {"--reuse-extender-runs", NULL, "resume from earlier runs that called an extender, which is still the same"},
    {"--jobs", "N", "how many runs at once (default: all cores)", .letter = 'j'},
    DATABASE_FLAG,
    {NULL},
};

/* Falls back on the bundled scenario of that path, so that the examples in the help and the manual work in any
 * folder. */
static const char *find_scenario(struct setup *setup, const char *path)
{
    const char *bundled = arena_format(&setup->arguments->arena, PODSIM_DATA "/%s", path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) || !g_file_test(bundled, G_FILE_TEST_IS_REGULAR))
        return path;
    fprintf(stderr, "Using the bundled %s\n", bundled);
    return bundled;
}

/* Counts the cores that this process may use. GLib counts all the machine's cores, even under taskset or Slurm. */
static int count_own_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : (int)g_get_num_processors();
}

/* Reads PODSIM_SET, which holds KEY=VALUE pairs. A space, a comma or a semicolon ends a value only if another key
 * follows. */
static void read_environment(struct setup *setup, struct error *err)
{
    const char *text = g_getenv("PODSIM_SET");
    if (!text || !*text)
        return;

    g_auto(GStrv) pairs = g_regex_split_simple("[\\s,;]+(?=[^\\s,;=\\[\\]{}]+=)", text, G_REGEX_RAW, 0);
    g_autoptr(GString) shown = g_string_new(NULL);
    for (char **pair = pairs; *pair; pair++) {
        if (!*g_strstrip(*pair))
            continue;
        settings_assign(&setup->arguments->arena, setup->overrides, *pair, (struct where){"PODSIM_SET", 0}, err);
        g_string_append_printf(shown, " %s", assignment_for_record(&setup->arguments->arena, *pair));
    }
    warnings_add(&setup->warnings, "PODSIM_SET in the environment sets%s", shown->str);
}

static void assign_each(struct setup *setup, const char *parent, const struct doc *pairs, struct error *err)
{
    struct arena *arena = &setup->arguments->arena;
    DOC_EACH (pair, pairs) {
        if (!strchr(pair->text, '='))
            error_at(err, pair->where, "write a key, an equals sign and its value", "'%s' has no value", pair->text);
        settings_assign(arena, setup->overrides, arena_format(arena, "%s%s", parent, pair->text), pair->where, err);
    }
}

static struct doc *copy_values(struct arena *arena, const struct flag *flag, const struct doc *values,
                               struct error *err)
{
    struct doc *copy = doc_new(arena, DOC_LIST, values->where);
    DOC_EACH (value, values)
        doc_append(copy, NULL,
                   flag->takes_maps ? settings_parse_value(arena, value->text, value->where, err)
                                    : doc_copy(arena, value));
    return copy;
}

/* Puts the value of each flag that stands for a scenario key into the overrides. --set comes last, and so wins. */
static void read_flags(struct setup *setup, struct error *err)
{
    struct arguments *arguments = setup->arguments;
    for (size_t group = 0; group < FLAG_GROUP_LIMIT; group++) {
        for (const struct flag *flag = arguments->command->flags[group]; flag && flag->name; flag++) {
            const struct doc *value = flag->key ? flag_value(arguments, flag->name) : NULL;
            if (value && flag->repeats && strchr(flag->value, '='))
                assign_each(setup, FORMAT("%s.", flag->key), value, err);
            else if (value)
                settings_put(&arguments->arena, setup->overrides, flag->key,
                             flag->repeats ? copy_values(&arguments->arena, flag, value, err)
                                           : settings_parse_value(&arguments->arena, value->text, value->where, err),
                             err);
        }
    }
    assign_each(setup, "", flag_value(arguments, "--set"), err);
}

/* Whether the key is set in the scenario, in one of its variants or in its sweep. */
static bool is_set_anywhere(const struct doc *settings, const char *key)
{
    DOC_EACH (variant, doc_get(settings, "variants"))
        if (doc_at(variant, key))
            return true;
    return doc_at(settings, key) || doc_get(doc_get(settings, "sweep"), key);
}

/* Refuses the flags that would have no effect on this scenario. */
static void refuse_idle_flags(const struct setup *setup, struct error *err)
{
    const struct arguments *arguments = setup->arguments;
    bool has_files = is_set_anywhere(setup->settings, "cluster.files"),
         has_trace = is_set_anywhere(setup->settings, "workload.traces");
    if (!has_trace && !flag_value(arguments, "--sweep")) {
        flags_refuse(arguments, NAMES("--format", "--column", "--mapping"), "it is for a trace, and there is none",
                     err);
        if (!is_set_anywhere(setup->settings, "workload.generate"))
            flags_refuse(arguments, NAMES("--from", "--to", "--sample", has_files ? NULL : "--assume"),
                         "it is for a trace, and there is none", err);
    }
    bool applies = is_set_anywhere(setup->settings, "cluster.apply") || is_set_anywhere(setup->settings, "events");
    if (!applies && !flag_value(arguments, "--sweep"))
        flags_refuse(arguments, NAMES("--namespace"), "it is for --apply", err);
    if (!flag_value(arguments, "--allow-extenders"))
        flags_refuse(arguments, NAMES("--reuse-extender-runs"), "no extender is called without --allow-extenders", err);
}

bool setup_begin(struct setup *setup, struct arguments *arguments, struct error *err)
{
    *setup = (struct setup){arguments, .runner = {loader_create(), &setup->warnings}};
    /* Reading the input may take long, so a command that is sure to make runs catches Ctrl-C from the start. */
    for (size_t group = 0; group < FLAG_GROUP_LIMIT; group++)
        if (arguments->command->flags[group] == running_flags)
            interruption_catch();
    const struct doc *file = arguments_operand(arguments, 0);
    setup->settings = settings_read(&arguments->arena, file ? find_scenario(setup, file->text) : NULL, err);
    setup->overrides = settings_read(&arguments->arena, NULL, err);
    arguments->scenario = doc_copy(&arguments->arena, setup->settings);
    if (flag_value(arguments, "--allow-extenders"))
        loader_allow_extenders(setup->runner.loader);
    DOC_EACH (path, flag_value(arguments, "--plugin"))
        loader_load_plugin(setup->runner.loader, path, err);
    setup->runner.command_line = arguments_for_record(arguments);
    setup->runner.reuses_extender_runs = flag_value(arguments, "--reuse-extender-runs");
    read_environment(setup, err);
    read_flags(setup, err);
    if (failed(err))
        return false;
    settings_overlay(&arguments->arena, setup->settings, setup->overrides);
    settings_check(setup->settings, err);
    if (!doc_get(setup->settings, "cluster") && !doc_get(setup->settings, "workload") &&
        !doc_get(setup->settings, "variants"))
        error_at(
            err, (struct where){0},
            FORMAT("give a scenario file, or --cluster and --trace; see 'podsim %s --help'", arguments->command->name),
            "there is nothing to simulate");
    refuse_idle_flags(setup, err);
    setup->requirements = requirements_parse(&arguments->arena, flag_value(arguments, "--require"), err);
    struct key_map experiment = {experiment_keys, setup->settings, err};
    setup->seeds.first = (uint64_t)key_integer(experiment, "seed");
    setup->seeds.count = (size_t)key_integer(experiment, "seeds");
    setup->runner.run_pool.threads =
        (size_t)field_integer(flag_value(arguments, "--jobs"), count_own_cores(), 1, THREAD_LIMIT, err);
    return !failed(err);
}

const char *setup_take_first_variant(struct setup *setup, struct error *err)
{
    const struct doc *first =
        doc_get(setup->overrides, "config") ? NULL : doc_first(field_map(doc_get(setup->settings, "variants"), err));
    if (first && field_map(first, err)) {
        settings_overlay(&setup->arguments->arena, setup->settings, first);
        settings_overlay(&setup->arguments->arena, setup->settings, setup->overrides);
    }
    if (first)
        warnings_add(&setup->warnings,
                     "of the scenario's variants this takes the first, '%s'; 'podsim compare' runs them all",
                     first->key);
    if (doc_get(setup->settings, "sweep"))
        warnings_add(&setup->warnings, "the scenario's sweep is left out; 'podsim compare' runs it");
    return first ? first->key : config_variant_name(&setup->arguments->arena, doc_get(setup->settings, "config"));
}

struct variant *setup_load(struct setup *setup, struct error *err)
{
    const char *name = setup_take_first_variant(setup, err);
    struct variant *variant = experiment_runner_load(&setup->runner, name, setup->settings, NULL, err);
    print_warnings(variant && !setup->is_quiet ? &variant->scenario->warnings : &setup->warnings, &setup->printed);
    return variant;
}

static bool is_enabled(const struct experiment_runner *runner, const struct plugin *plugin)
{
    FOR_EACH (variant, runner->variants)
        FOR_EACH (profile, (*variant)->scenario->config->profiles)
            for (size_t slot = 0; slot < profile->plugin_count; slot++)
                if (profile->plugins[slot].plugin == plugin)
                    return true;
    return false;
}

static void warn_of_idle_plugins(struct setup *setup)
{
    for (const struct registered_plugin *entry = registered_plugins; entry->plugin; entry++)
        if (entry->plugin->configure_loaded && !is_enabled(&setup->runner, entry->plugin))
            warnings_add(&setup->warnings, "the plugin %s is loaded, but no profile enables it; %s",
                         entry->plugin->name,
                         entry->plugin->score ? FORMAT("add --set weights.%s=1", entry->plugin->name)
                                              : "name it in the configuration");
    print_warnings(&setup->warnings, &setup->printed);
}

bool setup_start_runs(struct setup *setup, size_t planned_runs, struct error *err)
{
    struct experiment_runner *runner = &setup->runner;
    /* A search's trials have no name. They have windows of their own, so their warnings are not printed. */
    FOR_EACH (variant, runner->variants)
        if (*(*variant)->name && !setup->is_quiet)
            print_warnings(&(*variant)->scenario->warnings, &setup->printed);
    if (flag_value(setup->arguments, "--plugin"))
        warn_of_idle_plugins(setup);
    const char *path = field_text(flag_value(setup->arguments, "--output"), DEFAULT_DATABASE, err);
    if (!outputs_check_not_input(path, setup->arguments, runner, &(struct error){0}))
        error_at(err, (struct where){path, 0}, "name another file; this one is left as it is",
                 "this is one of the inputs, and not a podsim database");
    else
        runner->run_pool.store = open_database(path, runner->shard.count ? STORE_WRITE_SHARD : STORE_WRITE, err);
    runner->run_pool.stop = interruption_catch();
    progress_begin(&setup->progress, runner, planned_runs);
    return runner->run_pool.store;
}

bool setup_finish_runs(struct setup *setup, bool done, struct experiment *experiment, struct error *err)
{
    const struct experiment_runner *runner = &setup->runner;
    progress_end(&setup->progress);
    if (runner->has_retired_runs)
        fputs("The earlier runs of this command called an extender, whose code may have changed, so they were not "
              "reused. --reuse-extender-runs resumes from such runs.\n",
              stderr);
    if (runner->runs_resumed)
        fprintf(stderr, "Resumed: %s had finished before.\n", humanize_count((double)runner->runs_resumed, "run").text);
    if (!done && !failed(err) && !store_failed(runner->run_pool.store))
        fprintf(stderr, "Interrupted with %s finished and saved. Repeat the command to resume.\n",
                humanize_count((double)(runner->runs_resumed + runner->runs_made), "run").text);
    if (!done || !experiment_load(runner->run_pool.store, (struct experiment_choice){runner->run_pool.experiment_id},
                                  experiment, err))
        return false;
    print_warnings(&experiment->warnings, &setup->printed);
    return true;
}

bool setup_run_variants(struct setup *setup, struct experiment *experiment, struct error *err)
{
    return setup_start_runs(setup, 0, err) &&
           setup_finish_runs(setup,
                             experiment_runner_run_all(&setup->runner, setup->arguments->command->name, setup->seeds,
                                                       setup->requirements),
                             experiment, err);
}

void setup_end(struct setup *setup, struct error *err)
{
    store_close(setup->runner.run_pool.store, err);
    experiment_runner_free(&setup->runner);
    warnings_free(&setup->warnings);
    warnings_free(&setup->printed);
}
