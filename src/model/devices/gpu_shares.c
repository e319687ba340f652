/* A device is a GPU if its driver's name has the word "gpu". NVIDIA's driver also lists the parts of a card, which
 * have its `parentUUID` or draw on its counters. */
#include "model/devices/gpu_shares.h"

#include "model/quantity.h"

static const char *text_of(const struct device *device, const char *attribute)
{
    const struct cel_value *value = device_attribute(device->traits, device->driver, attribute);
    return value && value->text ? value->text : NULL;
}

/* A card that is offered for passthrough is listed a second time, with the type "vfio". */
static bool is_gpu(const struct device *device)
{
    g_auto(GStrv) words = g_strsplit_set(device->driver, ".-", -1);
    return g_strv_contains((const char *const *)words, "gpu") && g_strcmp0(text_of(device, "type"), "vfio") != 0;
}

/* A MIG profile such as 3g.20gb starts with the number of the card's compute slices that it has. */
static int64_t slices_of(const struct device *device)
{
    const char *profile = text_of(device, "profile");
    int64_t slices = profile ? g_ascii_strtoll(profile, NULL, 10) : 1;
    return CLAMP(slices, 1, MILLI);
}

/* The parts of a card that was split in advance add up to the whole card. */
static int64_t share_among_siblings(const struct device *devices, size_t count, const struct device *device)
{
    int64_t before = 0, all = 0;
    for (const struct device *other = devices; other < devices + count; other++) {
        int64_t slices = text_of(other, "parentUUID") == text_of(device, "parentUUID") ? slices_of(other) : 0;
        before += other < device ? slices : 0;
        all += slices;
    }
    return all ? MILLI * (before + slices_of(device)) / all - MILLI * before / all : 0;
}

/* A part that is made on demand counts by the mean of its shares of the card's counters. */
static int64_t share_of_counters(const struct device *devices, size_t count, const struct device *device)
{
    struct map ids = {0};
    for (const struct device *other = devices; other < devices + count; other++)
        FOR_EACH (counter, other->counters)
            if (counter->set == device->counters.items[0].set && counter->limit)
                map_number(&ids, counter->id);
    double sum = 0, counters = (double)MAX(map_count(&ids), 1);
    FOR_EACH (counter, device->counters)
        if (counter->set == device->counters.items[0].set && counter->limit)
            sum += MIN((double)counter->amount / (double)counter->limit, 1);
    map_free(&ids);
    return (int64_t)(MILLI * sum / counters + 1e-6);
}

static int64_t share_of(const struct device *devices, size_t count, const struct device *device)
{
    const struct cel_value *stated = device_attribute(device->traits, DEVICE_DOMAIN, ATTRIBUTE_GPU_MILLI);
    if (stated)
        return CLAMP(stated->number, 0, MILLI);
    if (!is_gpu(device))
        return 0;
    if (device->counters.count)
        return share_of_counters(devices, count, device);
    return text_of(device, "parentUUID") ? share_among_siblings(devices, count, device) : MILLI;
}

int64_t gpu_shares_assign(struct device *devices, size_t count)
{
    struct map cards = {0};
    int64_t total = 0;
    for (struct device *device = devices; device < devices + count; device++) {
        device->gpu_milli = share_of(devices, count, device);
        if (device->gpu_milli && device->counters.count)
            map_number(&cards, device->counters.items[0].set);
        else
            total += device->gpu_milli;
    }
    total += MILLI * (int64_t)map_count(&cards);
    map_free(&cards);
    return total;
}
