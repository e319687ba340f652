/* A configuration's extenders. */
#pragma once

#include "sched/plugin.h"

struct tls_settings {
    bool is_insecure;
    const char *files[3],
        *data[3]; /* The authority, the certificate and the key; the data are in base64. NULL if not given. */
};

struct extender {
    const char *url_prefix; /* For libcurl alone, since it may hold a password. */
    const char *address;    /* The same without credentials, for messages. */
    const char *filter_verb, *prioritize_verb, *preempt_verb, *bind_verb; /* NULL for one that it lacks. */
    int64_t weight, timeout_us;
    bool takes_names, is_ignorable;
    LIST(int) managed_resources;
    struct tls_settings tls;
};

struct extenders {
    LIST(struct extender) all; /* The ignorable ones last. */
    bool send_state;
};

/* What it has configured is a `struct extenders`. No configuration names it. */
extern const struct plugin plugin_extenders;
