/* Who pays, as it is read back from the database's table of costs. */
#pragma once

#include "store/experiment.h"

enum { PAYER_VARIANT_LIMIT = 4 };

/* Each cost is by the month, and is a mean over the variant's runs. */
struct payer_row {
    enum payer_kind kind;
    const char *name;
    double costs[PAYER_VARIANT_LIMIT];
    double by_resource[MEASURED_RESOURCES]; /* For the first variant. */
};

struct payers {
    const char *cost_by; /* "namespace" or the key of a label. */
    struct {
        const struct stored_variant *items[PAYER_VARIANT_LIMIT];
        size_t count;
    } variants;
    VEC(struct payer_row) rows; /* By kind, and then with the highest cost first. Empty if no cost is known. */
    size_t tenants;             /* How many of the rows are of the kind PAYER_TENANT. */
    struct arena arena;
};

/* Loads the variant of this name or, if that is NULL, the first few. It leaves out the variants whose cost is unknown,
 * and those that divide their cost in another way than the first. */
struct payers payers_load(const struct experiment *experiment, const char *variant);
/* Loads one run, which leaves `variants` empty. */
struct payers payers_of_run(struct store *store, int64_t run_id);
void payers_free(struct payers *payers);

/* Joins the tenants after the first `count` into one row. A single one is left as it is. */
void payers_keep_largest(struct payers *payers, size_t count);
