/* Writes the rows of a sheet in each file format. */
#include "present/sheet_writer.h"

#include <csv.h>

#include "present/escapes.h"
#include "text/json_writer.h"

static void write_csv_row(const struct sheet *sheet, size_t row, FILE *out)
{
    for (size_t column = 0; column < sheet->columns; column++) {
        const struct cell *cell = sheet_cell(sheet, row, column);
        g_autofree char *text = cell->kind == CELL_NUMBER ? g_strdup(cell->text) : escape_spreadsheet(cell->text);
        fputs(column ? "," : "", out);
        /* Quote semicolons too, because spreadsheets in much of Europe split at them. */
        if (strpbrk(text, ",;\t\"\r\n") || *text == ' ' || g_str_has_suffix(text, " "))
            csv_fwrite(out, text, strlen(text));
        else
            fputs(text, out);
    }
    fputc('\n', out);
}

static void write_json_row(const struct sheet *sheet, size_t row, FILE *out)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    for (size_t column = 0; column < sheet->columns; column++) {
        const struct cell *cell = sheet_cell(sheet, row, column);
        const char *key = sheet_cell(sheet, 0, column)->text;
        if (cell->kind == CELL_NUMBER && *cell->text)
            json_number(json, key, g_ascii_strtod(cell->text, NULL));
        else
            json_string(json, key, cell->kind == CELL_NUMBER ? NULL : cell->text);
    }
    json_end_map(json);
    g_autofree char *text = json_finish(json);
    fputs(text, out);
}

static void write_markdown_row(const struct sheet *sheet, size_t row, FILE *out)
{
    for (size_t column = 0; column < sheet->columns; column++) {
        const struct cell *cell = sheet_cell(sheet, row, column);
        g_autofree char *text = cell->kind == CELL_TEXT ? escape_markdown(cell->text) : g_strdup(cell->text);
        fprintf(out, "| %s ", text);
    }
    fputs("|\n", out);
    for (size_t column = 0; !row && column < sheet->columns; column++)
        fprintf(out, "|%s%s", sheet_aligns_right(sheet, column) ? "--:" : "---",
                column + 1 < sheet->columns ? "" : "|\n");
}

static void write_latex_row(const struct sheet *sheet, size_t row, FILE *out)
{
    if (!row) {
        fputs("\\begin{tabular}{", out);
        for (size_t column = 0; column < sheet->columns; column++)
            fputc(sheet_aligns_right(sheet, column) ? 'r' : 'l', out);
        fputs("}\n\\toprule\n", out);
    }
    for (size_t column = 0; column < sheet->columns; column++) {
        const struct cell *cell = sheet_cell(sheet, row, column);
        bool is_negative = cell->kind >= CELL_FIGURE && *cell->text == '-';
        g_autofree char *text = escape_latex(cell->text + is_negative);
        fprintf(out, "%s%s%s", column ? " & " : "", is_negative ? "$-$" : "", text);
    }
    fputs(row ? " \\\\\n" : " \\\\\n\\midrule\n", out);
}

void sheet_write(struct sheet_writer *writer, const struct sheet *sheet)
{
    for (size_t row = writer->rows > 0; row < sheet_rows(sheet); row++, writer->rows++) {
        if (writer->format == SHEET_CSV) {
            write_csv_row(sheet, row, writer->out);
        } else if (writer->format == SHEET_MARKDOWN) {
            write_markdown_row(sheet, row, writer->out);
        } else if (writer->format == SHEET_LATEX) {
            write_latex_row(sheet, row, writer->out);
        } else {
            fputs(!row ? "[" : writer->rows > 1 ? ",\n" : "\n", writer->out);
            if (row)
                write_json_row(sheet, row, writer->out);
        }
    }
}

void sheet_write_end(struct sheet_writer *writer)
{
    fputs(writer->format == SHEET_JSON    ? "\n]\n"
          : writer->format == SHEET_LATEX ? "\\bottomrule\n\\end{tabular}\n"
                                          : "",
          writer->out);
}
