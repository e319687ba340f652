/* Collects the sentences in which the autoscaler's checks give their reasons. */
#include "modules/cluster_autoscaler/autoscaler.h"

bool because(GString *why, const char *format, ...)
{
    if (!why)
        return true;
    if (why->len)
        g_string_append_c(why, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(why, format, arguments);
    va_end(arguments);
    return true;
}
