/* Reads the documents from a recording's file, whatever envelope they are in. The file may hold plain JSON or YAML,
 * Prometheus' reply to a query, or an audit log as GKE, AKS or Amazon CloudWatch Logs export it. CloudWatch's may be
 * JSON, CSV from the console, or an export to S3. */
#pragma once

#include "model/read_context.h"
#include "text/doc_reader.h"

/* What the envelopes of all of a recording's files have said. It starts as all zero. */
struct envelopes {
    symbol cluster;         /* The cluster that a cloud's log is of, or NULL. */
    VEC(const char *) gaps; /* The parts that are missing, in words. */
};

/* Decides from the start of the source, and consumes none of it. */
bool looks_like_recording(const struct source *source);

/* Calls `visit` with each document. A file that is cut off gives a warning, and what came before the cut is used. */
void envelopes_read_documents(struct read_context *in, struct envelopes *envelopes, struct source *source,
                              doc_visitor *visit, void *context);
