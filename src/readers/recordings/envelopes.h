/* Extracts the JSON documents from a recording's file, whatever envelope they are in. The file may hold plain JSON or
 * YAML, Prometheus' reply to a query, or an audit log from Amazon CloudWatch Logs: as JSON, as CSV from the console, or
 * as an export to S3. */
#pragma once

#include "model/read_context.h"
#include "text/doc_reader.h"

/* Decides from the start of the source, and consumes none of it. */
bool looks_like_recording(const struct source *source);

/* Calls `visit` with each document. A file that is cut off gives a warning, and what came before the cut is used. */
void envelopes_read_documents(struct read_context *in, struct source *source, doc_visitor *visit, void *context);
