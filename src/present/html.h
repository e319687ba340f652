/* Appends the parts of an HTML page to a string. These functions escape all the text that they are given. */
#pragma once

#include "present/report.h"

void html_begin(GString *page, const char *title);
void html_end(GString *page);

/* `tag` may include attributes. It is not escaped, so it must not come from a user. */
void html_element(GString *page, const char *tag, const char *text);

void html_table(GString *page, const struct sheet *sheet);
void html_blocks(GString *page, const struct report *report);
void html_block_range(GString *page, const struct report *report, size_t from, size_t to);

/* `wide` and `narrow` are the URIs of two versions of one image. Phones show the narrow one. */
void html_figure(GString *page, const char *wide, const char *narrow, const char *caption);
