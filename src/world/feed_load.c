/* The feed for --load, which copies or drops whole jobs of the trace. The first copy of a pod is the pod itself, and
 * each further copy arrives a little later. */
#include "world/internal/feed.h"

struct copy {
    struct trace_event event;
    uint64_t number; /* Keeps copies that compare equal in the order in which they were made. */
    char texts[];    /* Holds the event's `name` and `after`. */
};

struct load_feed {
    struct trace_feed feed;
    const struct scenario *scenario;
    uint64_t seed, copies_made;
    struct workload_cursor *cursor;
    const struct trace_event *upcoming; /* The trace's next event, which has not been copied yet. */
    GSequence *copies;                  /* The copies that have not been returned yet, in the order of a trace. */
    struct copy *given;                 /* The copy that was returned last. */
};

static int compare_copies(const void *a, const void *b, void *unused)
{
    const struct copy *left = a, *right = b;
    int order = trace_event_compare(&left->event, &right->event);
    return order ? order : COMPARE(left->number, right->number);
}

/* Appends a list of names that are separated by spaces, giving each the suffix of copy number `index`. */
static void append_marked(GString *out, const char *names, int64_t index)
{
    for (const char *name = names; *name; name += *name == ' ') {
        size_t length = strcspn(name, " ");
        g_string_append_len(g_string_append(out, name == names ? "" : " "), name, (gssize)length);
        if (index)
            g_string_append_printf(out, "%c%d", COPY_MARK, (int)index + 1);
        name += length;
    }
}

static void add_copy(struct load_feed *load, const struct trace_event *event, int64_t index, uint64_t job)
{
    g_autoptr(GString) texts = g_string_new(event->name);
    if (index)
        g_string_append_printf(texts, "%c%d", COPY_MARK, (int)index + 1);
    size_t after_at = g_string_append_c(texts, '\0')->len;
    append_marked(texts, event->after, index);
    struct copy *copy = g_malloc(sizeof *copy + texts->len + 1);
    *copy = (struct copy){*event, load->copies_made++};
    copy->event.name = memcpy(copy->texts, texts->str, texts->len + 1);
    copy->event.after = copy->texts + after_at;
    copy->event.on_node = index ? NULL : event->on_node;
    copy->event.copy = (uint32_t)index;
    double shift = hash_fraction(hash_mix(hash_mix(hash_text(load->seed, "jitter"), job), (uint64_t)index));
    copy->event.time_us += index ? (int64_t)(shift * (double)load->scenario->load.jitter_us) : 0;
    g_sequence_insert_sorted(load->copies, copy, compare_copies, NULL);
}

static void add_copies(struct load_feed *load, const struct trace_event *event)
{
    if (trace_event_is_of_node(event)) {
        add_copy(load, event, 0, 0);
        return;
    }
    symbol namespace = trace_event_namespace(event);
    bool is_agent = event->kind == TRACE_POD && event->spec->is_node_agent;
    uint64_t job = workload_job_of(load->scenario->workload, event->name);
    int64_t count = is_agent ? 1 : scale_randomly(1, load_factor(&load->scenario->load, namespace), load->seed, job);
    /* A deletion or an update is kept even if its job is dropped. It may name a pod of the cluster's files, and those
     * are never dropped. */
    for (int64_t index = 0; index < MAX(count, trace_event_refers_to_pod(event)); index++)
        add_copy(load, event, index, job);
}

static struct copy *first_copy(const struct load_feed *load)
{
    return g_sequence_is_empty(load->copies) ? NULL : g_sequence_get(g_sequence_get_begin_iter(load->copies));
}

static const struct trace_event *next(struct trace_feed *feed)
{
    struct load_feed *load = (struct load_feed *)feed;
    g_free(load->given);
    while (load->upcoming && (!first_copy(load) || trace_event_compare(load->upcoming, &first_copy(load)->event) < 0)) {
        add_copies(load, load->upcoming);
        load->upcoming = workload_next(load->cursor);
    }
    if (!(load->given = first_copy(load)))
        return NULL;
    g_sequence_remove(g_sequence_get_begin_iter(load->copies));
    return &load->given->event;
}

static void free_copy(void *copy, void *unused)
{
    g_free(copy);
}

static void close_feed(struct trace_feed *feed)
{
    struct load_feed *load = (struct load_feed *)feed;
    workload_close(load->cursor);
    g_sequence_foreach(load->copies, free_copy, NULL);
    g_sequence_free(load->copies);
    g_free(load->given);
    g_free(load);
}

struct trace_feed *feed_open_load(const struct scenario *scenario, uint64_t seed)
{
    struct load_feed load = {{next, close_feed},
                             scenario,
                             seed,
                             .cursor = workload_open(scenario->workload, seed),
                             .copies = g_sequence_new(NULL)};
    load.upcoming = workload_next(load.cursor);
    return g_memdup2(&load, sizeof load);
}
