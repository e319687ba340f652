/* Opens a stored experiment, selects its variants, and checks its requirements. */
#include "cli/stored_experiment.h"

#include "cli/outputs.h"
#include "present/humanize.h"
#include "study/requirement.h"

const struct flag experiment_flags[] = {
    METRIC_FLAG,
    {"--variant", "NAME", "use only these variants, the first as the baseline; * stands for any text", NULL, true},
    {"--experiment", "ID", "use this experiment in place of the latest; see 'podsim runs --experiments'"},
    {"--run", "ID", "use this run alone"},
    {NULL},
};

struct metric_choice read_metric_choice(const struct doc *lists, struct error *err)
{
    struct metric_choice choice = {0};
    DOC_EACH (flag, lists) {
        g_auto(GStrv) names = g_strsplit(flag->text, ",", -1);
        for (char **name = names; *name; name++)
            metric_choice_add(&choice, metric_read(g_strstrip(*name), flag->where, err));
    }
    return choice;
}

static bool has_variant(const struct experiment *experiment, const char *name)
{
    FOR_EACH (variant, experiment->variants)
        if (strcmp(variant->name, name) == 0)
            return true;
    return false;
}

/* Moves the variants that match the pattern to just after the first `kept` variants. Returns the new number of kept
 * variants. */
static size_t keep_matches(struct experiment *experiment, size_t kept, const struct doc *pattern, struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool is_name = has_variant(experiment, pattern->text), found = false;
    for (size_t i = 0; i < experiment->variants.count; i++) {
        struct stored_variant variant = experiment->variants.items[i];
        bool matches =
            is_name ? strcmp(pattern->text, variant.name) == 0 : g_pattern_match_simple(pattern->text, variant.name);
        g_ptr_array_add(names, (char *)variant.name);
        found |= matches;
        if (matches && i >= kept) {
            vec_erase(&experiment->variants, i);
            vec_insert(&experiment->variants, kept, variant);
            kept++;
        }
    }
    g_ptr_array_add(names, NULL);
    if (!found)
        error_unknown(err, pattern->where, "variant", pattern->text, (const char *const *)names->pdata);
    return kept;
}

static bool keep_chosen_variants(const struct arguments *arguments, struct experiment *experiment, struct error *err)
{
    size_t kept = 0;
    DOC_EACH (pattern, flag_value(arguments, "--variant"))
        kept = keep_matches(experiment, kept, pattern, err);
    if (kept)
        experiment_keep_variants(experiment, kept);
    return !failed(err);
}

bool open_experiment(const struct arguments *arguments, size_t operand, struct experiment *experiment,
                     struct error *err)
{
    struct experiment_choice choice = {field_integer(flag_value(arguments, "--experiment"), 0, 1, INT32_MAX, err),
                                       field_integer(flag_value(arguments, "--run"), 0, 1, INT32_MAX, err)};
    const char *path = field_text(arguments_operand(arguments, operand), DEFAULT_DATABASE, err);
    *experiment = (struct experiment){.store = failed(err) ? NULL : open_database(path, STORE_READ, err)};
    if (!experiment->store || !experiment_load(experiment->store, choice, experiment, err))
        return false;
    if (flag_value(arguments, "--output") &&
        !outputs_check_not_recorded_input(flag_value(arguments, "--output")->text, experiment->store, err))
        return false;
    if (experiment->run_count < experiment->planned_runs)
        fprintf(stderr, "warning: only %zu of the experiment's %zu runs have finished\n", experiment->run_count,
                experiment->planned_runs);
    return keep_chosen_variants(arguments, experiment, err);
}

void focus_on_answer(const struct arguments *arguments, struct experiment *experiment)
{
    const struct doc *name = doc_get(experiment->answer, "variant");
    if (name && !flag_value(arguments, "--variant") && has_variant(experiment, name->text))
        experiment_keep_variants(experiment, keep_matches(experiment, 0, name, &(struct error){0}));
}

void close_experiment(struct experiment *experiment, struct error *err)
{
    store_close(experiment->store, err);
    experiment_free(experiment);
}

int format_of_file(const struct doc *path, const char *const *suffixes, struct error *err)
{
    if (!path)
        return 0;
    for (int format = 0; suffixes[format]; format++)
        if (strrchr(path->text, '.') && g_ascii_strcasecmp(strrchr(path->text, '.'), suffixes[format]) == 0)
            return format;
    g_autofree char *known = g_strjoinv(", ", (char **)suffixes);
    error_at(err, path->where, FORMAT("end the name in one of %s", known), "the format of '%s' is unknown", path->text);
    return 0;
}

static void print_unmet(const struct metric_requirement *requirement, const struct stored_variant *variant)
{
    struct interval interval = variant_interval(variant, requirement->metric, ACROSS_SEEDS);
    enum requirement_obstacle obstacle = requirement_obstacle_of(requirement, variant);
    if (obstacle != OBSTACLE_NONE)
        fprintf(stderr, "not met: with %s, %s, against %s\n", variant->name, OBSTACLE_TEXT(obstacle, variant),
                requirement->text);
    else
        fprintf(
            stderr, "not met: %s is %s with %s, against %s\n", metric_info(requirement->metric)->name,
            humanize_mean(metric_info(requirement->metric)->unit, interval.mean, interval.high - interval.mean).text,
            variant->name, requirement->text);
}

enum exit_status judge_requirements(struct experiment *experiment)
{
    if (experiment->run_count < experiment->planned_runs || doc_get(experiment->answer, "question"))
        return EXIT_DONE;
    requirement_list requirements = requirements_of(&experiment->arena, experiment);
    enum exit_status status = EXIT_DONE;
    FOR_EACH (variant, experiment->variants) {
        const struct metric_requirement *unmet = requirements_first_unmet(requirements, variant);
        if (unmet)
            print_unmet(unmet, variant);
        /* A comparison fails if an extender never answered, because there is then no verdict to read. */
        if (unmet || (experiment->variants.count > 1 && variant_lacks_policy(variant)))
            status = unmet ? EXIT_UNMET : MAX(status, EXIT_FAILED);
    }
    return status;
}
