/* The HTTP client for one extender. The connection is kept open between calls. */
#pragma once

#include "plugins/extenders/extender.h"
#include "text/json_writer.h"

struct client;

/* Borrows `extender`, which must outlive the client. */
struct client *client_create(const struct extender *extender);
void client_destroy(struct client *client);

/* Posts the request to the extender's `verb`, and frees the request. Returns the reply, which lives in the arena. On
 * a failure it returns NULL, and writes the cause to `problem`. */
const struct doc *client_call(struct client *client, const char *verb, struct json *request, struct arena *arena,
                              GString *problem);
