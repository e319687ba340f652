/* The output of `podsim compare --json` and `podsim merge --json`. */
#include "present/comparison.h"

#include "present/payer_tables.h"
#include "present/version_note.h"
#include "study/statistics.h"
#include "text/json_writer.h"

static void put_differences(struct json *json, const struct experiment *experiment,
                            const struct stored_variant *variant, const struct stored_variant *other,
                            enum replication replication)
{
    json_begin_map(json, "differences");
    for (enum metric metric = 0; metric < metric_count(); metric++) {
        struct difference difference = variants_differ(experiment, variant, other, metric, replication);
        json_begin_map(json, metric_info(metric)->name);
        interval_put(json, difference.individual);
        json_number(json, "simultaneous_low", difference.simultaneous.low);
        json_number(json, "simultaneous_high", difference.simultaneous.high);
        json_string(json, "finding", finding_names[difference.finding]);
        json_end_map(json);
    }
    json_end_map(json);
}

static void put_statistics(struct json *json, const struct experiment *experiment, const struct stored_variant *variant,
                           enum replication replication)
{
    json_begin_map(json, "metrics");
    for (enum metric metric = 0; metric < metric_count(); metric++) {
        json_begin_map(json, metric_info(metric)->name);
        interval_put(json, variant_interval(variant, metric, replication));
        json_end_map(json);
    }
    json_end_map(json);
    put_differences(json, experiment, variant, experiment->variants.items, replication);
}

static void put_crossed(struct json *json, const struct experiment *experiment)
{
    crossed_pair_array pairs = crossed_pairs(experiment);
    json_begin_list(json, "crossed");
    FOR_EACH (pair, pairs) {
        json_begin_map(json, NULL);
        json_string(json, "variant", pair->variant->name);
        json_string(json, "against", pair->peer->name);
        put_differences(json, experiment, pair->variant, pair->peer, ACROSS_SEEDS);
        json_end_map(json);
    }
    json_end_list(json);
    vec_free(&pairs);
}

static void put_sentences(struct json *json, const struct experiment *experiment)
{
    struct report report = {0};
    comparison_write(&report, experiment, &(struct metric_choice){0});
    for (int are_remarks = 0; are_remarks <= 1; are_remarks++) {
        json_begin_list(json, are_remarks ? "remarks" : "verdicts");
        FOR_EACH (block, report.blocks)
            if (block->kind == (are_remarks ? BLOCK_REMARK : BLOCK_VERDICT))
                json_string(json, NULL, block->text);
        json_end_list(json);
    }
    report_free(&report);
}

void comparison_print_json(const struct experiment *experiment, FILE *out)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_integer(json, "experiment_id", experiment->id);
    json_integer(json, "runs", (int64_t)experiment->run_count);
    json_integer(json, "planned_runs", (int64_t)experiment->planned_runs);
    json_begin_list(json, "variants");
    FOR_EACH (variant, experiment->variants) {
        json_begin_map(json, NULL);
        json_string(json, "name", variant->name);
        json_doc(json, "swept", variant->swept);
        version_note_put(json, variant);
        json_integer(json, "seeds", (int64_t)variant->runs.count);
        put_statistics(json, experiment, variant, ACROSS_SEEDS);
        json_begin_list(json, "lower_bounds");
        for (enum metric metric = 0; metric < metric_count(); metric++)
            if (variant_is_lower_bound(variant, metric))
                json_string(json, NULL, metric_info(metric)->name);
        json_end_list(json);
        payers_put_json(json, payers_load(experiment, variant->name));
        if (experiment_slices(experiment)) {
            json_begin_map(json, "across_slices");
            json_integer(json, "slices", (int64_t)experiment_slices(experiment));
            put_statistics(json, experiment, variant, ACROSS_SLICES);
            json_end_map(json);
        }
        json_end_map(json);
    }
    json_end_list(json);
    put_crossed(json, experiment);
    put_sentences(json, experiment);
    json_end_map(json);
    json_print_line(json, out);
}
