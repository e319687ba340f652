/* Escapes a user's text so that another language treats it as plain text. The caller frees each result. */
#pragma once

/* Returns a gnuplot string expression, including its quotes. */
char *escape_gnuplot(const char *text);

char *escape_latex(const char *text);

char *escape_markdown(const char *text);

/* Puts an apostrophe before text that a spreadsheet would treat as a formula. */
char *escape_spreadsheet(const char *text);
