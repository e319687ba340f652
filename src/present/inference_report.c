/* Writes an inference as a table, and as JSON. */
#include "present/inference_report.h"

#include <math.h>

#include "present/humanize.h"

char *inference_as_flags(const struct inference *inference)
{
    GString *flags = g_string_new(NULL);
    DOC_EACH (change, inference->changes) {
        g_autofree char *value = doc_as_text(change), *pair = g_strdup_printf("%s=%s", change->key, value),
                        *quoted = g_shell_quote(pair);
        g_string_append_printf(flags, "%s--set %s", flags->len ? " " : "", change->kind == DOC_SCALAR ? pair : quoted);
    }
    return g_string_free(flags, false);
}

static void add_choice(struct sheet *sheet, const char *name, struct inferred_choice choice)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH (value, choice.fitting)
        if (strcmp(*value, choice.value) != 0)
            g_ptr_array_add(others, (char *)*value);
    g_autofree char *text = others->len ? join_in_prose(others) : g_strdup("no other");
    for (const char *const *cell = NAMES(name, choice.value, text); choice.value && *cell; cell++)
        sheet_add(sheet, CELL_TEXT, *cell);
}

/* The ends are rounded outwards, to hundredths. */
static struct weight_range rounded(struct weight_range range)
{
    return (struct weight_range){floor(100 * range.low + 1e-6) / 100, ceil(100 * range.high - 1e-6) / 100};
}

static void add_weight(struct sheet *sheet, const struct inferred_weight *weight)
{
    struct weight_range range = rounded(weight->range);
    sheet_add(sheet, CELL_TEXT, FORMAT("Weight of %s", weight->plugin));
    sheet_add(sheet, CELL_TEXT, FORMAT("%d", weight->weight));
    sheet_add(sheet, CELL_TEXT,
              weight->is_untold         ? weight->range.low > 0 ? "almost any but 0" : "any"
              : isinf(range.high)       ? FORMAT("%g or more", range.low)
              : range.low == range.high ? "no other"
                                        : FORMAT("%g to %g", range.low, range.high));
}

void inference_add_table(struct report *report, const struct inference *inference)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Setting", "best", "what fits as well"));
    add_choice(&sheet, "Scoring strategy", inference->strategy);
    add_choice(&sheet, "Kubernetes", inference->version);
    add_choice(&sheet, "percentageOfNodesToScore", inference->percentage);
    FOR_EACH (weight, inference->weights)
        add_weight(&sheet, weight);
    report_add_table(report, &sheet);
    report_add(report, BLOCK_REMARK,
               "Only the ratios of weights matter, so the scheduler may have any multiple of these. A weight that the "
               "recording cannot tell keeps its value from the given configuration.");
}

void inference_add_untold(struct report *report, const struct inference *inference)
{
    g_autoptr(GPtrArray) untold = g_ptr_array_new_with_free_func(g_free),
                         unbounded = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (weight, inference->weights)
        if (isinf(weight->range.high))
            g_ptr_array_add(weight->range.low > 0 ? unbounded : untold, g_strdup(weight->plugin));
    g_autofree char *untold_text = untold->len ? join_in_prose(untold) : NULL,
                    *unbounded_text = unbounded->len ? join_in_prose(unbounded) : NULL;
    if (untold->len)
        report_add(report, BLOCK_REMARK, "The recording cannot tell the weight%s of %s.", untold->len > 1 ? "s" : "",
                   untold_text);
    if (unbounded->len)
        report_add(report, BLOCK_REMARK, "It shows that %s %s, but any larger weight would fit too.", unbounded_text,
                   unbounded->len > 1 ? "count" : "counts");
}

static void put_choice(struct json *json, const char *key, struct inferred_choice choice)
{
    if (!choice.value) {
        json_string(json, key, NULL);
        return;
    }
    json_begin_map(json, key);
    json_string(json, "best", choice.value);
    json_begin_list(json, "fitting");
    FOR_EACH (value, choice.fitting)
        json_string(json, NULL, *value);
    json_end_list(json);
    json_end_map(json);
}

void inference_put_json(struct json *json, const struct inference *inference)
{
    json_begin_list(json, "untold_weights");
    FOR_EACH (weight, inference->weights)
        if (weight->is_untold)
            json_string(json, NULL, weight->plugin);
    json_end_list(json);
    if (inference->obstacle) {
        json_string(json, "inferred", NULL);
        return;
    }
    json_begin_map(json, "inferred");
    put_choice(json, "strategy", inference->strategy);
    put_choice(json, "kubernetes", inference->version);
    put_choice(json, "percentage_of_nodes_to_score", inference->percentage);
    json_begin_map(json, "weights");
    FOR_EACH (weight, inference->weights) {
        json_begin_map(json, weight->plugin);
        json_integer(json, "best", weight->weight);
        json_number(json, "low", rounded(weight->range).low);
        json_number(json, "high", rounded(weight->range).high);
        json_end_map(json);
    }
    json_end_map(json);
    json_doc(json, "changes", inference->changes);
    json_bool(json, "is_clearly_better", inference->is_clearly_better);
    json_end_map(json);
}
