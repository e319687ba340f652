/* The HTML page that `podsim report` writes. */
#pragma once

#include "present/headline.h"

/* Returns one HTML page that needs no other file and runs no script, or NULL on an error. The caller frees it. */
char *html_report_page(const struct experiment *experiment, const struct metric_choice *chosen, struct error *err);
