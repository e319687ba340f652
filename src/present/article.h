/* Findings as text and tables, written once for the terminal and for the report. All zero is empty. */
#pragma once

#include "present/sheet.h"

enum block_kind {
    BLOCK_HEADING,
    BLOCK_VERDICT,
    BLOCK_TABLE,
    BLOCK_REMARK, /* What the reader must know before trusting the verdict. */
};

struct block {
    enum block_kind kind;
    char *text;
    struct sheet sheet;
};

struct article {
    char *title;
    VEC(struct block) blocks;
};

void article_add(struct article *article, enum block_kind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes over the sheet, and leaves it empty. One without rows is dropped. */
void article_add_table(struct article *article, struct sheet *sheet);

void article_print(const struct article *article, FILE *out);
void article_free(struct article *article);
