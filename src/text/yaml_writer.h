/* Writes a document as YAML. */
#pragma once

#include "text/doc.h"

/* The document in YAML's block style. The caller frees the text. */
char *yaml_text(const struct doc *doc);
