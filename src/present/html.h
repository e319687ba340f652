/* Pieces of a page. All text is escaped here. */
#pragma once

#include "present/article.h"

void html_begin(GString *page, const char *title);
void html_end(GString *page);

/* `tag` is podsim's own, and may have attributes. */
void html_element(GString *page, const char *tag, const char *text);

void html_table(GString *page, const struct sheet *sheet);
void html_blocks(GString *page, const struct article *article);

/* Takes the addresses of two images; the narrow one is for phones. */
void html_figure(GString *page, const char *wide, const char *narrow, const char *caption);
