/* Shows who pays, as a table or as JSON. */
#pragma once

#include "present/report.h"
#include "store/payers.h"
#include "text/json_writer.h"

enum { FEW_TENANTS = 8 };

/* Adds a table with a row for each payer. It has a column for each resource if there is one variant, and otherwise for
 * each variant. It adds nothing if the cost is unknown or zero. */
void payer_table_add(struct report *report, const struct payers *payers);

/* Adds that table for the experiment, with the FEW_TENANTS largest tenants by name. */
void payer_table_write(struct report *report, const struct experiment *experiment);

/* Adds the keys `cost_by` and `costs` for the first variant, which are null if its cost is unknown. Frees `payers`. */
void payers_put_json(struct json *json, struct payers payers);
