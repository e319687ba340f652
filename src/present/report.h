#pragma once

#include "present/headline.h"

/* One HTML page that needs no other file and runs no script. The caller frees it. NULL on an error. */
char *report_page(const struct experiment *experiment, const struct metric_choice *chosen, struct error *err);
