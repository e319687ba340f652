/* Removes credentials from URLs. Only the scheme, the host, the port and the path may be stored or shown. */
#pragma once

/* Leaves out the user, the password, the query and the fragment. The caller frees the result. */
char *address_without_credentials(const char *address);

/* Applies address_without_credentials to each URL in a longer text. A URL is recognised by its "://". The caller
 * frees the result. */
char *text_without_credentials(const char *text);
