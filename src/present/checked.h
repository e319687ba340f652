/* The output of `podsim check`: what podsim understood of its inputs, as a report or as JSON. */
#pragma once

#include <stdio.h>

#include "present/article.h"
#include "study/inventory.h"

void checked_write(struct article *article, const struct inventory *inventory);
void checked_print_json(const struct inventory *inventory, FILE *out);

/* Returns the kubectl command that fetches the missing kinds of object, or NULL if none is missing. The caller frees
 * it. */
char *checked_fetch_line(const struct inventory *inventory);

/* Writes the part of the report that describes the trace. */
void checked_write_trace(struct article *article, const struct inventory *inventory);
