/* The extenders of a configuration. Mirrors Extender in pkg/scheduler/apis/config/types.go. */
#pragma once

#include "sched/plugin.h"

struct tls_settings {
    bool is_insecure;
    const char *files[3],
        /* Each array has the certificate authority, the certificate and the key, or NULL for one that is not given.
         * `data` is in base64. */
        *data[3];
};

struct extender {
    const char *url_prefix; /* Pass this only to libcurl, because it may hold a password. */
    const char *address;    /* The URL without credentials, for messages. */
    /* NULL for a verb that the extender lacks. */
    const char *filter_verb, *prioritize_verb, *preempt_verb, *bind_verb;
    int64_t weight, timeout_us;
    bool takes_names, is_ignorable; /* nodeCacheCapable and ignorable. */
    LIST(int) managed_resources;
    struct tls_settings tls;
};

struct extenders {
    LIST(struct extender) all; /* The ignorable extenders come last. */
    bool send_state;
};

/* The plugin that calls the extenders. Its `configured` is a `struct extenders`. A configuration cannot name it. */
extern const struct plugin plugin_extenders;
