/* Builds sheets, and prints them on a terminal. */
#include "present/sheet.h"

#include <math.h>

#include "text/json_writer.h"

void sheet_add(struct sheet *sheet, enum cell_kind kind, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    vec_push(&sheet->cells, (struct cell){arena_text(&sheet->arena, valid, strlen(valid)), kind});
}

void sheet_add_number(struct sheet *sheet, double number)
{
    sheet_add(sheet, CELL_NUMBER, isfinite(number) ? number_format(number).text : "");
}

void sheet_add_headings(struct sheet *sheet, const char *const *headings)
{
    for (; *headings; headings++)
        sheet_add(sheet, CELL_TEXT, *headings);
    sheet->columns = sheet->cells.count;
}

size_t sheet_rows(const struct sheet *sheet)
{
    return sheet->columns ? sheet->cells.count / sheet->columns : 0;
}

bool sheet_aligns_right(const struct sheet *sheet, size_t column)
{
    return sheet_rows(sheet) > 1 && sheet_cell(sheet, 1, column)->kind >= CELL_FIGURE;
}

static int width_of(const struct cell *cell)
{
    return (int)g_utf8_strlen(cell->text, -1);
}

void sheet_print(const struct sheet *sheet, const char *indent, FILE *out)
{
    int *widths = g_new0(int, sheet->columns + 1);
    for (size_t row = 0; row < sheet_rows(sheet); row++)
        for (size_t column = 0; column < sheet->columns; column++)
            widths[column] = MAX(widths[column], width_of(sheet_cell(sheet, row, column)));
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t row = 0; row < sheet_rows(sheet); row++) {
        g_string_assign(line, indent);
        for (size_t column = 0; column < sheet->columns; column++) {
            const struct cell *cell = sheet_cell(sheet, row, column);
            int padding = widths[column] - width_of(cell), before = sheet_aligns_right(sheet, column) ? padding : 0;
            g_string_append_printf(line, "%*s%s%*s", before, "", cell->text, padding - before + 2, "");
        }
        if (*g_strchomp(line->str))
            fprintf(out, "%s\n", line->str);
    }
    g_free(widths);
}

void sheet_free(struct sheet *sheet)
{
    vec_free(&sheet->cells);
    arena_free(&sheet->arena);
    sheet->columns = 0;
}

void sheet_add_fact(struct sheet *sheet, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sheet_add(sheet, CELL_TEXT, label);
    sheet_add(sheet, CELL_TEXT, text);
}
