/* Gets the JSON documents out of a recording's file, whatever CloudWatch or Prometheus has wrapped around them. */
#pragma once

#include "model/read_context.h"
#include "text/doc_reader.h"

/* Judges by the start of the source, and takes nothing from it. */
bool looks_like_recording(const struct source *source);

void unwrap_documents(struct read_context *in, struct source *source, doc_visitor *visit, void *context);
