/* Escaping for gnuplot, LaTeX, Markdown and spreadsheets. */
#include "present/escapes.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Between single quotes gnuplot expands no backtick, macro or backslash. It misreads a doubled quote at the start of
 * a string or after another one, so each quote in the text is concatenated as a string of its own. */
char *escape_gnuplot(const char *text)
{
    GString *out = g_string_new("'");
    for (; *text; text++) {
        if (*text == '\'')
            g_string_append(out, "'.\"'\".'");
        else
            g_string_append_c(out, g_ascii_iscntrl(*text) ? ' ' : *text);
    }
    /* XML forbids these two characters, and gnuplot would copy them into an SVG. */
    g_string_replace(out, "\uFFFE", "\uFFFD", 0);
    g_string_replace(out, "\uFFFF", "\uFFFD", 0);
    return g_string_free(g_string_append_c(out, '\''), false);
}

char *escape_latex(const char *text)
{
    static const char *const commands[128] = {
        ['\\'] = "\\textbackslash{}",
        ['~'] = "\\textasciitilde{}",
        ['^'] = "\\textasciicircum{}",
        ['<'] = "\\textless{}",
        ['>'] = "\\textgreater{}",
        ['|'] = "\\textbar{}",
        ['`'] = "\\textasciigrave{}",
        ['\''] = "\\textquotesingle{}",
        ['"'] = "\\texttt{\\char34}",
        ['['] = "{[}",
        [']'] = "{]}",
        ['*'] = "{*}",
    };
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const unsigned char *at = (const unsigned char *)valid; *at; at++) {
        if (*at < G_N_ELEMENTS(commands) && commands[*at])
            g_string_append(out, commands[*at]);
        else if (strchr("#$%&_{}", *at))
            g_string_append_printf(out, "\\%c", *at);
        else if (*at == '-' && at[1] == '-')
            g_string_append(out, "-{}");
        else
            g_string_append_c(out, g_ascii_iscntrl(*at) ? ' ' : (char)*at);
    }
    g_string_replace(out, "±", "$\\pm$", 0);
    g_string_replace(out, "≥", "$\\geq$", 0);
    return g_string_free(out, false);
}

char *escape_markdown(const char *text)
{
    GString *out = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~$", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(*text) ? ' ' : *text);
    }
    return g_string_free(out, false);
}

char *escape_spreadsheet(const char *text)
{
    const char *start = text + strspn(text, " ");
    return g_strconcat(*start && strchr("=+-@\t\r", *start) ? "'" : "", text, NULL);
}
