/* Counts the blocks of a pod's input by where their nearest copy is. */
#include "cluster/locality.h"

struct locality_shares locality_shares_in(const struct cluster *cluster, const struct input_data *data,
                                          const struct node *node, symbol rack)
{
    size_t local = 0, in_rack = 0;
    FOR_EACH (block, data->blocks) {
        bool is_local = node && symbols_contain(*block, node->name), is_in_rack = false;
        for (size_t i = 0; !is_local && !is_in_rack && i < block->count; i++) {
            const struct node *holder = cluster_find_node(cluster, block->items[i]);
            is_in_rack = holder && holder->present && holder->rack == rack;
        }
        local += is_local;
        in_rack += is_in_rack;
    }
    double blocks = (double)data->blocks.count;
    return (struct locality_shares){(double)local / blocks, (double)in_rack / blocks,
                                    (double)(data->blocks.count - local - in_rack) / blocks};
}
