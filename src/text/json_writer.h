/* Writes compact JSON. Each value takes a `key`, which is NULL inside a list and at the top level. */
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

/* A NULL text stands for "unknown", and is written as null. */
void json_string(struct json *json, const char *key, const char *text);

/* NaN stands for "unknown", and is written as null, as is infinity. */
void json_number(struct json *json, const char *key, double number);
void json_integer(struct json *json, const char *key, int64_t number);
void json_bool(struct json *json, const char *key, bool value);
void json_doc(struct json *json, const char *key, const struct doc *doc);

/* Frees the writer, and returns the text, which the caller frees. */
char *json_finish(struct json *json);

/* Frees the writer, and prints the text with a line ending. */
void json_print_line(struct json *json, FILE *out);

/* The shortest text that reads back as the same double. */
struct number_text {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
};
struct number_text number_format(double number);

/* Returns a scalar's text, or any other value as JSON. The caller frees the result. */
char *doc_as_text(const struct doc *doc);

/* A map as "key=value, key=value". The caller frees it. */
char *doc_as_pairs(const struct doc *map);
