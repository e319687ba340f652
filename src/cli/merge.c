/* The command `podsim merge`, which joins results databases into one. */
#include "store/merge.h"
#include "cli/outputs.h"
#include "cli/stored_experiment.h"
#include "present/comparison.h"
#include "present/findings.h"
#include "text/output_file.h"

static enum exit_status print_merged(const struct arguments *arguments, struct store *target,
                                     struct merge_counts counts, struct error *err)
{
    fprintf(stderr, "Copied %zu runs; %zu were there already.\n", counts.copied, counts.already_there);
    EACH_ROW (row, target,
              "SELECT id, planned_runs, (SELECT count(*) FROM runs WHERE experiment_id = e.id AND status = 'complete') "
              "AS finished FROM experiments AS e WHERE finished < planned_runs",
              "")
        fprintf(stderr,
                "warning: experiment %s has %s of its %s runs; shards join only if their inputs, settings and podsim "
                "are the same\n",
                row_text(row, 0), row_text(row, 2), row_text(row, 1));
    struct experiment experiment;
    if (experiment_load(target, (struct experiment_choice){counts.last_experiment_id}, &experiment, err)) {
        if (flag_value(arguments, "--json"))
            comparison_print_json(&experiment, stdout);
        else
            findings_print(&experiment, &(struct metric_choice){0}, stdout);
    }
    enum exit_status status = judge_requirements(&experiment);
    experiment_free(&experiment);
    return status;
}

static enum exit_status merge(struct arguments *arguments, struct error *err)
{
    const char *path = field_text(flag_value(arguments, "--output"), DEFAULT_DATABASE, err);
    VEC(struct store *) sources = {0};
    DOC_EACH (operand, arguments->operands)
        if (!failed(err) && !output_is_file(path, operand->text))
            vec_push(&sources, open_database(operand->text, STORE_READ, err));
    struct store *target = failed(err) ? NULL : open_database(path, STORE_WRITE, err);
    enum exit_status status = EXIT_DONE;
    if (target) {
        struct merge_counts counts = store_merge(target, sources.items, sources.count);
        if (!store_failed(target))
            status = print_merged(arguments, target, counts, err);
    }
    store_close(target, err);
    FOR_EACH (source, sources)
        store_close(*source, err);
    vec_free(&sources);
    return status;
}

const struct command command_merge = {
    .name = "merge",
    .operands = "DATABASE...",
    .summary = "join the shards of a sweep, or any databases, into one",
    .description = "Copies the finished runs of each database into one, and prints the comparison.\n"
                   "Shards of one 'podsim compare --shard I/N' become one experiment. Merging twice adds nothing.",
    .example = "podsim merge shard-1.db shard-2.db -o results/podsim.db",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = {FLAGS(DATABASE_FLAG, JSON_FLAG)},
    .run = merge,
};
