/* The arguments that every plugin of the FGD paper's simulator accepts. Only DotProductScore depends on them, so the
 * other plugins just check them. */
#pragma once

#include "model/read_context.h"

static inline const void *gpu_policy_configure(struct read_context *in, const struct doc *doc)
{
    field_choice(doc_get(doc, "dimExtMethod"), 0, NAMES("merge", "share", "divide", "extend"), in->err);
    field_choice(doc_get(doc, "normMethod"), 0, NAMES("max", "node", "pod"), in->err);
    return NULL;
}

#define GPU_POLICY_ARGUMENTS "dimExtMethod", "normMethod"
#define GPU_POLICY .arguments = NAMES(GPU_POLICY_ARGUMENTS), .points = AT(SCORE), .configure = gpu_policy_configure
