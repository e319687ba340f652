/* Keeps a user's text as text in other languages. The caller frees the result. */
#pragma once

/* With its quotes. */
char *escape_gnuplot(const char *text);

char *escape_latex(const char *text);

char *escape_markdown(const char *text);

/* Puts an apostrophe before what a spreadsheet would take for a formula. */
char *escape_spreadsheet(const char *text);
