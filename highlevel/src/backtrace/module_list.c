#include "backtrace/module_list.h"

typedef _Atomic(dwki_loaded_module *) module_link;

/* For each level, the link that leads to the first module at or above `address`. */
static void find_links(dwki_module_list *list, uint64_t address, module_link **found)
{
    module_link *links = list->first;
    for (size_t level = DWKI_LIST_LEVELS; level-- > 0;) {
        dwki_loaded_module *next;
        while ((next = links[level]) && next->code.begin < address)
            links = next->next;
        found[level] = &links[level];
    }
}

dwki_loaded_module *dwki_modules_before(dwki_module_list *list, uint64_t address)
{
    dwki_loaded_module *last = NULL;
    for (size_t level = DWKI_LIST_LEVELS; level-- > 0;) {
        dwki_loaded_module *next;
        while ((next = last ? last->next[level] : list->first[level]) &&
               next->code.begin <= address)
            last = next;
    }
    return last;
}

dwki_loaded_module *dwki_modules_at(dwki_module_list *list, uint64_t address)
{
    dwki_loaded_module *module = dwki_modules_before(list, address);
    return module && address < module->code.end ? module : NULL;
}

/* One module in four reaches each next level, picked by a multiplicative hash of the count. */
static size_t next_height(dwki_module_list *list)
{
    uint64_t bits = ++list->insertions * UINT64_C(0x9e3779b97f4a7c15);
    size_t height = 1;
    for (; height < DWKI_LIST_LEVELS && bits >> 62 == 0; bits <<= 2)
        height++;
    return height;
}

void dwki_modules_insert(dwki_module_list *list, dwki_loaded_module *module)
{
    module_link *links[DWKI_LIST_LEVELS];
    find_links(list, module->code.begin, links);
    size_t height = next_height(list);
    for (size_t level = 0; level < height; level++) {
        module->next[level] = *links[level];
        *links[level] = module;
    }
}

void dwki_modules_retire(dwki_module_list *list, dwki_loaded_module *module)
{
    module_link *links[DWKI_LIST_LEVELS];
    find_links(list, module->code.begin, links);
    for (size_t level = DWKI_LIST_LEVELS; level-- > 0;) {
        if (*links[level] == module)
            *links[level] = module->next[level];
    }
    module->removed = true;
    module->next_retired = list->retired;
    list->retired = module;
}
