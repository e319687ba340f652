#include "cli/setup.h"

#include <signal.h>
#include <unistd.h>

#include "input/settings.h"
#include "present/wording.h"

enum { SEED_COUNT_LIMIT = 100000, THREAD_LIMIT = 4096 };

#define REDRAW_EVERY_US (200 * MILLISECOND_US)

const struct flag scenario_flags[] = {
    {"--cluster", "PATH", "nodes and other objects at time zero: a file, a folder or -", "cluster.files", true},
    {"--trace", "PATH", "what happens over time", "workload.traces", true},
    {"--format", "NAME", "the traces' format, if not recognised: native or alibaba-2023", "workload.format"},
    {"--profile", "NAME", "the profile for pods that name default-scheduler or none", "profile"},
    {"--skip-unknown", NULL, "run without the plugins and extenders that podsim lacks", "skipUnknown"},
    {"--set", "KEY=VALUE", "set a scenario key, weights.PLUGIN or args.PLUGIN.PATH", NULL, true},
    {"--until", "DURATION", "stop at this time, such as 90s or 12h", "until"},
    {"--seed", "N", "the first seed (default: 1)", "seed"},
    {"--engine", "NAME", "fast (default), or reference, which takes no shortcuts", "engine"},
    JSON_FLAG,
    {NULL},
};

const struct flag running_flags[] = {
    {"--seeds", "N", "how many seeds to run", "seeds"},
    {"--jobs", "N", "how many runs at once (default: all cores)", .letter = 'j'},
    {"--output", "FILE", "the database to add to (default: " DEFAULT_DATABASE ")", .letter = 'o'},
    {NULL},
};

/* A signal handler can reach nothing else. */
static atomic_bool interrupted;

static void on_signal(int number)
{
    atomic_store(&interrupted, true);
}

static void read_environment(struct setup *setup, struct error *err)
{
    const char *text = g_getenv("PODSIM_SET");
    if (!text || !*text)
        return;
    notices_add(&setup->notices, "PODSIM_SET in the environment sets %s", text);
    g_auto(GStrv) pairs = g_regex_split_simple("[\\s,;]+(?=[^\\s,;=\\[\\]{}]+=)", text, G_REGEX_RAW, 0);
    for (char **pair = pairs; *pair; pair++)
        if (*g_strstrip(*pair))
            settings_assign(&setup->arguments->arena, setup->overrides, *pair, (struct where){"PODSIM_SET", 0}, err);
}

static void read_flags(struct setup *setup, struct error *err)
{
    struct arguments *arguments = setup->arguments;
    for (size_t group = 0; group < FLAG_GROUP_LIMIT; group++)
        for (const struct flag *flag = arguments->command->flags[group]; flag && flag->name; flag++)
            if (flag->key && flag_value(arguments, flag->name))
                settings_put(&arguments->arena, setup->overrides, flag->key,
                             doc_copy(&arguments->arena, flag_value(arguments, flag->name)), err);
    DOC_EACH (pair, flag_value(arguments, "--set"))
        settings_assign(&arguments->arena, setup->overrides, pair->text, pair->where, err);
}

bool setup_begin(struct setup *setup, struct arguments *arguments, struct error *err)
{
    *setup = (struct setup){arguments, .loader = loader_create()};
    const struct doc *file = arguments_operand(arguments, 0);
    setup->settings = settings_read(&arguments->arena, file ? file->text : NULL, err);
    setup->overrides = settings_read(&arguments->arena, NULL, err);
    read_environment(setup, err);
    read_flags(setup, err);
    if (failed(err))
        return false;
    doc_merge(&arguments->arena, setup->settings, setup->overrides);
    settings_check(setup->settings, err);
    if (!doc_get(setup->settings, "cluster") && !doc_get(setup->settings, "workload") &&
        !doc_get(setup->settings, "variants"))
        error_at(
            err, (struct where){0},
            FORMAT("give a scenario file, or --cluster and --trace; see 'podsim %s --help'", arguments->command->name),
            "there is nothing to simulate");
    setup->first_seed = (uint64_t)field_integer(doc_get(setup->settings, "seed"), 1, 0, (int64_t)1 << 52, err);
    setup->seeds = (size_t)field_integer(doc_get(setup->settings, "seeds"), 0, 1, SEED_COUNT_LIMIT, err);
    setup->runner.threads =
        (size_t)field_integer(flag_value(arguments, "--jobs"), g_get_num_processors(), 1, THREAD_LIMIT, err);
    return !failed(err);
}

const struct scenario *setup_load(struct setup *setup, const struct doc *settings, const char *variant,
                                  struct error *err)
{
    const struct scenario *scenario = loader_load(setup->loader, settings, variant, &setup->notices, err);
    print_warnings(scenario ? &scenario->notices : &setup->notices, &setup->printed);
    return scenario;
}

const char *setup_variant_name(struct setup *setup, const struct doc *config)
{
    if (!config || config->kind != DOC_SCALAR)
        return config ? "custom" : "default";
    return settings_name_of_file(&setup->arguments->arena, config->text);
}

static void show_progress(void *context, double done, size_t total)
{
    struct setup *setup = context;
    int64_t now_us = g_get_monotonic_time();
    if (now_us < setup->shown_us + REDRAW_EVERY_US || done <= 0)
        return;
    setup->shown_us = now_us;
    double left_s = to_seconds(now_us - setup->started_us) * ((double)total - done) / done;
    fprintf(stderr, "\r\033[K%.0f%%%s, about %s left", 100 * done / (double)total,
            total > 1 ? FORMAT(" of %zu runs", total) : "",
            words_for_value(UNIT_SECONDS, (double)(int64_t)(left_s + 1)).text);
}

bool setup_open_store(struct setup *setup, struct error *err)
{
    setup->runner.store =
        failed(err)
            ? NULL
            : store_open(field_text(flag_value(setup->arguments, "--output"), DEFAULT_DATABASE, err), STORE_WRITE, err);
    setup->runner.stop = &interrupted;
    setup->runner.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    setup->runner.context = setup;
    /* A second signal ends the process at once, which is just as safe for the database. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return setup->runner.store;
}

bool setup_run(struct setup *setup, job_array *jobs)
{
    setup->started_us = setup->shown_us = g_get_monotonic_time();
    bool done = runner_run(&setup->runner, jobs);
    if (setup->shown_us != setup->started_us)
        fputs("\r\033[K", stderr);
    return done;
}

void setup_end(struct setup *setup, struct error *err)
{
    store_close(setup->runner.store, err);
    loader_destroy(setup->loader);
    notices_free(&setup->notices);
    notices_free(&setup->printed);
}
