/* What podsim understood of its inputs, for a person or for a program. */
#pragma once

#include <stdio.h>

#include "present/article.h"
#include "study/inventory.h"

void checked_write(struct article *article, const struct inventory *inventory);
void checked_print_json(const struct inventory *inventory, FILE *out);

/* The kubectl line that fetches what the inventory lacks, or NULL. The caller frees it. */
char *checked_fetch_line(const struct inventory *inventory);

/* The part of checked_write that is about the trace. */
void checked_write_trace(struct article *article, const struct inventory *inventory);
