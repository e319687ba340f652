/* Writes JSON with yajl's generator. */
#include "text/json_writer.h"

#include <math.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "text/number.h"

struct json {
    yajl_gen generator;
};

struct json *json_create(void)
{
    struct json *json = g_new(struct json, 1);
    json->generator = yajl_gen_alloc(NULL);
    return json;
}

static void put_text(struct json *json, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1); /* A path may be any bytes. */
    yajl_gen_string(json->generator, (const unsigned char *)valid, strlen(valid));
}

static yajl_gen at_key(struct json *json, const char *key)
{
    if (key)
        put_text(json, key);
    return json->generator;
}

void json_begin_map(struct json *json, const char *key)
{
    yajl_gen_map_open(at_key(json, key));
}

void json_end_map(struct json *json)
{
    yajl_gen_map_close(json->generator);
}

void json_begin_list(struct json *json, const char *key)
{
    yajl_gen_array_open(at_key(json, key));
}

void json_end_list(struct json *json)
{
    yajl_gen_array_close(json->generator);
}

void json_string(struct json *json, const char *key, const char *text)
{
    yajl_gen generator = at_key(json, key);
    if (text)
        put_text(json, text);
    else
        yajl_gen_null(generator);
}

struct number_text number_format(double number)
{
    struct number_text result;
    for (const char *const *format = NAMES("%.15g", "%.16g", "%.17g"); *format; format++)
        if (g_ascii_strtod(g_ascii_formatd(result.text, sizeof result.text, *format, number), NULL) == number)
            break;
    return result;
}

void json_number(struct json *json, const char *key, double number)
{
    struct number_text shortest = number_format(number);
    if (isfinite(number))
        yajl_gen_number(at_key(json, key), shortest.text, strlen(shortest.text));
    else
        json_string(json, key, NULL);
}

void json_integer(struct json *json, const char *key, int64_t number)
{
    yajl_gen_integer(at_key(json, key), number);
}

void json_bool(struct json *json, const char *key, bool value)
{
    yajl_gen_bool(at_key(json, key), value);
}

static void put_scalar(struct json *json, const char *key, const struct doc *doc)
{
    int64_t whole = 0;
    double real = 0;
    if (!doc->quoted && g_strv_contains(NAMES("true", "false"), doc->text))
        json_bool(json, key, *doc->text == 't');
    else if (!doc->quoted && number_parse_integer(doc->text, &whole))
        json_integer(json, key, whole);
    else if (!doc->quoted && number_parse_real(doc->text, &real))
        json_number(json, key, real);
    else
        json_string(json, key, doc->text);
}

void json_doc(struct json *json, const char *key, const struct doc *doc)
{
    if (!doc || doc->kind == DOC_NULL) {
        json_string(json, key, NULL);
    } else if (doc->kind == DOC_SCALAR) {
        put_scalar(json, key, doc);
    } else {
        bool map = doc->kind == DOC_MAP;
        (map ? json_begin_map : json_begin_list)(json, key);
        DOC_EACH (child, doc)
            json_doc(json, map ? child->key : NULL, child);
        (map ? json_end_map : json_end_list)(json);
    }
}

char *json_finish(struct json *json)
{
    const unsigned char *buffer = NULL;
    size_t length = 0;
    yajl_gen_get_buf(json->generator, &buffer, &length);
    char *text = g_strndup((const char *)buffer, length);
    yajl_gen_free(json->generator);
    g_free(json);
    return text;
}

void json_print_line(struct json *json, FILE *out)
{
    g_autofree char *text = json_finish(json);
    fprintf(out, "%s\n", text);
}

char *doc_as_text(const struct doc *doc)
{
    if (doc && doc->kind == DOC_SCALAR)
        return g_strdup(doc->text);
    struct json *json = json_create();
    json_doc(json, NULL, doc);
    return json_finish(json);
}

char *doc_as_pairs(const struct doc *map)
{
    GString *pairs = g_string_new(NULL);
    DOC_EACH (entry, map) {
        g_autofree char *value = doc_as_text(entry);
        g_string_append_printf(pairs, "%s%s=%s", pairs->len ? ", " : "", entry->key, value);
    }
    return g_string_free(pairs, false);
}
