/* Writes a test's inputs to a scratch folder, loads and runs them, and keeps the rows for the test to read. */
#include "support/trial.h"

#include <glib/gstdio.h>
#include <math.h>

#include "fuzz/targets.h"
#include "readers/pod_files.h"
#include "scenario/settings.h"
#include "text/doc_reader.h"

static const char *const file_names[] = {"cluster.yaml", "trace.csv", "config.yaml", "pod.yaml", "demand.csv"};

static const char *path_of(struct trial *trial, const char *name)
{
    return arena_format(&trial->arena, "%s/%s", trial->folder, name);
}

static struct doc *write_file(struct trial *trial, const char *name, const char *text)
{
    g_unlink(path_of(trial, name));
    assert_true(g_file_set_contents_full(path_of(trial, name), text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return doc_new_string(&trial->arena, path_of(trial, name), (struct where){"test", 0});
}

void trial_end(struct trial *trial)
{
    for (size_t i = 0; trial->folder && i < COUNT_OF(file_names); i++)
        g_unlink(path_of(trial, file_names[i]));
    if (trial->folder)
        g_rmdir(trial->folder);
    g_free(trial->folder);
    explanation_destroy(trial->explanation);
    results_free(&trial->results);
    loader_destroy(trial->loader);
    vec_free(&trial->rows);
    arena_free(&trial->arena);
    *trial = (struct trial){0};
}

/* For scripts/fuzz.sh. */
static void keep_as_seed(struct trial_input input, const char *folder)
{
    enum { MOST_BYTES = 6000 };
    const char *texts[] = {input.cluster, input.trace, input.config, NULL, input.demand};
    g_autoptr(GString) bundle = g_string_new(input.settings ? input.settings : "{}");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i])
            g_string_append_printf(bundle, BUNDLE_MARK "%s\n%s", file_names[i], texts[i]);
    if (bundle->len < MOST_BYTES)
        assert_true(g_file_set_contents_full(FORMAT("%s/%x", folder, g_string_hash(bundle)), bundle->str, -1,
                                             G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Skips the test if the scenario was refused because it needs a module that this build is meant to lack. */
static void skip_if_left_out(const char *message)
{
    const char *left_out = g_getenv("PODSIM_LEFT_OUT") ? g_getenv("PODSIM_LEFT_OUT") : "";
    if ((strstr(left_out, "descheduler") && strstr(message, "unknown key 'descheduler'")) ||
        (strstr(left_out, "cluster_autoscaler") &&
         (strstr(message, "unknown key 'autoscaler'") || strstr(message, "has no node autoscaler"))))
        skip();
}

void trial_load(struct trial *trial, struct trial_input input)
{
    if (g_getenv("PODSIM_TEST_BUNDLES"))
        keep_as_seed(input, g_getenv("PODSIM_TEST_BUNDLES"));
    static const char *const keys[] = {"cluster.files", "workload.traces", "config"};
    const char *texts[] = {input.cluster, input.trace, input.config};
    trial_end(trial);
    trial->folder = g_dir_make_tmp("podsim-test-XXXXXX", NULL);
    trial->loader = loader_create();
    struct doc *settings =
        doc_read_text("{checkInvariants: true}", (struct where){"settings", 1}, &trial->arena, &trial->err);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i])
            settings_put(&trial->arena, settings, keys[i], write_file(trial, file_names[i], texts[i]), &trial->err);
    if (input.demand)
        write_file(trial, "demand.csv", input.demand);
    if (input.settings)
        doc_merge(
            &trial->arena, settings,
            doc_read_text(input.settings, (struct where){path_of(trial, "settings"), 1}, &trial->arena, &trial->err));
    trial->seed = (uint64_t)field_integer(doc_get(settings, "seed"), 1, 0, INT32_MAX, &trial->err);
    trial->scenario = loader_load(trial->loader, settings, "test", &(struct warnings){0}, &trial->err);
    skip_if_left_out(trial->err.message);
}

static void on_pod(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    struct trial *trial = context;
    if (event != POD_EVENT_INSTANCE_ENDED)
        return;
    struct trial_row row = {
        .name = arena_format(&trial->arena, "%s", instance_pod(instance)->name),
        .node = instance->node ? instance->node->name : "-",
        .instance = MAX(instance_pod(instance)->instance_number, 1),
        .arrived_us = instance->arrived_us,
        .bound_us = instance->node ? instance->bound_us : -1,
        .ended_us = instance->outcome < OUTCOME_RUNNING ? instance->ended_us : -1,
        .outcome = instance->outcome,
        .wait_reason = instance->main_wait_reason ? instance->main_wait_reason : "",
    };
    vec_push(&trial->rows, row);
}

void trial_play(struct trial *trial, const struct scenario *scenario)
{
    results_free(&trial->results);
    trial->rows.count = 0;
    assert_true(sim_run(&(struct sim_request){scenario, trial->seed, {.context = trial, .pod_changed = on_pod}},
                        &trial->results, &trial->err));
}

void trial_run(struct trial *trial, struct trial_input input)
{
    trial_load(trial, input);
    assert_string_equal(trial->err.message, "");
    trial_play(trial, trial->scenario);
}

const struct explanation *trial_explain(struct trial *trial, const char *pod)
{
    listed_pods pods = {0};
    struct warnings warnings = {0};
    assert_string_equal(trial->err.message, "");
    pod_file_read(&(struct read_context){loader_catalog(trial->loader), &warnings, &trial->err},
                  trial->scenario->objects, write_file(trial, "pod.yaml", pod), &pods);
    assert_string_equal(trial->err.message, "");
    struct scenario as_found = *trial->scenario;
    as_found.modules.count = 0;
    struct world *world = world_create(&as_found, trial->seed, NULL);
    world_start(world);
    explanation_destroy(trial->explanation);
    trial->explanation = world_explain(world, &pods.items[0]);
    world_destroy(world);
    warnings_free(&warnings);
    vec_free(&pods);
    return trial->explanation;
}

const struct explained_node *explained_node(const struct explanation *explanation, const char *name)
{
    FOR_EACH (node, explanation->nodes)
        if (strcmp(node->name, name) == 0)
            return node;
    fail_msg("%s was not examined", name);
    abort();
}

int64_t explained_score(const struct explanation *explanation, const char *node, const char *plugin)
{
    assert_true(explained_node(explanation, node)->feasible);
    for (size_t i = 0; i < explanation->scorers.count; i++)
        if (strcmp(explanation->scorers.items[i].name, plugin) == 0)
            return explained_node(explanation, node)->scores[i];
    return -1;
}

const struct trial_row *trial_row(const struct trial *trial, const char *name, uint32_t instance)
{
    FOR_EACH (row, trial->rows)
        if (row->instance == instance && strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

static const char *time_text(struct trial *trial, int64_t time_us)
{
    return time_us < 0 ? "-" : arena_format(&trial->arena, "%.10g", to_seconds(time_us));
}

const char *trial_instance(struct trial *trial, const char *name, uint32_t instance)
{
    const struct trial_row *row = trial_row(trial, name, instance);
    return row ? arena_format(&trial->arena, "%s %s %s %s %s", row->node, time_text(trial, row->arrived_us),
                              time_text(trial, row->bound_us), time_text(trial, row->ended_us),
                              outcome_names[row->outcome])
               : "none";
}

bool trial_warned(const struct trial *trial, const char *part)
{
    const struct warnings *lists[] = {&trial->scenario->warnings, &trial->results.warnings};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (text, lists[i]->texts)
            if (strstr(*text, part))
                return true;
    return false;
}

int trial_setup(void **state)
{
    *state = g_new0(struct trial, 1);
    return 0;
}

int trial_teardown(void **state)
{
    trial_end(*state);
    g_free(*state);
    return 0;
}

void assert_near_at(double value, double expected, double tolerance, const char *file, int line)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%s:%d: %.12g is not within %g of %.12g", file, line, value, tolerance, expected);
}

char *trial_describe(const struct trial *trial)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (row, trial->rows)
        g_string_append_printf(text, "%s %u %s %.6f %.6f %.6f %s %s\n", row->name, row->instance, row->node,
                               to_seconds(row->arrived_us), to_seconds(row->bound_us), to_seconds(row->ended_us),
                               outcome_names[row->outcome], row->wait_reason);
    for (size_t metric = 0; metric < metric_count(); metric++)
        g_string_append_printf(text, "%s %a\n", metric_info(metric)->name, trial->results.metrics.values[metric]);
    FOR_EACH (sample, trial->results.samples)
        g_string_append_printf(text, "%a %a %a\n", sample->allocation[CPU], sample->stranded[CPU],
                               sample->pods_pending);
    return g_string_free(text, false);
}

void assert_engines_agree(const char *expected, const char *got, uint32_t seed)
{
    size_t line = 0, at = 0;
    for (; expected[at] && expected[at] == got[at]; at++)
        line = expected[at] == '\n' ? at + 1 : line;
    if (expected[at] != got[at])
        fail_msg("seed %u: reference has '%.*s', fast has '%.*s'", seed, (int)strcspn(expected + line, "\n"),
                 expected + line, (int)strcspn(got + line, "\n"), got + line);
}
