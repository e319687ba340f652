#include "scenario/architecture.h"

#include "build_options.h"
#include "text/field.h"

enum { SCHEDULER_LIMIT = 1000 };

static const char *const names[] = {"monolithic", "borg", "shared-state", "two-level", "mesos",
                                    "yarn",       "flow", "poseidon",     "quincy",    NULL};
static const enum architecture_kind kinds[] = {
    ARCHITECTURE_MONOLITHIC, ARCHITECTURE_MONOLITHIC, ARCHITECTURE_SHARED_STATE,
    ARCHITECTURE_MESOS,      ARCHITECTURE_MESOS,      ARCHITECTURE_YARN,
    ARCHITECTURE_POSEIDON,   ARCHITECTURE_POSEIDON,   ARCHITECTURE_QUINCY,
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

static struct decision_time read_time(const struct doc *doc, struct decision_time usual, struct error *err)
{
    field_strict_map(doc, NAMES("perJob", "perPod"), err);
    return (struct decision_time){field_duration_us(doc_get(doc, "perJob"), usual.per_job_us, err),
                                  field_duration_us(doc_get(doc, "perPod"), usual.per_pod_us, err)};
}

static struct pod_matcher read_choice(struct read_context *in, const struct doc *doc)
{
    field_strict_map(doc, NAMES("namespaces", "schedulerNames", "labels", "minPriority", "maxPriority", "kind"),
                     in->err);
    struct pod_matcher choice = {
        read_symbols(in, doc_get(doc, "namespaces")),
        read_symbols(in, doc_get(doc, "schedulerNames")),
        selector_read_map(in, doc_get(doc, "labels")),
        (int32_t)field_integer(doc_get(doc, "minPriority"), INT32_MIN, INT32_MIN, INT32_MAX, in->err),
        .kind = (enum pod_kind)field_choice(doc_get(doc, "kind"), POD_OF_ANY_KIND, NAMES("batch", "service"), in->err),
    };
    choice.max_priority =
        (int32_t)field_integer(doc_get(doc, "maxPriority"), INT32_MAX, choice.min_priority, INT32_MAX, in->err);
    return choice;
}

static void add_schedulers(struct read_context *in, const struct doc *doc, const struct doc *count,
                           struct decision_time time, scheduler_specs *specs)
{
    field_strict_map(doc, NAMES("name", "count", "takes", "decisionTime", "weight", "hoard", "guaranteed", "max"),
                     in->err);
    const char *name = doc ? field_text(field_required(doc, "name", in->err), "", in->err) : "scheduler";
    struct scheduler_spec spec = {
        .group_size = (size_t)field_integer(count, 1, 1, SCHEDULER_LIMIT, in->err),
        .takes = read_choice(in, doc_get(doc, "takes")),
        .time = read_time(doc_get(doc, "decisionTime"), time, in->err),
        .weight = field_number(doc_get(doc, "weight"), 1, 1e-6, 1e6, in->err),
        .hoards = field_bool(doc_get(doc, "hoard"), false, in->err),
        .guaranteed_share = field_number(doc_get(doc, "guaranteed"), NAN, 0, 1, in->err),
    };
    spec.max_share =
        field_number(doc_get(doc, "max"), 1, isnan(spec.guaranteed_share) ? 0 : spec.guaranteed_share, 1, in->err);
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

/* Those without a guarantee share what the others leave. */
static void complete_guarantees(scheduler_specs *specs, const struct doc *setting, struct error *err)
{
    double left = 1, unsaid = 0;
    FOR_EACH (spec, *specs) {
        left -= isnan(spec->guaranteed_share) ? 0 : spec->guaranteed_share;
        unsaid += isnan(spec->guaranteed_share) != 0;
    }
    if (setting && left < -1e-9)
        error_at(err, setting->where,
                 "they are shares of the cluster, and a scheduler with a count has one for each copy",
                 "the guarantees add up to %g, which is more than 1", 1 - left);
    FOR_EACH (spec, *specs)
        if (isnan(spec->guaranteed_share))
            spec->guaranteed_share = MAX(left, 0) / unsaid;
}

static void read_schedulers(struct read_context *in, const struct doc *settings, struct architecture *architecture)
{
    const struct doc *setting = doc_get(settings, "schedulers");
    struct decision_time time = read_time(doc_get(settings, "decisionTime"), (struct decision_time){0}, in->err);
    scheduler_specs specs = {0};
    bool is_count = !setting || setting->kind == DOC_SCALAR;
    if (is_count)
        add_schedulers(in, NULL, setting, time, &specs);
    DOC_EACH (item, is_count ? NULL : field_list(setting, in->err))
        add_schedulers(in, item, doc_get(item, "count"), time, &specs);
    if (setting && !specs.count)
        error_at(in->err, setting->where, "give a count, or a list such as [{name: batch}]", "there are no schedulers");
    complete_guarantees(&specs, setting, in->err);
    if (architecture->kind == ARCHITECTURE_MONOLITHIC && is_count && !time.per_job_us && !time.per_pod_us)
        specs.count = 0;
    arena_keep(&in->catalog->arena, &architecture->schedulers, &specs);
}

static int64_t read_interval_us(const struct doc *setting, int64_t usual_us, struct error *err)
{
    int64_t interval_us = field_duration_us(setting, usual_us, err);
    if (setting && interval_us < MILLISECOND_US)
        error_at(err, setting->where, "give a time such as 1s", "%s is under a millisecond", setting->key);
    return interval_us;
}

static struct shared_state_rules read_shared_state(const struct doc *doc, struct error *err)
{
    field_strict_map(doc, NAMES("conflicts", "commit", "retryAfter"), err);
    return (struct shared_state_rules){
        field_choice(doc_get(doc, "conflicts"), 0, NAMES("resources", "versions"), err),
        field_choice(doc_get(doc, "commit"), 0, NAMES("incremental", "all-or-nothing"), err),
        field_duration_us(doc_get(doc, "retryAfter"), SECOND_US, err)};
}

static struct mesos_rules read_mesos(const struct doc *doc, struct error *err)
{
    field_strict_map(doc, NAMES("interval", "offers", "refuseFor", "offerTimeout"), err);
    bool offers_all = field_choice(doc_get(doc, "offers"), 0, NAMES("by-agent", "all"), err);
    return (struct mesos_rules){field_duration_us(doc_get(doc, "refuseFor"), offers_all ? 0 : 5 * SECOND_US, err),
                                read_interval_us(doc_get(doc, "offerTimeout"), TIME_NEVER, err), offers_all};
}

static struct yarn_rules read_yarn(const struct doc *doc, struct error *err)
{
    field_strict_map(doc, NAMES("interval", "maxGrants", "maxOffRackGrants", "nodeDelay", "rackDelay", "shares"), err);
    return (struct yarn_rules){(size_t)field_integer(doc_get(doc, "maxGrants"), 100, 1, INT32_MAX, err),
                               (size_t)field_integer(doc_get(doc, "maxOffRackGrants"), 1, 1, INT32_MAX, err),
                               field_integer(doc_get(doc, "nodeDelay"), 40, 0, INT32_MAX, err),
                               field_integer(doc_get(doc, "rackDelay"), -1, -1, INT32_MAX, err),
                               field_choice(doc_get(doc, "shares"), 0, NAMES("memory", "dominant"), err)};
}

static struct flow_rules read_flow(const struct doc *doc, enum architecture_kind kind, struct error *err)
{
    field_strict_map(doc, NAMES("interval", "weighBy", "migrate"), err);
    bool weighs_usage = field_choice(doc_get(doc, "weighBy"), 0, NAMES("requests", "usage"), err);
    bool migrates = field_bool(doc_get(doc, "migrate"), false, err);
    return (struct flow_rules){weighs_usage && kind == ARCHITECTURE_POSEIDON, migrates && kind == ARCHITECTURE_QUINCY};
}

static struct slowdowns read_slowdowns(const struct doc *doc, struct error *err)
{
    field_strict_map(doc, NAMES("rackSlowdown", "remoteSlowdown"), err);
    return (struct slowdowns){field_number(doc_get(doc, "rackSlowdown"), 1.25, 1, 1000, err),
                              field_number(doc_get(doc, "remoteSlowdown"), 1.5, 1, 1000, err)};
}

static void check(struct read_context *in, const struct doc *settings, const struct scenario *scenario)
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
    enum architecture_kind kind = kinds[field_choice(doc_get(settings, "architecture"), 0, names, in->err)];
    int64_t mesos_us = read_interval_us(doc_at(settings, "mesos.interval"), SECOND_US, in->err),
            yarn_us = read_interval_us(doc_at(settings, "yarn.interval"), SECOND_US, in->err),
            flow_us = read_interval_us(doc_at(settings, "flow.interval"),
                                       kind == ARCHITECTURE_QUINCY ? SECOND_US : 10 * SECOND_US, in->err);
    scenario->architecture = (struct architecture){
        .kind = kind,
        .shared_state = read_shared_state(doc_get(settings, "sharedState"), in->err),
        .mesos = read_mesos(doc_get(settings, "mesos"), in->err),
        .yarn = read_yarn(doc_get(settings, "yarn"), in->err),
        .flow = read_flow(doc_get(settings, "flow"), kind, in->err),
    };
    if (!architecture_preempts(&scenario->architecture))
        scenario->architecture.interval_us = kind == ARCHITECTURE_MESOS  ? mesos_us
                                             : kind == ARCHITECTURE_YARN ? yarn_us
                                                                         : flow_us;
    read_schedulers(in, settings, &scenario->architecture);
    scenario->slowdowns = read_slowdowns(doc_get(settings, "locality"), in->err);
    check(in, settings, scenario);
}
