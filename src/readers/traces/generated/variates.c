/* Reads the distributions of workload.generate, from which a job's size, duration and other traits are drawn. */
#include "model/quantity.h"
#include "readers/traces/generated/streams.h"

static const struct {
    int resource;
    double step, max;
} traits[] = {
    [TRAIT_CPU] = {RESOURCE_CPU, 1, QUANTITY_LIMIT},
    [TRAIT_MEMORY] = {RESOURCE_MEMORY, 1 << 20, QUANTITY_LIMIT},
    [TRAIT_GPU] = {RESOURCE_GPU, MILLI, 1 << 20},
    [TRAIT_DURATION] = {RESOURCE_UNTRACKED, MILLISECOND_US, TIME_LIMIT_US},
    [TRAIT_COUNT] = {RESOURCE_UNTRACKED, 1, ROW_POD_LIMIT},
    [TRAIT_PRIORITY] = {RESOURCE_UNTRACKED, 1, INT32_MAX},
};

const struct key job_size_keys[] = {
    [TRAIT_CPU] = {"cpu", KEY_QUANTITY, NULL, "each pod's cores"},
    [TRAIT_MEMORY] = {"memory", KEY_QUANTITY, NULL, "each pod's memory"},
    [TRAIT_GPU] = {"gpu", KEY_QUANTITY, NULL, "each pod's GPUs"},
    [TRAIT_DURATION] = {"duration", KEY_DURATION, NULL, "each pod's run time"},
    [TRAIT_COUNT] = {"count", KEY_INTEGER, NULL, "the number of pods in a job", .min = 1, .max = ROW_POD_LIMIT},
    [TRAIT_PRIORITY] = {"priority", KEY_INTEGER, NULL, "each pod's priority", .min = INT32_MIN, .max = INT32_MAX},
    {"weight", KEY_NUMBER, "1", "how often this kind of job is drawn, relative to the others",
     .max = DRAW_WEIGHT_LIMIT},
    {0},
};

/* The choices are in the order of enum variate_kind. */
static const struct key distribution_keys[] = {
    {"distribution", KEY_CHOICE, NULL, "what to draw from",
     .choices = NAMES("exponential", "lognormal", "normal", "uniform", "gamma", "weibull", "pareto")},
    {"mean", KEY_QUANTITY, NULL, "the mean of the value itself",
     .only_with = NAMES("exponential", "lognormal", "normal", "gamma")},
    {"sd", KEY_QUANTITY, NULL, "the standard deviation of the value itself", .only_with = NAMES("lognormal", "normal")},
    {"shape", KEY_NUMBER, NULL, "the distribution's shape", .min = 0.01, .max = 1000,
     .only_with = NAMES("gamma", "weibull", "pareto")},
    {"scale", KEY_QUANTITY, NULL, "the distribution's scale", .only_with = NAMES("weibull", "pareto")},
    {"min", KEY_QUANTITY, NULL, "a draw below this is repeated"},
    {"max", KEY_QUANTITY, NULL, "a draw above this is repeated"},
    {"step", KEY_QUANTITY, NULL, "a draw is rounded to a multiple of this"},
    {0},
};

static const struct key weighted_list_keys[] = {
    {"values", KEY_QUANTITY, NULL, "constants to choose from, instead of a distribution",
     .items = EACH_IS(KEY_QUANTITY)},
    {"weights", KEY_LIST, NULL, "a weight for each of the `values`", .otherwise = "equal weights",
     .items = EACH_IS(KEY_NUMBER, .max = DRAW_WEIGHT_LIMIT)},
    {0},
};

const struct key variate_keys[] = {INCLUDE_KEYS(distribution_keys), INCLUDE_KEYS(weighted_list_keys), {0}};

double trait_read(const struct doc *value, enum trait trait, struct error *err)
{
    const struct key *key = &job_size_keys[trait];
    /* A null in a list of values stands for one pod, or else for zero. */
    return (double)(key->type == KEY_DURATION  ? field_duration_us(value, 0, err)
                    : key->type == KEY_INTEGER ? key_read_integer(key, value, trait == TRAIT_COUNT, err)
                                               : quantity_field(value, traits[trait].resource, 0, err));
}

/* Reads a parameter such as a mean, which need not be a value that the trait can take. A mean count may be 2.5. */
static double read_parameter(const struct doc *setting, const char *key, enum trait trait, struct error *err)
{
    const struct doc *value = field_required(setting, key, err);
    double number = trait == TRAIT_GPU ? field_number(value, 1, 0, 1024, err) * MILLI
                    : trait == TRAIT_COUNT || trait == TRAIT_PRIORITY
                        ? field_number(value, 1, 0, traits[trait].max, err)
                        : trait_read(value, trait, err);
    if (value && number <= 0)
        error_at(err, value->where, "for a constant, write the value alone", "%s must be above zero", key);
    return number;
}

/* Converts the parameters that the user writes, such as mean and sd, to the distribution's own `a` and `b`. */
static void read_parameters(const struct doc *setting, enum trait trait, struct variate *variate, struct error *err)
{
    enum variate_kind kind = variate->kind;
    bool has_shape = kind == VARIATE_GAMMA || kind == VARIATE_WEIBULL || kind == VARIATE_PARETO,
         has_spread = kind == VARIATE_LOGNORMAL || kind == VARIATE_NORMAL;
    const char *first = kind == VARIATE_UNIFORM                             ? NULL
                        : kind == VARIATE_WEIBULL || kind == VARIATE_PARETO ? "scale"
                                                                            : "mean";
    keys_open_chosen(distribution_keys, setting, err);
    double size = first ? read_parameter(setting, first, trait, err)
                        : trait_read(field_required(setting, "min", err), trait, err);
    double other =
        has_shape ? key_read_number(key_find(distribution_keys, "shape"), field_required(setting, "shape", err), 1, err)
        : has_spread ? read_parameter(setting, "sd", trait, err)
        : first      ? 0
                     : read_parameter(setting, "max", trait, err);
    double spread = log1p(other * other / (size * size));
    variate->a = kind == VARIATE_LOGNORMAL                         ? log(size) - spread / 2
                 : kind == VARIATE_GAMMA || kind == VARIATE_PARETO ? other
                                                                   : size;
    variate->b = kind == VARIATE_LOGNORMAL ? sqrt(spread)
                 : kind == VARIATE_GAMMA   ? size / other
                 : kind == VARIATE_PARETO  ? size
                                           : other;
}

static struct variate read_distribution(const struct doc *setting, enum trait trait, struct error *err)
{
    struct variate variate = {
        (enum variate_kind)key_read_choice(key_find(distribution_keys, "distribution"),
                                           field_required(setting, "distribution", err), 0, err),
        .min = doc_get(setting, "min") ? trait_read(doc_get(setting, "min"), trait, err) : 0,
        .max = doc_get(setting, "max") ? trait_read(doc_get(setting, "max"), trait, err) : traits[trait].max,
        .step =
            doc_get(setting, "step") ? fmax(trait_read(doc_get(setting, "step"), trait, err), 1) : traits[trait].step};
    read_parameters(setting, trait, &variate, err);
    if (trait == TRAIT_GPU && fmod(variate.step, MILLI) != 0 && variate.max > MILLI)
        error_at(err, setting->where, "add max: 1, or use a whole step", "a pod takes whole cards, or part of one");
    if (!failed(err) && !(variate.min < variate.max && variate_share_within(&variate) >= 0.01))
        error_at(err, setting->where, "check their units", "under 1%% of this distribution lies between min and max");
    /* Widen the range by half a step at each end. Otherwise rounding would give the two end values half the chance of
     * those between. */
    if (variate.kind == VARIATE_UNIFORM) {
        variate.min = variate.a = fmax(ceil(variate.a / variate.step), 1) * variate.step - variate.step / 2;
        variate.max = variate.b =
            fmax(floor(variate.b / variate.step) * variate.step + variate.step / 2, variate.a + variate.step);
    }
    return variate;
}

struct variate variate_of_weights(struct read_context *in, const struct doc *const *weights, size_t count,
                                  struct where where)
{
    struct weighted_value *choices = arena_new(&in->catalog->arena, struct weighted_value, count);
    const struct key *weight_key = key_find(job_size_keys, "weight");
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        choices[i] = (struct weighted_value){
            (double)i, sum += key_read_number(weight_key, weights ? weights[i] : NULL, 0, in->err)};
    if (sum == 0)
        error_at(in->err, where, "give at least one choice, with a weight above zero",
                 "there is nothing to choose from");
    return (struct variate){VARIATE_CHOICE, .choices = {choices, count}};
}

static struct variate read_choices(struct read_context *in, const struct doc *values, const struct doc *weights,
                                   enum trait trait)
{
    size_t count = values->kind == DOC_LIST ? doc_count(values) : 1;
    if (weights && doc_count(weights) != count)
        error_at(in->err, weights->where, "give one weight for each value", "there are %zu values, but %zu weights",
                 count, doc_count(weights));
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    DOC_EACH (weight, failed(in->err) ? NULL : weights)
        g_ptr_array_add(listed, (void *)weight);
    struct variate variate = variate_of_weights(in, (const struct doc *const *)listed->pdata, count, values->where);
    const struct doc *value = values->kind == DOC_LIST ? values->first : values;
    for (size_t i = 0; i < count; i++, value = value->next) {
        double amount = ((struct weighted_value *)variate.choices.items)[i].value = trait_read(value, trait, in->err);
        if (trait == TRAIT_MEMORY)
            warn_if_tiny_memory(in, (int64_t)amount, value->where);
    }
    return variate;
}

struct variate variate_read(struct read_context *in, const struct doc *setting, enum trait trait)
{
    if (!setting)
        return (struct variate){VARIATE_CHOICE};
    if (setting->kind != DOC_MAP)
        return read_choices(in, setting, NULL, trait);
    if (!doc_get(setting, "values"))
        return read_distribution(setting, trait, in->err);
    keys_open(weighted_list_keys, setting, in->err);
    return read_choices(in, doc_get(setting, "values"), field_list(doc_get(setting, "weights"), in->err), trait);
}
