/* Reads AKS's audit log, which Azure Monitor keeps in three forms. A resource log, in a storage account or from an
 * event hub, has the audit event as text in properties.log. The table AzureDiagnostics has that text in the column
 * log_s. The tables AKSAudit and AKSAuditAdmin have a column for each field; see
 * learn.microsoft.com/azure/azure-monitor/reference/tables/aksaudit. */
#pragma once

#include "text/doc.h"
#include "text/table.h"

/* Whether this is a record or a row of any of those forms. An export may hold the control plane's other logs too. */
bool is_aks_record(const struct doc *doc);

/* Returns the record's audit event, as a map or as JSON in a scalar. Returns NULL if it has none. */
const struct doc *aks_audit_event(struct arena *arena, const struct doc *record);

/* Names the record's cluster, or returns "". */
const char *aks_cluster(struct arena *arena, const struct doc *record);

/* Whether this is a table in a reply of the query API, with its columns and its rows. */
static inline bool is_aks_table(const struct doc *doc)
{
    return doc_get(doc, "columns") && doc_get(doc, "rows");
}

/* Makes a record from a row of such a table. */
const struct doc *aks_record_of_list(struct arena *arena, const struct doc *table, const struct doc *row);

/* The columns of a table that was exported as CSV. */
extern const struct table_layout aks_layout;
bool is_aks_csv(const struct source *source);
const struct doc *aks_record_of_row(struct arena *arena, const struct table_row *row);
