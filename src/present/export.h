/* An experiment's tables, for other programs and for papers. */
#pragma once

#include "present/headline.h"
#include "present/sheet_writer.h"

/* NULL-terminated. */
extern const char *const export_tables[];

struct export_request {
    int table;
    enum sheet_format format;
    struct metric_choice metrics;
};

/* Refuses a table that the experiment does not have. */
bool export_check(const struct experiment *experiment, const struct export_request *request, struct error *err);
void export_write(const struct experiment *experiment, const struct export_request *request, FILE *out);
