/* Writes an experiment's tables for other programs and for papers, as `podsim export` does. */
#pragma once

#include "present/headline.h"
#include "present/sheet_writer.h"

/* The NULL-terminated names of the tables. */
extern const char *const export_tables[];

struct export_request {
    int table; /* An index into export_tables. */
    enum sheet_format format;
    struct metric_choice metrics;
};

/* Returns false, with an error, if the experiment lacks the table or the request does not suit it. */
bool export_check(const struct experiment *experiment, const struct export_request *request, struct error *err);
void export_write(const struct experiment *experiment, const struct export_request *request, FILE *out);
