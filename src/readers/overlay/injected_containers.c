/* Finds injected containers, and adds them to a new template. */
#include "readers/overlay/injected_containers.h"

#include "model/pod_doc.h"
#include "model/quantity.h"

static bool has_container(const struct doc *template, const char *name)
{
    for (const char *const *path = NAMES("spec.containers", "spec.initContainers"); *path; path++)
        DOC_EACH (container, doc_at(template, *path))
            if (doc_text_is(container, "name", name))
                return true;
    return false;
}

container_array injected_containers(const struct pod_spec *pods, const struct doc *template)
{
    container_array injected = {0};
    FOR_EACH (container, pods->containers)
        if (*container->name && !has_container(template, container->name))
            vec_push(&injected, *container);
    if (injected.count == pods->containers.count)
        injected.count = 0;
    return injected;
}

void containers_keep_shared(container_array *containers, const container_array *others)
{
    size_t kept = 0;
    FOR_EACH (container, *containers) {
        bool is_shared = false;
        FOR_EACH (other, *others)
            is_shared |= other->name == container->name;
        if (is_shared)
            containers->items[kept++] = *container;
    }
    containers->count = kept;
}

static void set_amount(struct arena *arena, struct doc *container, const char *side, int resource, int64_t amount)
{
    if (amount)
        pod_doc_set(arena, doc_ensure(arena, container, "resources", DOC_MAP), side,
                    resource == RESOURCE_CPU ? "cpu" : "memory", quantity_format(amount, resource).text);
}

struct doc *template_with_containers(struct arena *arena, const struct doc *template, const container_array *containers)
{
    struct doc *copy = doc_copy(arena, template), *spec = doc_ensure(arena, copy, "spec", DOC_MAP);
    FOR_EACH (container, *containers) {
        if (has_container(template, container->name))
            continue;
        struct doc *list = doc_ensure(arena, spec, container->is_sidecar ? "initContainers" : "containers", DOC_LIST);
        struct doc *added = doc_append(list, NULL, doc_new(arena, DOC_MAP, template->where));
        doc_append(added, "name", doc_new_string(arena, container->name, template->where));
        if (container->is_sidecar)
            doc_append(added, "restartPolicy", doc_new_string(arena, "Always", template->where));
        set_amount(arena, added, "requests", RESOURCE_CPU, container->millicpu);
        set_amount(arena, added, "requests", RESOURCE_MEMORY, container->memory_bytes);
        set_amount(arena, added, "limits", RESOURCE_CPU, container->millicpu_limit);
        set_amount(arena, added, "limits", RESOURCE_MEMORY, container->memory_limit_bytes);
    }
    return copy;
}
