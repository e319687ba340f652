/* Builds reports, and prints them on a terminal. */
#include "present/article.h"

#include "present/wording.h"

enum { TERMINAL_COLUMNS = 100 };

void article_add(struct article *article, enum block_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    vec_push(&article->blocks, (struct block){kind, g_utf8_make_valid(text, -1)});
}

void article_add_table(struct article *article, struct sheet *sheet)
{
    if (sheet_rows(sheet) > 1)
        vec_push(&article->blocks, (struct block){BLOCK_TABLE, .sheet = *sheet});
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

void article_print(const struct article *article, FILE *out)
{
    fprintf(out, "%s\n", article->title);
    FOR_EACH (block, article->blocks) {
        if (block == article->blocks.items || block[-1].kind != BLOCK_HEADING)
            fputc('\n', out);
        if (block->kind == BLOCK_TABLE)
            sheet_print(&block->sheet, "  ", out);
        else
            print_paragraph(block->text, out);
    }
}

void article_free(struct article *article)
{
    FOR_EACH (block, article->blocks) {
        g_free(block->text);
        sheet_free(&block->sheet);
    }
    vec_free(&article->blocks);
    g_free(article->title);
}
