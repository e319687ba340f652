/* Reads ResourceClaims and their templates, in any version of resource.k8s.io since v1alpha3. */
#include "model/devices/resource_claim.h"

#include "model/devices/resource_slice.h"

static void refuse_long_list(const struct doc *list, size_t limit, struct error *err)
{
    if (list && doc_count(list) > limit)
        error_at(err, list->where, "the API server would refuse this claim", "%s has more than %zu entries", list->key,
                 limit);
}

static struct device_constraint read_constraint(struct read_context *in, const struct doc *item)
{
    bool is_distinct = doc_get(item, "distinctAttribute");
    const char *text =
        field_text(field_required(item, is_distinct ? "distinctAttribute" : "matchAttribute", in->err), "", in->err);
    const char *slash = strchr(text, '/');
    if (!slash)
        error_at(in->err, item->where, "write it like gpu.example.com/numa", "the attribute '%s' has no domain", text);
    return (struct device_constraint){catalog_intern(in->catalog, FORMAT("%.*s", (int)strcspn(text, "/"), text)),
                                      catalog_intern(in->catalog, slash ? slash + 1 : ""), is_distinct};
}

/* A constraint that names a request covers all its alternatives, and one that names none covers all requests. */
static uint32_t covering_constraints(const struct doc *constraints, const char *request, const char *demand)
{
    uint32_t covering = 0, next = 1;
    DOC_EACH (constraint, constraints) {
        bool covers = !doc_first(doc_get(constraint, "requests"));
        DOC_EACH (name, doc_get(constraint, "requests"))
            covers |= doc_text_is(name, "", request) || doc_text_is(name, "", demand);
        covering |= covers ? next : 0;
        next *= 2;
    }
    return covering;
}

/* What the parts of one claim share while it is read. */
struct claim_reading {
    struct read_context *in;
    struct resource_claim *claim;
    const struct doc *constraints;
};

static struct device_demand read_demand(const struct claim_reading *reading, const struct doc *body,
                                        const char *request, const char *name)
{
    struct read_context *in = reading->in;
    refuse_misspelt_keys(body, NAMES("selectors", "count", "allocationMode"), NAMES("name"), in->err);
    bool takes_all = field_choice(doc_get(body, "allocationMode"), 0, NAMES("ExactCount", "All"), in->err);
    if (doc_first(doc_at(body, "capacity.requests")))
        reading->claim->unsimulated = (struct unsimulated){
            "requests for a part of a device's capacity are not simulated", doc_get(body, "capacity")->where};
    return (struct device_demand){
        .name = catalog_intern(in->catalog, name),
        .device_class = read_symbol(in, field_required(body, "deviceClassName", in->err)),
        .selectors = device_selectors_read(in, doc_get(body, "selectors")),
        .count = takes_all ? 0 : field_integer(doc_get(body, "count"), 1, 1, INT32_MAX, in->err),
        .has_admin_access = field_bool(doc_get(body, "adminAccess"), false, in->err),
        .tolerations = tolerations_read(in, doc_get(body, "tolerations")),
        .constraints = covering_constraints(reading->constraints, request, name),
    };
}

/* Before v1beta2, the fields of `exactly` were the request's own. */
static struct device_request read_request(const struct claim_reading *reading, const struct doc *item)
{
    struct read_context *in = reading->in;
    const char *name = field_text(field_required(item, "name", in->err), "", in->err);
    const struct doc *alternatives = doc_get(item, "firstAvailable"),
                     *exactly = field_map(doc_get(item, "exactly"), in->err);
    refuse_long_list(alternatives, ALTERNATIVES_PER_REQUEST, in->err);
    struct device_request request = {doc_first(alternatives)};
    if (request.has_alternatives) {
        READ_LIST(in, struct device_demand, request.demands, alternative, alternatives,
                  read_demand(reading, alternative, name, FORMAT("%s/%s", name, doc_text_at(alternative, "name"))));
        return request;
    }
    struct device_demand demand = read_demand(reading, exactly ? exactly : item, name, name);
    request.demands.items = arena_copy(&in->catalog->arena, &demand, sizeof demand);
    request.demands.count = 1;
    return request;
}

static int64_t preference_of(const struct resource_claim *claim, const struct doc *results)
{
    int64_t preference = 0;
    FOR_EACH (request, claim->requests) {
        FOR_EACH (demand, request->demands) {
            bool is_met = false;
            DOC_EACH (result, results)
                is_met |= doc_text_is(result, "request", demand->name);
            preference += is_met ? alternative_preference(request, demand) : 0;
        }
    }
    return preference;
}

static struct claim_status read_status(struct read_context *in, const struct resource_claim *claim,
                                       const struct doc *doc)
{
    const struct doc *results = field_list(doc_at(doc, "allocation.devices.results"), in->err);
    refuse_long_list(results, DEVICES_PER_CLAIM, in->err);
    struct claim_status status = {.is_allocated = doc_get(doc, "allocation"),
                                  .nodes = node_terms_read(in, doc_at(doc, "allocation.nodeSelector")),
                                  .preference = preference_of(claim, results)};
    VEC(uint64_t) ids = {0};
    DOC_EACH (result, results)
        if (!field_bool(doc_get(result, "adminAccess"), false, in->err))
            vec_push(&ids, device_id(doc_text_at(result, "driver"), doc_text_at(result, "pool"),
                                     doc_text_at(result, "device")));
    arena_keep(&in->catalog->arena, &status.devices, &ids);
    symbol_array pods = {0};
    if (claim->pod)
        vec_push(&pods, claim->pod);
    DOC_EACH (consumer, field_list(doc_get(doc, "reservedFor"), in->err)) {
        if (doc_text_is(consumer, "resource", "pods"))
            symbols_add(&pods, read_symbol(in, doc_get(consumer, "name")));
        else
            status.other_consumers++;
    }
    arena_keep(&in->catalog->arena, &status.pods, &pods);
    return status;
}

static void read_owner(struct read_context *in, const struct doc *object, struct resource_claim *claim)
{
    const struct doc *owner = controller_of(in, object), *entry = annotation_of(object, ANNOTATION_POD_CLAIM_NAME);
    if (!doc_text_is(owner, "kind", "Pod") || (!entry && !annotation_of(object, ANNOTATION_EXTENDED_CLAIM)))
        return;
    claim->pod = read_symbol(in, doc_get(owner, "name"));
    claim->entry = entry ? read_symbol(in, entry) : catalog_intern(in->catalog, EXTENDED_CLAIM);
}

const struct resource_claim *resource_claim_read(struct read_context *in, const struct doc *object, bool is_template)
{
    const struct doc *spec = field_map(field_required(object, is_template ? "spec.spec" : "spec", in->err), in->err);
    const struct doc *devices = field_map(doc_get(spec, "devices"), in->err);
    refuse_misspelt_keys(spec, NAMES("devices"), NAMES("spec"), in->err);
    refuse_misspelt_keys(devices, NAMES("requests", "constraints"), NAMES("config"), in->err);
    struct resource_claim *claim = arena_new(&in->catalog->arena, struct resource_claim, 1);
    *claim = (struct resource_claim){
        read_namespace(in, object), read_symbol(in, field_required(object, "metadata.name", in->err)), is_template,
        doc_at(object, "metadata.deletionTimestamp"), .content = doc_hash(0, doc_get(object, "spec"))};
    if (spec && (doc_get(spec, "resourceClassName") || doc_get(spec, "controller")))
        claim->unsimulated =
            (struct unsimulated){"claims that a driver's own controller allocates are not simulated", spec->where};
    struct claim_reading reading = {in, claim, doc_get(devices, "constraints")};
    refuse_long_list(reading.constraints, DEVICES_PER_CLAIM, in->err);
    refuse_long_list(doc_get(devices, "requests"), DEVICES_PER_CLAIM, in->err);
    READ_LIST(in, struct device_constraint, claim->constraints, item, reading.constraints, read_constraint(in, item));
    READ_LIST(in, struct device_request, claim->requests, item, doc_get(devices, "requests"),
              read_request(&reading, item));
    if (!is_template) {
        read_owner(in, object, claim);
        claim->status = read_status(in, claim, doc_get(object, "status"));
    }
    return claim;
}
