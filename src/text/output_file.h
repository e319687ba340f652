#pragma once

#include "base/error.h"

/* Makes the file's folder if need be. */
bool output_make_folder(const char *path, struct error *err);
/* Writes the whole file or leaves it as it was. It refuses to replace a database. */
bool output_write(const char *path, const char *text, struct error *err);
/* The refusal alone. */
bool output_check(const char *path, struct error *err);
