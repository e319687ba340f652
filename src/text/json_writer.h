/* Compact JSON through yajl. `key` is NULL inside a list and at the top. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "text/doc.h"

struct json;

struct json *json_create(void);

void json_begin_map(struct json *json, const char *key);
void json_end_map(struct json *json);
void json_begin_list(struct json *json, const char *key);
void json_end_list(struct json *json);

/* NULL and NaN, which stand for "unknown", become null. */
void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, double number);
void json_integer(struct json *json, const char *key, int64_t number);
void json_bool(struct json *json, const char *key, bool value);
void json_doc(struct json *json, const char *key, const struct doc *doc);

/* Both end the writer. The caller frees the text. */
char *json_finish(struct json *json);
void json_print_line(struct json *json, FILE *out);

/* The shortest text that reads back as the same double. */
struct number_text {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
};
struct number_text number_format(double number);

/* A scalar's text, or else JSON. The caller frees it. */
char *doc_as_text(const struct doc *doc);

/* A map as "key=value, key=value". The caller frees it. */
char *doc_as_pairs(const struct doc *map);
