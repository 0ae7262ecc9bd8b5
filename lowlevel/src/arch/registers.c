/* DWARF register numbers and their names. */
#include "../names.h"
#include "record.h"

static bool in_spans(const dwki_register_numbers *spans, size_t count, uint64_t number)
{
    for (size_t i = 0; i < count && spans[i].last != 0; i++) {
        if (number >= spans[i].first && number <= spans[i].last)
            return true;
    }
    return false;
}

const char *dwk_register_name(dwk_arch arch, uint64_t number)
{
    const dwki_arch *r = dwki_arch_of(arch);
    if (number < r->register_name_count)
        return r->register_names[number];
    for (size_t i = 0; i < r->register_alias_count; i++) {
        if (r->register_aliases[i].number == number)
            return r->register_aliases[i].prefix;
    }
    return NULL;
}

static uint32_t match_alias(const dwki_register_alias *run, const char *name, size_t size)
{
    if (run->count == 0)
        return dwki_name_is(name, size, run->prefix) ? run->number : DWK_NO_REGISTER;
    uint32_t index = 0;
    size_t prefix_size = size;
    for (uint32_t weight = 1; weight <= 10 && prefix_size > 0; weight *= 10) {
        char digit = name[prefix_size - 1];
        if (digit < '0' || digit > '9')
            break;
        index += weight * (uint32_t)(digit - '0');
        prefix_size--;
    }
    if (prefix_size == size || !dwki_name_is(name, prefix_size, run->prefix) ||
        index - run->first_index >= run->count)
        return DWK_NO_REGISTER;
    return run->number + (index - run->first_index);
}

uint32_t dwk_register_from_name(dwk_arch arch, const char *name, size_t size)
{
    const dwki_arch *r = dwki_arch_of(arch);
    if (size > 0 && (name[0] == '%' || name[0] == '$')) {
        name++;
        size--;
    }
    for (uint32_t number = 0; number < r->register_name_count; number++) {
        if (r->register_names[number] && dwki_name_is(name, size, r->register_names[number]))
            return number;
    }
    uint32_t number = DWK_NO_REGISTER;
    for (size_t i = 0; i < r->register_alias_count && number == DWK_NO_REGISTER; i++)
        number = match_alias(&r->register_aliases[i], name, size);
    return number;
}

bool dwk_register_exists(dwk_arch arch, uint64_t number)
{
    const dwki_arch *r = dwki_arch_of(arch);
    return dwk_register_name(arch, number) ||
           in_spans(r->unnamed_registers, DWKI_COUNT(r->unnamed_registers), number);
}

bool dwk_register_is_callee_saved(dwk_arch arch, uint64_t number)
{
    const dwki_arch *r = dwki_arch_of(arch);
    return in_spans(r->callee_saved, DWKI_COUNT(r->callee_saved), number);
}
