/* Reads the table of costs, with a row for each payer and a column of means for each variant. */
#include "store/payers.h"

#include "base/hash.h"

static enum payer_kind kind_named(const char *id)
{
    enum payer_kind kind = PAYER_TENANT;
    while (kind + 1 < PAYER_KIND_COUNT && strcmp(payer_kinds[kind].id, id) != 0)
        kind++;
    return kind;
}

/* Adds one of the `runs` runs whose mean goes into this column. `places` numbers the rows from 1. */
static void add_run(struct payers *payers, struct map *places, struct store *store, int64_t run_id, size_t column,
                    size_t runs)
{
    EACH_ROW (row, store,
              "SELECT cost_by, kind, name, cost_per_month, cpu_cost_per_month, memory_cost_per_month, "
              "gpu_cost_per_month FROM costs WHERE run_id = ?",
              "i", run_id) {
        if (!payers->cost_by)
            payers->cost_by = arena_format(&payers->arena, "%s", row_text(row, 0));
        enum payer_kind kind = kind_named(row_text(row, 1));
        uint64_t key = hash_text(kind, row_text(row, 2));
        if (!map_get(places, key)) {
            vec_push(&payers->rows, (struct payer_row){kind, arena_format(&payers->arena, "%s", row_text(row, 2))});
            payers->tenants += kind == PAYER_TENANT;
            map_put(places, key, GSIZE_TO_POINTER(payers->rows.count));
        }
        struct payer_row *payer = &payers->rows.items[GPOINTER_TO_SIZE(map_get(places, key)) - 1];
        payer->costs[column] += row_number(row, 3) / (double)runs;
        for (int resource = 0; column == 0 && resource < MEASURED_RESOURCES; resource++)
            payer->by_resource[resource] += row_number(row, 4 + resource) / (double)runs;
    }
}

static double highest_cost(const struct payer_row *row)
{
    double highest = 0;
    for (size_t i = 0; i < PAYER_VARIANT_LIMIT; i++)
        highest = MAX(highest, row->costs[i]);
    return highest;
}

/* Costs are compared as floats, so that rounding errors do not order the tenants that pay the same. */
static int compare_rows(const void *a, const void *b)
{
    const struct payer_row *left = a, *right = b;
    int by_cost = COMPARE((float)highest_cost(right), (float)highest_cost(left));
    return left->kind != right->kind ? COMPARE(left->kind, right->kind)
           : by_cost                 ? by_cost
                                     : strcmp(left->name, right->name);
}

/* Whether each of the variant's runs has rows, and they go by `cost_by` unless that is NULL. */
static bool has_rows(struct store *store, const struct stored_variant *variant, const char *cost_by)
{
    FOR_EACH (run, variant->runs)
        if (!store_execute(store, "SELECT 1 FROM costs WHERE run_id = ?1 AND ?2 IN ('', cost_by) LIMIT 1", "is",
                           run->id, cost_by ? cost_by : ""))
            return false;
    return true;
}

struct payers payers_load(const struct experiment *experiment, const char *variant)
{
    struct payers payers = {0};
    struct map places = {0};
    FOR_EACH (each, experiment->variants) {
        if (payers.variants.count == PAYER_VARIANT_LIMIT || (variant && strcmp(variant, each->name) != 0) ||
            !has_rows(experiment->store, each, payers.cost_by))
            continue;
        FOR_EACH (run, each->runs)
            add_run(&payers, &places, experiment->store, run->id, payers.variants.count, each->runs.count);
        payers.variants.items[payers.variants.count++] = each;
    }
    map_free(&places);
    vec_sort(&payers.rows, compare_rows);
    return payers;
}

struct payers payers_of_run(struct store *store, int64_t run_id)
{
    struct payers payers = {0};
    struct map places = {0};
    add_run(&payers, &places, store, run_id, 0, 1);
    map_free(&places);
    vec_sort(&payers.rows, compare_rows);
    return payers;
}

void payers_free(struct payers *payers)
{
    vec_free(&payers->rows);
    arena_free(&payers->arena);
}

void payers_keep_largest(struct payers *payers, size_t count)
{
    if (payers->tenants <= count + 1)
        return;
    struct payer_row *rest = &payers->rows.items[count], *end = &payers->rows.items[payers->tenants];
    rest->name = arena_format(&payers->arena, "(%zu others)", payers->tenants - count);
    for (const struct payer_row *row = rest + 1; row < end; row++) {
        for (size_t i = 0; i < PAYER_VARIANT_LIMIT; i++)
            rest->costs[i] += row->costs[i];
        for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
            rest->by_resource[resource] += row->by_resource[resource];
    }
    memmove(rest + 1, end, (payers->rows.count - payers->tenants) * sizeof *end);
    payers->rows.count -= payers->tenants - count - 1;
    payers->tenants = count + 1;
}
