/* Writes output files safely: a file is replaced whole or not at all, and a database is never overwritten. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Creates the folder that the file at `path` will be in, if it does not exist. */
bool output_make_folder(const char *path, struct error *err);
/* Writes the whole file or leaves it as it was. It refuses to replace a database. */
bool output_write(const char *path, const char *text, struct error *err);
bool output_write_bytes(const char *path, const char *bytes, size_t length, struct error *err);

/* Returns false, with an error, if `path` is a database, a folder or a device. The functions that write check this
 * themselves. */
bool output_check(const char *path, struct error *err);

/* Opens a stream for output that is too long to hold in memory. The file is replaced only by output_close, and only
 * if all went well. A name that ends in .gz is compressed. Returns NULL on an error. */
FILE *output_open(const char *path, struct error *err);
void output_close(FILE *file, const char *path, struct error *err);

/* Whether the two paths lead to one file. */
bool output_is_file(const char *path, const char *other);

/* Sets an error if the output `path` is the same file as `input`. */
void output_refuse_input(const char *path, const char *input, struct error *err);
