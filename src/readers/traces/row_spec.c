/* The part of the trace builder that makes a pod spec from a row's namespace, template, zone and so on. */
#include "base/hash.h"
#include "model/pod_doc.h"
#include "readers/dumps/manifests.h"
#include "readers/traces/trace_builder.h"
#include "text/doc_reader.h"

/* `name` is NAME or KIND/NAME. */
static bool is_named(const struct pod_template *template, const char *name)
{
    const char *slash = strchr(name, '/');
    if (slash && (strlen(template->kind) != (size_t)(slash - name) ||
                  g_ascii_strncasecmp(template->kind, name, strlen(template->kind)) != 0))
        return false;
    return strcmp(template->name, slash ? slash + 1 : name) == 0;
}

/* Looks in the row's namespace first, and then in all namespaces. It is an error to find none, or several. */
static const struct pod_template *find_template(struct trace_builder *builder,
                                                const struct pod_description *description, struct where where)
{
    const char *namespace = *description->namespace ? description->namespace : "default";
    const struct pod_template *found = NULL, *other_match = NULL;
    for (int anywhere = 0; anywhere < 2 && !found; anywhere++)
        FOR_EACH (template, builder->objects->templates)
            if (is_named(template, description->template) && (anywhere || strcmp(template->namespace, namespace) == 0))
                *(found ? &other_match : &found) = template;
    if (other_match)
        error_at(builder->in->err, where, "fill in the namespace column, or write KIND/NAME",
                 "the template '%s' could be %s/%s in %s or %s/%s in %s", description->template, found->kind,
                 found->name, found->namespace, other_match->kind, other_match->name, other_match->namespace);
    if (found)
        return found;
    g_autofree const char **names = g_new0(const char *, builder->objects->templates.count + 1);
    for (size_t i = 0; i < builder->objects->templates.count; i++)
        names[i] = builder->objects->templates.items[i].name;
    error_unknown(builder->in->err, where, "template", description->template, names);
    return NULL;
}

static void require_one_of(struct arena *arena, struct doc *pod, const char *label, const char *list)
{
    if (!*list)
        return;
    g_auto(GStrv) values = g_strsplit_set(list, "|,;", -1);
    for (char **value = values; *value; value++)
        g_strstrip(*value);
    pod_doc_require_label(arena, pod, label, (const char *const *)values);
}

/* Limits how many of the app's pods a node may hold. A limit of one is pod anti-affinity. A higher limit is a topology
 * spread constraint whose minDomains exceeds any cluster's nodes. PodTopologySpread then takes the global minimum to be
 * zero, so maxSkew becomes a limit for each node. */
static void limit_per_node(struct arena *arena, struct doc *pod, const struct pod_description *description)
{
    bool is_apart = description->max_per_node == 1;
    const char *text = FORMAT("[{topologyKey: kubernetes.io/hostname, labelSelector: {}%s}]",
                              is_apart ? ""
                                       : FORMAT(", whenUnsatisfiable: DoNotSchedule, maxSkew: %d, minDomains: %d",
                                                description->max_per_node, 2 * NODE_LIMIT));
    struct doc *rules = doc_read_text(text, pod->where, arena, &(struct error){0}),
               *spec = doc_ensure(arena, pod, "spec", DOC_MAP);
    pod_doc_set(arena, (struct doc *)doc_get(rules->first, "labelSelector"), "matchLabels", "app", description->app);
    if (is_apart)
        doc_put(doc_ensure(arena, doc_ensure(arena, spec, "affinity", DOC_MAP), "podAntiAffinity", DOC_MAP),
                "requiredDuringSchedulingIgnoredDuringExecution", rules);
    else
        doc_put(spec, "topologySpreadConstraints", rules);
}

static void add_request(struct arena *arena, struct doc *pod, const char *resource, int64_t amount)
{
    if (amount)
        pod_doc_set(arena, doc_ensure(arena, doc_at(pod, "spec.containers")->first, "resources", DOC_MAP), "limits",
                    resource, FORMAT("%" G_GINT64_FORMAT, amount));
}

static const struct pod_spec *make_spec(struct trace_builder *builder, const struct pod_description *description,
                                        struct where where)
{
    const struct pod_template *template = *description->template ? find_template(builder, description, where) : NULL;
    if (failed(builder->in->err))
        return NULL;
    struct arena scratch = {0};
    struct doc *pod = template ? template_pod_doc(&scratch, template, NULL) : pod_doc_blank(&scratch, where);
    if (*description->namespace)
        pod_doc_set(&scratch, pod, "metadata", "namespace", description->namespace);
    if (description->queue && *description->queue)
        pod_doc_annotate(&scratch, pod, ANNOTATION_QUEUE, description->queue);
    if (description->app)
        pod_doc_set(&scratch, doc_ensure(&scratch, pod, "metadata", DOC_MAP), "labels", "app", description->app);
    if (description->app && description->max_per_node)
        limit_per_node(&scratch, pod, description);
    add_request(&scratch, pod, RESOURCE_NAME_RDMA, description->rdma_percent);
    add_request(&scratch, pod, "ephemeral-storage", description->disk_bytes);
    /* The row's zone and GPU models override the template's nodeSelector. */
    struct doc *selector = (struct doc *)doc_at(pod, "spec.nodeSelector");
    if (selector && *description->zone)
        doc_remove(selector, LABEL_ZONE);
    if (selector && *description->gpu_models)
        doc_remove(selector, LABEL_GPU_MODEL);
    require_one_of(&scratch, pod, LABEL_ZONE, description->zone);
    require_one_of(&scratch, pod, LABEL_GPU_MODEL, description->gpu_models);
    const struct pod_spec *spec = pod_spec_intern(builder->in, builder->objects, pod);
    arena_free(&scratch);
    return spec;
}

const struct pod_spec *trace_builder_pod_spec(struct trace_builder *builder, const struct pod_description *description,
                                              struct where where)
{
    const char *const parts[] = {description->namespace,
                                 description->template,
                                 description->zone,
                                 description->gpu_models,
                                 description->queue ? description->queue : "",
                                 description->app ? description->app : ""};
    uint64_t key = description->app
                       ? hash_mix(hash_mix((uint64_t)description->max_per_node, (uint64_t)description->rdma_percent),
                                  (uint64_t)description->disk_bytes)
                       : 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = *parts[i] ? hash_text(key + i, parts[i]) : key;
    const struct pod_spec *spec = map_get(&builder->specs, key);
    if (!spec)
        map_put(&builder->specs, key, spec = make_spec(builder, description, where));
    return spec;
}
