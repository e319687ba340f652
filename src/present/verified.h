/* How far podsim agrees with a recording, for a person or for a program. */
#pragma once

#include <stdio.h>

#include "present/article.h"
#include "sim/verification.h"

void verified_write(struct article *article, const struct verification *verification, size_t most_shown);
void verified_print_json(const struct verification *found, FILE *out);
