/* A module that takes a test's steps from its timers. */
#include "support/script.h"

#include <glib/gstdio.h>

#include "scenario/settings.h"
#include "text/doc_reader.h"

struct loaded_step {
    struct step step;
    struct object object;
    GString *seen;
};
typedef VEC(struct loaded_step) loaded_steps;

struct due_step {
    const struct loaded_step *loaded;
    struct timer timer;
};

static void look(const struct world *world, const char *name, GString *seen)
{
    FOR_EACH (instance, world_pods(world)) {
        const struct queued_pod *queued = &(*instance)->queued;
        if ((*instance)->phase != PHASE_WAITING || strcmp(queued->pod.name, name) != 0)
            continue;
        g_string_append_printf(seen, "%d attempts, the last at %g%s; ", queued->failures,
                               to_seconds(queued->timestamp_us),
                               queued->nominated ? FORMAT(", nominated to %s", queued->nominated->name) : "");
    }
}

static void on_due(struct world *world, struct timer *timer)
{
    const struct loaded_step *loaded = TIMER_OWNER(timer, struct due_step, timer)->loaded;
    if (loaded->step.action == STEP_LOOK)
        look(world, loaded->step.text, loaded->seen);
    else
        assert_true(
            (loaded->step.action == STEP_APPLY ? world_apply_object : world_delete_object)(world, loaded->object));
}

static void start(void *state, const void *settings, struct world *world)
{
    FOR_EACH (loaded, *(const loaded_steps *)settings) {
        struct due_step *due = arena_copy(world_arena(world), &(struct due_step){loaded}, sizeof *due);
        g_string_truncate(loaded->seen, 0);
        world_set_timer(world, &due->timer, loaded->step.at_s * SECOND_US, EVENT_TIMER, on_due);
    }
}

static const struct module module_script = {.name = "script", .start = start};

/* Loads the manifest as a scenario of its own, which shares the trial's catalog. */
static const void *load_object(struct trial *trial, const struct step *step, size_t number)
{
    struct where where = {"test", 1};
    const char *path = arena_format(&trial->arena, "%s/step-%zu.yaml", trial->folder, number);
    const char *text =
        arena_format(&trial->arena, "%s%s", step->text, strcmp(step->kind, "Node") ? NODE("any", 1) : "");
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    struct doc *settings = doc_read_text("{until: 1h}", where, &trial->arena, &trial->err);
    settings_put(&trial->arena, settings, "cluster.files", doc_new_string(&trial->arena, path, where), &trial->err);
    const struct scenario *scenario = loader_load(trial->loader, settings, "step", &(struct warnings){0}, &trial->err);
    g_unlink(path);
    assert_string_equal(trial->err.message, "");
    const struct objects *objects = scenario->objects;
    const struct object object = {step->kind};
    return object_is(&object, "Node")                      ? (const void *)objects->nodes.items[0]
           : object_is(&object, "Pod")                     ? (const void *)objects->pods.items
           : object_is(&object, "ResourceQuota")           ? (const void *)objects->tenancy.quotas.items
           : object_is(&object, "PodDisruptionBudget")     ? (const void *)objects->budgets.items
           : object_is(&object, "HorizontalPodAutoscaler") ? (const void *)objects->autoscalers.items
                                                           : (const void *)scenario->controllers.items;
}

const char *trial_play_steps(struct trial *trial, const struct step *steps)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    loaded_steps loaded = {0};
    assert_string_equal(trial->err.message, "");
    for (const struct step *step = steps; step->action; step++) {
        struct object object = {step->kind, step->kind ? load_object(trial, step, loaded.count) : NULL};
        vec_push(&loaded, (struct loaded_step){*step, object, seen});
    }
    trial_play_with_module(trial, &module_script, &loaded);
    vec_free(&loaded);
    return arena_format(&trial->arena, "%s", seen->str);
}

void trial_play_with_module(struct trial *trial, const struct module *module, const void *settings)
{
    struct scenario scenario = *trial->scenario;
    memset(&scenario.modules, 0, sizeof scenario.modules);
    vec_append(&scenario.modules, trial->scenario->modules);
    vec_push(&scenario.modules, (struct active_module){module, settings});
    scenario.engine.engine = ENGINE_REFERENCE;
    trial_play(trial, &scenario);
    g_autofree char *expected = trial_describe(trial);
    scenario.engine.engine = ENGINE_FAST;
    trial_play(trial, &scenario);
    g_autofree char *got = trial_describe(trial);
    vec_free(&scenario.modules);
    assert_engines_agree(expected, got, (uint32_t)trial->seed);
}
