/* Compares a manifest's pod template with the one that a cluster has stored. */
#pragma once

#include "text/doc.h"

/* Both templates come from pod_doc_reduce. The API server's defaults and the spelling of amounts make no difference. */
bool templates_are_same(const struct doc *a, const struct doc *b);
