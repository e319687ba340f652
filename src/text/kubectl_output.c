/* Blanks out kubectl's warnings and the container logs in its output. */
#include "text/kubectl_output.h"

#include <glib.h>
#include <string.h>

static char *line_starting(char *text, const char *end, const char *start)
{
    for (char *found = text; (found = memmem(found, (size_t)(end - found), start, strlen(start))); found++)
        if (found == text || found[-1] == '\n')
            return found;
    return NULL;
}

/* The logs are enclosed by the lines "==== START logs for ..." and "==== END logs for ...". */
void kubectl_blank_logs(char *text, const char *end, bool *in_logs)
{
    static const char last_line[] = "==== END logs for ";
    while (*in_logs || (text = line_starting(text, end, "==== START logs for "))) {
        const char *last = memmem(text, (size_t)(end - text), last_line, strlen(last_line));
        for (; text < end && (!last || text < last || *text != '\n'); text++)
            *text = *text == '\n' ? '\n' : ' ';
        if ((*in_logs = !last))
            return;
    }
}

/* A log line begins with its severity, the month and the day, as in "W0105 09:30:00.123456". */
static bool is_warning(const char *line, size_t length)
{
    if (*line != 'W' && *line != 'E' && *line != 'I')
        return false;
    g_autofree char *start = g_strndup(line, MIN(length, 32));
    return g_regex_match_simple("^((Warning|WARNING): |[WEI]\\d{4} \\d\\d:\\d\\d:\\d\\d\\.\\d+ )", start, G_REGEX_RAW,
                                0);
}

static void blank_warnings(char *line, const char *end, bool only_leading)
{
    for (char *line_end; (line_end = memchr(line, '\n', (size_t)(end - line))); line = line_end + 1) {
        if (is_warning(line, (size_t)(line_end - line)))
            memset(line, ' ', (size_t)(line_end - line));
        else if (only_leading)
            return;
    }
}

void kubectl_blank_warnings(char *text, const char *end)
{
    blank_warnings(text, end, false);
}

void kubectl_blank_leading_warnings(char *text, const char *end)
{
    blank_warnings(text, end, true);
}
