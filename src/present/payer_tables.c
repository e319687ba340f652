/* Builds the table of who pays. Its figures are rounded so that each row and each column adds up as it is printed. */
#include "present/payer_tables.h"

#include <math.h>

#include "present/humanize.h"

/* Below this total, money is shown to the cent, as humanize_value does. */
enum { WHOLE_FROM = 1000 };

/* A row of the table, in the unit to which the table is rounded. */
struct rounded_row {
    double costs[PAYER_VARIANT_LIMIT], by_resource[MEASURED_RESOURCES];
};

/* Rounds the values to whole numbers that add up to `total`. Those with the largest fractions are rounded up. */
static void round_to_total(double *values, size_t count, double total)
{
    g_autofree double *fractions = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        fractions[i] = modf(values[i], &values[i]);
        total -= values[i];
    }
    for (size_t raised = 0; raised < count && (double)raised < total; raised++) {
        size_t largest = 0;
        for (size_t i = 1; i < count; i++)
            largest = fractions[i] > fractions[largest] ? i : largest;
        values[largest]++;
        fractions[largest] = -1;
    }
}

/* Returns the rows in units of 1 / `scale`, and their totals as one more row. The caller frees them. */
static struct rounded_row *round_rows(const struct payers *payers, double scale)
{
    size_t count = payers->rows.count;
    struct rounded_row *rows = g_new0(struct rounded_row, count + 1), *totals = &rows[count];
    g_autofree double *column = g_new(double, count);
    for (size_t variant = 0; variant < payers->variants.count; variant++) {
        totals->costs[variant] = rint(scale * variant_mean(payers->variants.items[variant], METRIC_COST_PER_MONTH));
        for (size_t i = 0; i < count; i++)
            column[i] = scale * payers->rows.items[i].costs[variant];
        round_to_total(column, count, totals->costs[variant]);
        for (size_t i = 0; i < count; i++)
            rows[i].costs[variant] = column[i];
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
            rows[i].by_resource[resource] = scale * payers->rows.items[i].by_resource[resource];
        round_to_total(rows[i].by_resource, MEASURED_RESOURCES, rows[i].costs[0]);
        for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
            totals->by_resource[resource] += rows[i].by_resource[resource];
    }
    return rows;
}

static struct short_text money(double amount, double scale)
{
    return scale == 1 ? humanize_number(amount) : short_text_format("%.2f", amount / scale + 0.0);
}

static void add_headings(struct sheet *sheet, const struct payers *payers, bool has_gpus)
{
    sheet_add(sheet, CELL_TEXT, FORMAT("Who pays, by %s", payers->cost_by));
    if (payers->variants.count == 1) {
        sheet_add_headings(sheet, NAMES("a month", "share", "CPU", "memory", has_gpus ? "GPU" : NULL));
        return;
    }
    FOR_EACH (variant, payers->variants)
        sheet_add(sheet, CELL_TEXT, (*variant)->name);
    sheet_add_headings(sheet, NAMES(payers->variants.count == 2 ? "Difference" : NULL));
}

void payer_table_add(struct report *report, const struct payers *payers)
{
    double largest = 0;
    FOR_EACH (variant, payers->variants)
        largest = MAX(largest, variant_mean(*variant, METRIC_COST_PER_MONTH));
    if (largest == 0)
        return;
    size_t count = payers->rows.count, variants = payers->variants.count;
    double scale = largest < WHOLE_FROM ? 100 : 1;
    g_autofree struct rounded_row *rows = round_rows(payers, scale);
    bool has_gpus = rows[count].by_resource[GPU] > 0;
    struct sheet sheet = {0};
    add_headings(&sheet, payers, has_gpus);
    for (size_t i = 0; i <= count; i++) {
        sheet_add(&sheet, CELL_TEXT, i < count ? payers->rows.items[i].name : "Total a month");
        for (size_t variant = 0; variant < variants; variant++)
            sheet_add(&sheet, CELL_FIGURE, money(rows[i].costs[variant], scale).text);
        double change = rows[i].costs[1] - rows[i].costs[0];
        if (variants == 2)
            sheet_add(&sheet, CELL_FIGURE, FORMAT("%s%s", change > 0 ? "+" : "", money(change, scale).text));
        if (variants > 1)
            continue;
        sheet_add(&sheet, CELL_FIGURE,
                  FORMAT("%.1f%%", i < count ? 100 * payers->rows.items[i].costs[0] / largest : 100));
        for (size_t resource = CPU; resource <= (has_gpus ? GPU : MEMORY); resource++)
            sheet_add(&sheet, CELL_FIGURE, money(rows[i].by_resource[resource], scale).text);
    }
    report_add_table(report, &sheet);
}

void payer_table_write(struct report *report, const struct experiment *experiment)
{
    struct payers payers = payers_load(experiment, NULL);
    payers_keep_largest(&payers, FEW_TENANTS);
    /* With a single column, nothing would say which of several variants it is for. */
    if (!experiment->is_fill && payers.variants.count >= MIN(experiment->variants.count, 2))
        payer_table_add(report, &payers);
    payers_free(&payers);
}

void payers_put_json(struct json *json, struct payers payers)
{
    static const char *const keys[] = {"cpu_cost_per_month", "memory_cost_per_month", "gpu_cost_per_month"};
    json_string(json, "cost_by", payers.cost_by);
    if (payers.cost_by) {
        json_begin_list(json, "costs");
        FOR_EACH (row, payers.rows) {
            json_begin_map(json, NULL);
            json_string(json, "kind", payer_kinds[row->kind].id);
            json_string(json, "name", row->name);
            json_number(json, "cost_per_month", row->costs[0]);
            for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
                json_number(json, keys[resource], row->by_resource[resource]);
            json_end_map(json);
        }
        json_end_list(json);
    } else {
        json_string(json, "costs", NULL);
    }
    payers_free(&payers);
}
