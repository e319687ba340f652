/* A report is a title followed by headings, paragraphs and tables. It is built once, and then printed on a terminal
 * or rendered as HTML. A zeroed report is empty. */
#pragma once

#include "present/sheet.h"

enum block_kind {
    BLOCK_HEADING,
    BLOCK_VERDICT,
    BLOCK_TABLE,
    BLOCK_REMARK, /* Something the reader must know before trusting the verdict. */
};

struct block {
    enum block_kind kind;
    char *text;
    struct sheet sheet;
};

struct report {
    char *title;
    VEC(struct block) blocks;
    size_t evidence_from, evidence_to; /* The range of blocks that a page puts after its charts. */
};

void report_add(struct report *report, enum block_kind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Moves the sheet into the report, and leaves the caller's copy empty. A sheet with only headings is dropped. */
void report_add_table(struct report *report, struct sheet *sheet);

void report_print(const struct report *report, FILE *out);
void report_free(struct report *report);
