/* Builds reports, and prints them on a terminal. */
#include "present/report.h"

#include "present/humanize.h"

enum { TERMINAL_COLUMNS = 100 };

void report_add(struct report *report, enum block_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    vec_push(&report->blocks, (struct block){kind, g_utf8_make_valid(text, -1)});
}

void report_add_table(struct report *report, struct sheet *sheet)
{
    if (sheet_rows(sheet) > 1)
        vec_push(&report->blocks, (struct block){BLOCK_TABLE, .sheet = *sheet});
    else
        sheet_free(sheet);
    *sheet = (struct sheet){0};
}

static void print_paragraph(const char *text, FILE *out)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    long column = 0;
    for (char **word = words; *word; word++) {
        long length = g_utf8_strlen(*word, -1);
        bool wraps = column && column + 1 + length > TERMINAL_COLUMNS;
        fprintf(out, "%s%s", wraps ? "\n" : column ? " " : "", *word);
        column = wraps || !column ? length : column + 1 + length;
    }
    fputc('\n', out);
}

void report_print(const struct report *report, FILE *out)
{
    fprintf(out, "%s\n", report->title);
    FOR_EACH (block, report->blocks) {
        if (block == report->blocks.items || block[-1].kind != BLOCK_HEADING)
            fputc('\n', out);
        if (block->kind == BLOCK_TABLE)
            sheet_print(&block->sheet, "  ", out);
        else
            print_paragraph(block->text, out);
    }
}

void report_free(struct report *report)
{
    FOR_EACH (block, report->blocks) {
        g_free(block->text);
        sheet_free(&block->sheet);
    }
    vec_free(&report->blocks);
    g_free(report->title);
}
