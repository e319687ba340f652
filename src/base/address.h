/* Network addresses, as they may be stored and shown: a scheme, a host, a port and a path. */
#pragma once

/* Leaves out the user, the password, the query and the fragment. The caller frees the result. */
char *address_without_credentials(const char *address);

/* The same for each address with a scheme that stands in a longer text. */
char *text_without_credentials(const char *text);
