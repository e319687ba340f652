/* The HTML and the style sheet of the page that `podsim report` writes. */
#include "present/html.h"

#include <string.h>

static const char style[] =
    "body{font:16px/1.5 system-ui,sans-serif;color:#1b1f24;background:#fff;max-width:54rem;margin:0 auto;padding:1rem}"
    "h1{font-size:1.5rem;line-height:1.25}h2{font-size:1.2rem;margin:2.2rem 0 .5rem;border-bottom:1px solid #ddd}"
    "h3{font-size:1rem;margin:1.5rem 0 .3rem}h1,p,li,figcaption{overflow-wrap:anywhere}"
    ".verdict{background:#eef5fb;border-left:4px solid #0072b2;padding:.7rem 1rem;margin:.6rem 0}"
    ".remark,figcaption{color:#4a525b;font-size:.9rem}"
    ".table{overflow-x:auto;margin:1rem 0}table{border-collapse:collapse;font-size:.9rem}"
    "th,td{padding:.25rem .6rem;text-align:left;border-bottom:1px solid #e4e7ea}"
    "th{border-bottom-color:#555;vertical-align:bottom}.figure{text-align:right;font-variant-numeric:tabular-nums}"
    "td.figure{white-space:nowrap}.better{color:#005a8c;font-weight:600}.worse{color:#a84300;font-weight:600}"
    "figure{margin:1.8rem 0}img{width:100%;display:block}"
    "pre{background:#f4f5f7;padding:.7rem;font-size:.85rem;white-space:pre-wrap;overflow-wrap:anywhere}"
    "summary{cursor:pointer;margin:.5rem 0}"
    "@media(max-width:600px){table{font-size:.72rem}th,td{padding:.2rem .25rem}td.figure{white-space:normal}}";

static void append_text(GString *page, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append(page, escaped);
}

void html_element(GString *page, const char *tag, const char *text)
{
    g_string_append_printf(page, "<%s>", tag);
    append_text(page, text);
    g_string_append_printf(page, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void html_begin(GString *page, const char *title)
{
    g_string_append(page, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                          "style-src 'unsafe-inline'\">\n");
    html_element(page, "title", title);
    g_string_append_printf(page, "<style>%s</style>\n</head>\n<body>\n", style);
    html_element(page, "h1", title);
}

void html_end(GString *page)
{
    g_string_append(page, "</body>\n</html>\n");
}

static const char *tag_of(const struct sheet *sheet, size_t row, size_t column)
{
    const struct cell *cell = sheet_cell(sheet, row, column);
    if (sheet_aligns_right(sheet, column))
        return row ? "td class=\"figure\"" : "th class=\"figure\"";
    if (cell->kind == CELL_FINDING && strcmp(cell->text, "better") == 0)
        return "td class=\"better\"";
    return cell->kind == CELL_FINDING && strcmp(cell->text, "worse") == 0 ? "td class=\"worse\"" : row ? "td" : "th";
}

void html_table(GString *page, const struct sheet *sheet)
{
    bool has_headings = *sheet_cell(sheet, 0, sheet->columns - 1)->text;
    g_string_append(page, "<div class=\"table\"><table>\n");
    for (size_t row = !has_headings; row < sheet_rows(sheet); row++) {
        g_string_append(page, "<tr>");
        for (size_t column = 0; column < sheet->columns; column++)
            html_element(page, tag_of(sheet, row, column), sheet_cell(sheet, row, column)->text);
        g_string_append(page, "</tr>\n");
    }
    g_string_append(page, "</table></div>\n");
}

void html_blocks(GString *page, const struct report *report)
{
    html_block_range(page, report, 0, report->blocks.count);
}

void html_block_range(GString *page, const struct report *report, size_t from, size_t to)
{
    static const char *const tags[] = {
        [BLOCK_HEADING] = "h3", [BLOCK_VERDICT] = "p class=\"verdict\"", [BLOCK_REMARK] = "p class=\"remark\""};
    for (size_t i = from; i < to; i++) {
        const struct block *block = &report->blocks.items[i];
        if (block->kind == BLOCK_TABLE)
            html_table(page, &block->sheet);
        else
            html_element(page, tags[block->kind], block->text);
    }
}

void html_figure(GString *page, const char *wide, const char *narrow, const char *caption)
{
    append_text(g_string_append(page, "<figure><picture><source media=\"(max-width:600px)\" srcset=\""), narrow);
    append_text(g_string_append(page, "\"><img src=\""), wide);
    append_text(g_string_append(page, "\" alt=\""), caption);
    g_string_append(page, "\"></picture>\n");
    html_element(page, "figcaption", caption);
    g_string_append(page, "</figure>\n");
}
