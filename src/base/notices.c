#include "base/notices.h"

#include <stdarg.h>

#include "base/address.h"
#include "base/hash.h"

bool notices_have(const struct notices *notices, const char *topic)
{
    return map_get(&notices->topics, hash_text(0, topic));
}

void notices_add(struct notices *notices, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    notices_add_once(notices, text, "%s", text);
}

void notices_add_once(struct notices *notices, const char *topic, const char *format, ...)
{
    if (notices_have(notices, topic))
        return;
    map_put(&notices->topics, hash_text(0, topic), notices);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    vec_push(&notices->texts, text_without_credentials(text));
    va_end(arguments);
}

void notices_append(struct notices *notices, const struct notices *more)
{
    FOR_EACH (text, more->texts)
        notices_add(notices, "%s", *text);
}

void notices_free(struct notices *notices)
{
    FOR_EACH (text, notices->texts)
        g_free(*text);
    vec_free(&notices->texts);
    map_free(&notices->topics);
}
