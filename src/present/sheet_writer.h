/* Writes sheets as CSV, JSON, Markdown or LaTeX. A long table can be written as several sheets with the same
 * headings, which are then written only once. */
#pragma once

#include "present/sheet.h"

enum sheet_format { SHEET_CSV, SHEET_JSON, SHEET_MARKDOWN, SHEET_LATEX };

struct sheet_writer {
    enum sheet_format format;
    FILE *out;
    size_t rows; /* The rows written so far, including the headings. */
};

void sheet_write(struct sheet_writer *writer, const struct sheet *sheet);
void sheet_write_end(struct sheet_writer *writer);
