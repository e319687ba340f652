/* Reads `architecture`, `schedulers` and the settings of each architecture. */
#include "scenario/architecture.h"

#include "build_options.h"

enum { SCHEDULER_LIMIT = 1000, SLOWDOWN_LIMIT = 1000 };

#define MIN_INTERVAL_S 0.001

static const char *const names[] = {"monolithic", "borg", "shared-state", "two-level", "mesos",
                                    "yarn",       "flow", "poseidon",     "quincy",    NULL};

/* The kind that each of the names stands for. */
static const enum architecture_kind kinds[] = {
    ARCHITECTURE_MONOLITHIC, ARCHITECTURE_MONOLITHIC, ARCHITECTURE_SHARED_STATE,
    ARCHITECTURE_MESOS,      ARCHITECTURE_MESOS,      ARCHITECTURE_YARN,
    ARCHITECTURE_POSEIDON,   ARCHITECTURE_POSEIDON,   ARCHITECTURE_QUINCY,
};

/* The scenario's decision time has defaults, and a scheduler's own falls back on the scenario's. */
#define DECISION_TIME_KEYS(fallback, words) \
    DURATION_KEY("perJob", struct decision_time, per_job_us, fallback, "the time to decide on each job", \
                 .otherwise = words), \
        DURATION_KEY("perPod", struct decision_time, per_pod_us, fallback, \
                     "the further time for each of the job's pods", .otherwise = words)

static const struct key decision_time_keys[] = {DECISION_TIME_KEYS("0", NULL), {0}};
static const struct key own_decision_time_keys[] = {DECISION_TIME_KEYS(NULL, "the scenario's"), {0}};

static const struct key matcher_keys[] = {
    {"namespaces", KEY_LIST, NULL, "take the pods in one of these namespaces", .items = EACH_IS(KEY_TEXT)},
    {"schedulerNames", KEY_LIST, NULL, "take the pods that name one of these schedulers", .items = EACH_IS(KEY_TEXT)},
    {"labels", KEY_MAP, NULL, "take the pods with these labels", .entries = EACH_IS(KEY_TEXT)},
    {"minPriority", KEY_INTEGER, NULL, "take the pods of at least this priority", .min = INT32_MIN, .max = INT32_MAX},
    {"maxPriority", KEY_INTEGER, NULL, "take the pods of at most this priority", .min = INT32_MIN, .max = INT32_MAX,
     .at_least = "minPriority"},
    {"kind", KEY_CHOICE, NULL, "take the pods of this kind", .choices = NAMES("batch", "service")},
    {0},
};

static const struct key scheduler_keys[] = {
    {"name", KEY_TEXT, NULL, "the scheduler's name in the results and in dotted keys", .is_required = true},
    {"count", KEY_INTEGER, "1",
     "the number of identical schedulers, which take the jobs in turn. The limit also holds for all entries together",
     .min = 1, .max = SCHEDULER_LIMIT},
    {"takes", KEY_MAP, NULL, "which pods the scheduler takes", .otherwise = "all pods", .keys = matcher_keys},
    {"decisionTime", KEY_MAP, NULL, "this scheduler's own decision time", .keys = own_decision_time_keys},
    NUMBER_KEY("weight", struct scheduler_spec, weight, "1",
               "Mesos: the framework's weight, which divides its dominant share", .min = 1e-6, .max = 1e6),
    FLAG_KEY("hoard", struct scheduler_spec, hoards, "false",
             "Mesos: keep offers until the whole of the first job fits"),
    NUMBER_KEY("guaranteed", struct scheduler_spec, guaranteed_share, NULL,
               "YARN: the queue's guaranteed share of the cluster",
               .otherwise = "an equal part of what the other queues leave", .max = 1),
    NUMBER_KEY("max", struct scheduler_spec, max_share, "1",
               "YARN: the largest share of the cluster that the queue may use", .max = 1, .at_least = "guaranteed"),
    {0},
};

static const struct key shared_state_keys[] = {
    {"conflicts", KEY_CHOICE, "resources",
     "with `resources`, a pod conflicts if it no longer passes the filters. With `versions`, it also conflicts if any "
     "other pod was placed on its node in the meantime",
     .choices = NAMES("resources", "versions")},
    {"commit", KEY_CHOICE, "incremental", "with `all-or-nothing`, one conflict undoes the whole commit",
     .choices = NAMES("incremental", "all-or-nothing")},
    {"retryAfter", KEY_DURATION, "1s", "after this time, the pods that were refused go to the back of the queue"},
    {0},
};

static const struct key mesos_keys[] = {
    {"interval", KEY_DURATION, "1s", "the time between allocations", .min = MIN_INTERVAL_S},
    {"offers", KEY_CHOICE, "by-agent",
     "with `all`, all free resources go to one framework, as in the Omega paper's model",
     .choices = NAMES("by-agent", "all")},
    {"refuseFor", KEY_DURATION, "5s", "how long declined resources are not offered again", .otherwise = "0 with `all`"},
    {"offerTimeout", KEY_DURATION, NULL, "how long a framework may hoard offers without placing a job",
     .otherwise = "none", .min = MIN_INTERVAL_S},
    {0},
};

static const struct key yarn_keys[] = {
    {"interval", KEY_DURATION, "1s", "the time between a node's heartbeats", .min = MIN_INTERVAL_S},
    {"maxGrants", KEY_INTEGER, "100", "the most pods placed in one heartbeat", .min = 1, .max = INT32_MAX},
    {"maxOffRackGrants", KEY_INTEGER, "1",
     "the most off-rack pods placed in one heartbeat. A pod without input data counts as off-rack", .min = 1,
     .max = INT32_MAX},
    {"nodeDelay", KEY_INTEGER, "40",
     "how many heartbeats a job skips before it accepts another node in its data's rack", .max = INT32_MAX},
    {"rackDelay", KEY_INTEGER, "-1",
     "how many more heartbeats a job skips before it accepts any node. If negative, the delay goes by the job's size",
     .min = -1, .max = INT32_MAX},
    {"shares", KEY_CHOICE, "memory", "how a queue's share is measured", .choices = NAMES("memory", "dominant")},
    {0},
};

static const struct key flow_keys[] = {
    {"interval", KEY_DURATION, "10s", "the time between rounds", .otherwise = "1s for `quincy`", .min = MIN_INTERVAL_S},
    {"weighBy", KEY_CHOICE, "requests", "with `usage`, `poseidon` takes a node's load from [real usage](usage.md)",
     .choices = NAMES("requests", "usage")},
    {"migrate", KEY_FLAG, "false",
     "`quincy` restarts a pod nearer to its data if the saving in cost exceeds the seconds that the pod has run. A pod "
     "moves at most once"},
    {0},
};

static const struct key locality_keys[] = {
    NUMBER_KEY("rackSlowdown", struct slowdowns, in_rack, "1.25",
               "the factor on run time for input from another node in the same rack", .min = 1, .max = SLOWDOWN_LIMIT),
    NUMBER_KEY("remoteSlowdown", struct slowdowns, remote, "1.5", "the factor on run time for input from another rack",
               .min = 1, .max = SLOWDOWN_LIMIT),
    {0},
};

const struct key architecture_keys[] = {
    {"architecture", KEY_CHOICE, "monolithic", "[how scheduling is organised](architectures.md)", .choices = names},
    {"schedulers", KEY_INTEGER, "1",
     "a number of [schedulers](architectures.md#schedulers-and-decision-time), or a list in which each pod goes to the "
     "first that takes it",
     .min = 1, .max = SCHEDULER_LIMIT, .items = EACH_IS(KEY_MAP, .keys = scheduler_keys)},
    {"decisionTime", KEY_MAP, NULL,
     "[how long a scheduler takes](architectures.md#schedulers-and-decision-time) to decide on a job",
     .keys = decision_time_keys},
    {"sharedState", KEY_MAP, NULL, "the settings of the architecture [shared-state](architectures.md#shared-state)",
     .keys = shared_state_keys},
    {"mesos", KEY_MAP, NULL, "the settings of the architecture [mesos](architectures.md#mesos)", .keys = mesos_keys},
    {"yarn", KEY_MAP, NULL, "the settings of the architecture [yarn](architectures.md#yarn)", .keys = yarn_keys},
    {"flow", KEY_MAP, NULL, "the settings of the architectures [poseidon and quincy](architectures.md#flow)",
     .keys = flow_keys},
    {"locality", KEY_MAP, NULL,
     "how much longer a pod runs when [its input is on other nodes](architectures.md#data-locality)",
     .keys = locality_keys},
    {0},
};

typedef VEC(struct scheduler_spec) scheduler_specs;

const struct doc *architecture_config_setting(struct read_context *in, const struct doc *settings)
{
    const struct doc *config = doc_get(settings, "config");
    if (!doc_text_is(settings, "architecture", "borg"))
        return config;
    if (config && !doc_text_is(settings, "config", "borg"))
        warnings_add(in->warnings, "the architecture borg brings its own configuration, so 'config' is not used");
    return doc_get(settings, "architecture");
}

/* The parts of the decision time that `parent` leaves out are taken from `time`. */
static struct decision_time read_decision_time(struct key_map parent, struct decision_time time)
{
    struct key_map map = key_open(parent, "decisionTime");
    keys_read(map.keys, map.doc, &time, map.err);
    return time;
}

static struct pod_matcher read_matcher(struct read_context *in, struct key_map takes)
{
    struct pod_matcher matcher = {
        read_symbols(in, key_get(takes, "namespaces")),
        read_symbols(in, key_get(takes, "schedulerNames")),
        selector_read_map(in, key_get(takes, "labels")),
        (int32_t)key_integer_or(takes, "minPriority", INT32_MIN),
        .kind = (enum pod_kind)key_choice_or(takes, "kind", POD_OF_ANY_KIND),
    };
    matcher.max_priority = (int32_t)key_integer_or(takes, "maxPriority", INT32_MAX);
    return matcher;
}

/* Adds the schedulers of one entry of `schedulers`. If the scenario gives only a count, `doc` is NULL. */
static void add_schedulers(struct read_context *in, const struct doc *doc, int64_t count, struct decision_time time,
                           scheduler_specs *specs)
{
    struct key_map entry = keys_open(scheduler_keys, doc, in->err);
    entry.doc = doc; /* An entry that is null lacks its name too. */
    const char *name = field_text(key_get(entry, "name"), "scheduler", in->err);
    struct scheduler_spec spec = {
        .group_size = (size_t)(doc ? key_integer(entry, "count") : count),
        .takes = read_matcher(in, key_open(entry, "takes")),
        .time = read_decision_time(entry, time),
        .guaranteed_share = NAN,
    };
    keys_read(scheduler_keys, entry.doc, &spec, in->err);
    if (doc && specs->count + spec.group_size > SCHEDULER_LIMIT)
        error_at(in->err, doc->where, "give fewer", "the schedulers are past the limit of %d", SCHEDULER_LIMIT);
    for (size_t i = 0; i < spec.group_size && !failed(in->err); i++) {
        spec.name = catalog_intern(in->catalog, spec.group_size > 1 ? FORMAT("%s-%zu", name, i + 1) : name);
        FOR_EACH (other, *specs)
            if (doc && other->name == spec.name)
                error_at(in->err, doc->where, "rename one of them", "there is already a scheduler called %s",
                         spec.name);
        vec_push(specs, spec);
    }
}

/* The schedulers that have no guarantee get equal parts of what the others leave. */
static void complete_guarantees(scheduler_specs *specs, const struct doc *setting, struct error *err)
{
    double left = 1, unguaranteed = 0;
    FOR_EACH (spec, *specs) {
        left -= isnan(spec->guaranteed_share) ? 0 : spec->guaranteed_share;
        unguaranteed += isnan(spec->guaranteed_share) != 0;
    }
    if (setting && left < -1e-9)
        error_at(err, setting->where,
                 "they are shares of the cluster, and a scheduler with a count has one for each copy",
                 "the guarantees add up to %g, which is more than 1", 1 - left);
    FOR_EACH (spec, *specs)
        if (isnan(spec->guaranteed_share))
            spec->guaranteed_share = MAX(left, 0) / unguaranteed;
}

static void read_schedulers(struct read_context *in, struct key_map settings, struct architecture *architecture)
{
    const struct doc *setting = key_get(settings, "schedulers");
    struct decision_time time = read_decision_time(settings, (struct decision_time){0});
    scheduler_specs specs = {0};
    bool is_count = !setting || setting->kind == DOC_SCALAR;
    if (is_count)
        add_schedulers(in, NULL, key_integer(settings, "schedulers"), time, &specs);
    DOC_EACH (item, is_count ? NULL : field_list(setting, in->err))
        add_schedulers(in, item, 0, time, &specs);
    if (setting && !specs.count)
        error_at(in->err, setting->where, "give a count, or a list such as [{name: batch}]", "there are no schedulers");
    complete_guarantees(&specs, setting, in->err);
    /* A monolith that decides instantly is plain kube-scheduler, which needs no list of schedulers. */
    if (architecture->kind == ARCHITECTURE_MONOLITHIC && is_count && !time.per_job_us && !time.per_pod_us)
        specs.count = 0;
    arena_keep(&in->catalog->arena, &architecture->schedulers, &specs);
}

static struct shared_state_rules read_shared_state(struct key_map map)
{
    return (struct shared_state_rules){key_choice(map, "conflicts"), key_choice(map, "commit"),
                                       key_duration_us(map, "retryAfter")};
}

static struct mesos_rules read_mesos(struct key_map map)
{
    bool offers_all = key_choice(map, "offers");
    return (struct mesos_rules){offers_all && !key_get(map, "refuseFor") ? 0 : key_duration_us(map, "refuseFor"),
                                key_duration_us_or(map, "offerTimeout", TIME_NEVER), offers_all};
}

static struct yarn_rules read_yarn(struct key_map map)
{
    return (struct yarn_rules){(size_t)key_integer(map, "maxGrants"), (size_t)key_integer(map, "maxOffRackGrants"),
                               key_integer(map, "nodeDelay"), key_integer(map, "rackDelay"), key_choice(map, "shares")};
}

static struct flow_rules read_flow(struct key_map map, enum architecture_kind kind)
{
    bool weighs_usage = key_choice(map, "weighBy"), migrates = key_flag(map, "migrate");
    return (struct flow_rules){weighs_usage && kind == ARCHITECTURE_POSEIDON, migrates && kind == ARCHITECTURE_QUINCY};
}

static void check_combinations(struct read_context *in, const struct doc *settings, const struct scenario *scenario)
{
    const struct doc *cause = doc_get(settings, "architecture");
    if (!HAVE_FLOW && cause && architecture_is_flow(&scenario->architecture))
        error_at(in->err, cause->where, "build podsim with -Dflow=true, which needs LEMON and a C++ compiler",
                 "this podsim was built with -Dflow=false, so it does not have the architecture '%s'", cause->text);
    for (const char *const *key = NAMES("sharedState", "mesos", "yarn", "flow"); *key; key++)
        if (!cause && doc_get(settings, *key))
            warnings_add(in->warnings, "'%s' has no effect, as 'architecture' is not set", *key);
    for (const char *const *key = NAMES("schedulers", "decisionTime"); !cause && *key; key++)
        cause = doc_get(settings, *key);
    if (!cause || !scenario->architecture.schedulers.count)
        return;
    if (config_needs(scenario->config, NEEDS_BATCH_CYCLE))
        error_at(in->err, cause->where, "for gangs, use the configuration coscheduling",
                 "Volcano has a cycle of its own, and cannot be combined with '%s'", cause->key);
    if (scenario->fill.ratio > 0)
        error_at(in->err, cause->where, "leave one of them out",
                 "a fill tries each pod once and at once, so it cannot be combined with '%s'", cause->key);
}

void architecture_read(struct read_context *in, const struct doc *settings, struct scenario *scenario)
{
    struct key_map top = {architecture_keys, settings, in->err};
    enum architecture_kind kind = kinds[key_choice(top, "architecture")];
    struct key_map mesos = key_open(top, "mesos"), yarn = key_open(top, "yarn"), flow = key_open(top, "flow");
    int64_t mesos_us = key_duration_us(mesos, "interval"), yarn_us = key_duration_us(yarn, "interval");
    int64_t flow_us =
        kind == ARCHITECTURE_QUINCY && !key_get(flow, "interval") ? SECOND_US : key_duration_us(flow, "interval");
    scenario->architecture = (struct architecture){
        .kind = kind,
        .shared_state = read_shared_state(key_open(top, "sharedState")),
        .mesos = read_mesos(mesos),
        .yarn = read_yarn(yarn),
        .flow = read_flow(flow, kind),
    };
    if (!architecture_preempts(&scenario->architecture))
        scenario->architecture.interval_us = kind == ARCHITECTURE_MESOS  ? mesos_us
                                             : kind == ARCHITECTURE_YARN ? yarn_us
                                                                         : flow_us;
    read_schedulers(in, top, &scenario->architecture);
    keys_read(locality_keys, key_open(top, "locality").doc, &scenario->slowdowns, in->err);
    check_combinations(in, settings, scenario);
}
