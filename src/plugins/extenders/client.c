/* Posts JSON to an extender with libcurl. Mirrors makeTransport and HTTPExtender.send in pkg/scheduler/extender.go. */
#include "plugins/extenders/client.h"

#include <curl/curl.h>
#include <pthread.h>

#include "base/clock.h"
#include "text/doc_reader.h"

enum { REPLY_LIMIT = 256 << 20 };

struct client {
    const struct extender *extender;
    CURL *curl;
    struct curl_slist *headers;
    GString *reply;
};

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    GString *reply = context;
    if (reply->len + size * count > REPLY_LIMIT)
        return 0;
    g_string_append_len(reply, data, (gssize)(size * count));
    return size * count;
}

static void set_tls(CURL *curl, const struct tls_settings *tls)
{
    static const CURLoption files[] = {CURLOPT_CAINFO, CURLOPT_SSLCERT, CURLOPT_SSLKEY},
                            blobs[] = {CURLOPT_CAINFO_BLOB, CURLOPT_SSLCERT_BLOB, CURLOPT_SSLKEY_BLOB};
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, tls->is_insecure ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, tls->is_insecure ? 0L : 2L);
    /* As in kube-scheduler, a given certificate authority is the only one that is trusted. libcurl would otherwise
     * trust the system's folder of authorities too. */
    if (tls->data[0] || tls->files[0])
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct curl_blob blob = {.flags = CURL_BLOB_COPY};
        if (tls->data[i]) {
            blob.data = g_base64_decode(tls->data[i], &blob.len);
            curl_easy_setopt(curl, blobs[i], &blob);
            g_free(blob.data);
        } else if (tls->files[i]) {
            curl_easy_setopt(curl, files[i], tls->files[i]);
        }
    }
}

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

struct client *client_create(const struct extender *extender)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    struct client *client = g_new(struct client, 1);
    /* An empty Expect header stops libcurl from waiting for "100 Continue" before it sends a long body. */
    *client = (struct client){extender, curl_easy_init(),
                              curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:"),
                              g_string_new(NULL)};
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, client->reply);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)CLAMP(extender->timeout_us / MILLISECOND_US, 1, INT32_MAX));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    set_tls(curl, &extender->tls);
    return client;
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    curl_slist_free_all(client->headers);
    g_string_free(client->reply, true);
    g_free(client);
}

const struct doc *client_call(struct client *client, const char *verb, struct json *request, struct arena *arena,
                              GString *problem)
{
    g_autofree char *body = json_finish(request);
    const char *url = arena_format(arena, "%s/%s", client->extender->address, verb);
    long status = 0;
    g_string_truncate(client->reply, 0);
    curl_easy_setopt(client->curl, CURLOPT_URL, arena_format(arena, "%s/%s", client->extender->url_prefix, verb));
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body);
    CURLcode code = curl_easy_perform(client->curl);
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    struct error err = {0};
    const struct doc *reply = code == CURLE_OK && status == 200 && client->reply->len
                                  ? doc_read_json(client->reply->str, (struct where){url, 1}, arena, &err)
                                  : NULL;
    /* libcurl's detailed message says how long the call took, which would make runs differ, so use the generic one. */
    if (code != CURLE_OK)
        g_string_printf(problem, "Post \"%s\": %s", url, curl_easy_strerror(code));
    else if (status != 200)
        g_string_printf(problem, "failed %s with extender at URL %s, code %ld", verb, url, status);
    else if (!reply)
        g_string_printf(problem, "the reply is not JSON: %s", failed(&err) ? err.message : url);
    return reply;
}
