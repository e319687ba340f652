/* The devices, classes and claims of a random scenario. */
#include "support/maker.h"

enum { CLAIM_TEMPLATES = 4, SHARED_CLAIMS = 2 };

#define SELECT(test) ", selectors: [{cel: {expression: \"device.attributes['gpu.example.com']." test "\"}}]"

static void add_device(struct maker *maker, int number, bool has_counters)
{
    ADD("{name: d%d, attributes: {model: {string: %s}, ", number, PICK("big", "big", "small"));
    if (!one_in(maker, 30))
        ADD("numa: {int: %d}", below(maker, 2));
    ADD("}%s", one_in(maker, 12) ? ", taints: [{key: hot, effect: NoSchedule}]" : "");
    if (has_counters)
        ADD(", consumesCounters: [{counterSet: card, counters: {cores: {value: %d}}}]", 1 + below(maker, 3));
    ADD("}, ");
}

static void add_slice(struct maker *maker, const char *pool, const char *place)
{
    bool has_counters = one_in(maker, 5);
    ADD("---\n{kind: ResourceSlice, metadata: {name: %s}, spec: {driver: gpu.example.com, pool: {name: %s}, %s, ", pool,
        pool, place);
    ADD("%sdevices: [", has_counters ? "sharedCounters: [{name: card, counters: {cores: {value: 4}}}], " : "");
    for (int i = 0, count = 1 + below(maker, 4); i < count; i++)
        add_device(maker, i, has_counters);
    ADD("]}}\n");
}

/* One of the selectors fails on a device that has no `numa`. */
static void add_demand(struct maker *maker)
{
    ADD("deviceClassName: gpu%s", PICK("", "", "", "", ", count: 2", ", count: 2", ", allocationMode: All"));
    ADD("%s", PICK("", "", "", SELECT("model == 'big'"), SELECT("model == 'small'"), SELECT("numa == 0")));
    ADD("%s", one_in(maker, 4) ? ", tolerations: [{operator: Exists}]" : "");
}

static void add_claim_spec(struct maker *maker)
{
    ADD("spec: {devices: {requests: [");
    for (int i = 0, count = 1 + one_in(maker, 4); i < count; i++) {
        bool has_alternatives = one_in(maker, 3);
        ADD("{name: r%d, %s", i, has_alternatives ? "firstAvailable: [{name: a, " : "exactly: {");
        add_demand(maker);
        if (has_alternatives) {
            ADD("}, {name: b, ");
            add_demand(maker);
        }
        ADD("}%s}, ", has_alternatives ? "]" : "");
    }
    ADD("]%s}}", one_in(maker, 5) ? ", constraints: [{matchAttribute: gpu.example.com/numa}]" : "");
}

void add_device_objects(struct maker *maker)
{
    ADD("---\n{kind: DeviceClass, metadata: {name: gpu}, spec: {%s}}\n",
        PICK("", "", "extendedResourceName: nvidia.com/gpu", "extendedResourceName: example.com/widget"));
    for (int i = 0; i < maker->nodes; i++)
        if (!i || !one_in(maker, 4))
            add_slice(maker, FORMAT("n%d", i), FORMAT("nodeName: n%d", i));
    if (one_in(maker, 5))
        add_slice(maker, "fabric",
                  PICK("allNodes: true",
                       "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}"));
    for (int i = 0; i < CLAIM_TEMPLATES; i++) {
        ADD("---\n{kind: ResourceClaimTemplate, metadata: {name: own%d}, spec: {", i);
        add_claim_spec(maker);
        ADD("}}\n");
    }
    for (int i = 0; i < SHARED_CLAIMS; i++) {
        ADD("---\n{kind: ResourceClaim, metadata: {name: shared%d}, ", i);
        add_claim_spec(maker);
        if (!i && one_in(maker, 3))
            ADD(", status: {allocation: {devices: {results: [{driver: gpu.example.com, pool: n0, device: d0}]}}}");
        ADD("}\n");
    }
}

void add_resource_claims(struct maker *maker)
{
    if (one_in(maker, 4))
        return;
    ADD(", resourceClaims: [");
    for (int i = 0, count = 1 + one_in(maker, 6); i < count; i++) {
        if (one_in(maker, 5))
            ADD("{name: c%d, resourceClaimName: shared%d}, ", i, below(maker, SHARED_CLAIMS));
        else
            ADD("{name: c%d, resourceClaimTemplateName: own%d}, ", i, below(maker, CLAIM_TEMPLATES));
    }
    ADD("]");
}
