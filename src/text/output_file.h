#pragma once

#include <stdio.h>

#include "base/error.h"

/* Makes the file's folder if need be. */
bool output_make_folder(const char *path, struct error *err);
/* Writes the whole file or leaves it as it was. It refuses to replace a database. */
bool output_write(const char *path, const char *text, struct error *err);
bool output_write_bytes(const char *path, const char *bytes, size_t length, struct error *err);
/* The refusal alone. */
bool output_check(const char *path, struct error *err);

/* For what is too long to hold in memory. The file is replaced only by output_close, and only if all went well. A name
 * that ends in .gz is compressed. NULL on an error. */
FILE *output_open(const char *path, struct error *err);
void output_close(FILE *file, const char *path, struct error *err);

/* Whether the two paths lead to one file. */
bool output_is_file(const char *path, const char *other);
void output_refuse_input(const char *path, const char *input, struct error *err);
