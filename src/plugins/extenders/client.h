/* HTTP for one extender, through libcurl. The connection is kept between calls. */
#pragma once

#include "plugins/extenders/extender.h"
#include "text/json_writer.h"

struct client;

struct client *client_create(const struct extender *extender);
void client_destroy(struct client *client);

/* Posts the request and ends its writer. Returns the reply, in the arena; or NULL, with the cause in `problem`. */
const struct doc *client_call(struct client *client, const char *verb, struct json *request, struct arena *arena,
                              GString *problem);
