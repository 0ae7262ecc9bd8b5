#include "query/variables/statics.h"

#include "query/types/types_internal.h"
#include "sections/context/exports.h"

#include <dwki/mem.h>

const dwk_module *dwki_module_of(const dwk_program *program, const dwk_module *likely,
                                 const dwk_unit *unit)
{
    const dwk_context *file = dwki_context_program(dwk_unit_get_info(unit)->context);
    if (likely && likely->context == file)
        return likely;
    for (size_t i = 0; i < program->module_count; i++)
        if (program->modules[i].context == file)
            return &program->modules[i];
    /* The caller may have opened one file twice. */
    const char *name = dwk_context_name(file);
    for (size_t i = 0; name && i < program->module_count; i++) {
        const dwk_context *other = program->modules[i].context;
        if (other && dwk_context_name(other) && strcmp(dwk_context_name(other), name) == 0)
            return &program->modules[i];
    }
    return NULL;
}

static bool find_own_symbol(const dwk_context *file, const dwk_die *variable,
                            dwk_symbol_match *symbol)
{
    const char *name;
    return variable &&
           (dwk_die_linkage_name(variable, &name, NULL) == DWK_OK ||
            dwk_die_name(variable, &name, NULL) == DWK_OK) &&
           dwk_context_symbol_by_name(file, name, symbol, NULL) == DWK_OK;
}

/* Linkers write 0, -1 or -2 for a dropped variable. Firmware may really have one at 0, and then has
 * its symbol there: `name`, or for a function's static one such as `name.1` or `function.name`. */
static bool is_dropped(const dwk_context *file, const dwk_die *variable, uint64_t address)
{
    if (address != 0 && address < dwki_address_mask(dwk_context_target(file)->address_size) - 1)
        return false;
    dwk_symbol_match symbol;
    if (find_own_symbol(file, variable, &symbol))
        return symbol.address != address;
    return !variable || dwk_context_symbol_at(file, address, &symbol, NULL) != DWK_OK ||
           symbol.address != address || !strchr(symbol.name, '.') ||
           !strstr(symbol.name, dwki_die_name_or_empty(variable));
}

/* A common symbol has no address in its object, so there 0 may stand for it. */
static dwk_status unmap(const dwk_context *file, const dwk_context *object, const dwk_die *variable,
                        uint64_t *address, dwk_error *error)
{
    dwk_symbol_match symbol;
    if (*address != 0 || !variable || !dwki_die_flag(variable, DWK_AT_external))
        return dwk_context_unmap_address(file, object, *address, address, error);
    if (!find_own_symbol(file, variable, &symbol))
        return DWK_NOT_FOUND;
    *address = symbol.address;
    return DWK_OK;
}

static bool read_slot(const dwk_program *program, const dwk_module *module, uint64_t slot,
                      uint64_t *address)
{
    const dwk_target *target = dwk_context_target(module->context);
    uint8_t bytes[8];
    if (!program->memory.read(program->memory.user, slot + module->bias, bytes,
                              target->address_size))
        return false;
    dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, sizeof bytes}, target->big_endian);
    *address = dwk_read_unsigned(&reader, target->address_size);
    return *address != 0;
}

static dwk_status find_copy(const dwk_program *program, const dwk_module *library,
                            const dwki_export *original, uint64_t *address, dwk_error *error)
{
    for (size_t i = 0; i < program->module_count; i++) {
        const dwk_module *module = &program->modules[i];
        const dwki_export_table *exports;
        if (!module->context || module == library || module->load_order > 1)
            continue;
        DWKI_TRY(dwki_context_exports(module->context, &exports, error));
        for (size_t j = 0; j < exports->count; j++) {
            if (exports->items[j].is_copy && strcmp(exports->items[j].name, original->name) == 0) {
                *address = exports->items[j].address + module->bias;
                return DWK_OK;
            }
        }
    }
    return DWK_NOT_FOUND;
}

enum {
    MAX_ALIASES = 16,
};

/* Where the loader bound a library's variable, which may be to a program's copy or to another
 * module's definition. The library's own table of addresses tells best. DWK_NOT_FOUND if it stays.
 */
static dwk_status find_binding(const dwk_program *program, const dwk_module *module,
                               uint64_t in_file, uint64_t *address, dwk_error *error)
{
    const dwki_export_table *exports;
    DWKI_TRY(dwki_context_exports(module->context, &exports, error));
    size_t end = dwki_count_up_to(exports->items, exports->count, sizeof(dwki_export),
                                  offsetof(dwki_export, address), in_file);
    if (end == 0 || in_file - exports->items[end - 1].address >= exports->items[end - 1].size)
        return DWK_NOT_FOUND;
    uint64_t start = exports->items[end - 1].address;
    size_t first = end - 1;
    while (first > 0 && end - first < MAX_ALIASES && exports->items[first - 1].address == start)
        first--;
    dwk_status status = DWK_NOT_FOUND;
    for (size_t i = first; i < end && status == DWK_NOT_FOUND; i++)
        if (exports->items[i].slot && read_slot(program, module, exports->items[i].slot, address))
            status = DWK_OK;
    for (size_t i = first; i < end && status == DWK_NOT_FOUND; i++)
        status = find_copy(program, module, &exports->items[i], address, error);
    if (status == DWK_OK)
        *address += in_file - start;
    return status;
}

dwk_status dwki_static_address(const dwk_program *program, const dwk_module *module,
                               const dwk_unit *unit, const dwk_die *variable, uint64_t *address,
                               dwk_error *error)
{
    const dwk_context *holder = dwki_unit_program(unit);
    const dwk_context *file = dwki_context_program(holder), *first_mapped;
    if (holder != file &&
        dwk_context_mapped_object_by_index(file, 0, &first_mapped, NULL) != DWK_END)
        DWKI_TRY(unmap(file, holder, variable, address, error));
    else if (is_dropped(file, variable, *address))
        return DWK_NOT_FOUND;
    uint64_t in_file = *address;
    bool may_move = program->module_count > 1 && module->load_order != 1;
    dwk_status status =
        may_move ? find_binding(program, module, in_file, address, error) : DWK_NOT_FOUND;
    if (status == DWK_NOT_FOUND)
        *address = in_file + module->bias;
    return status < 0 ? status : DWK_OK;
}
