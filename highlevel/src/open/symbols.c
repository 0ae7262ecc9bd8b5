/* A context's symbols: those of its file, its debug file and its `.gnu_debugdata`. */
#include "open/file_source.h"

typedef struct found_symbol {
    const dwk_symbol *symbol;
    const dwk_object *holder;
    uint64_t address; /* in the program, which may have moved since the holder was made */
} found_symbol;

static dwk_status give_symbol(const found_symbol *found, dwk_symbol_match *match)
{
    *match = (dwk_symbol_match){.name = found->symbol->name,
                                .address = found->address,
                                .size = found->symbol->size,
                                .is_data = found->symbol->kind == DWK_SYMBOL_DATA};
    return DWK_OK;
}

/* By `name`, or by `address` if that is NULL. */
static dwk_status find_in(const dwki_file_source *file, const dwk_object *holder, uint64_t bias,
                          const char *name, uint64_t address, found_symbol *found, dwk_error *error)
{
    const dwk_symbol *symbol;
    DWKI_TRY(name ? dwk_object_symbol_by_name(holder, name, &symbol, error)
                  : dwk_object_symbol_at(
                        holder, dwki_moved_address(file->object, holder, 0 - bias, address),
                        &symbol, error));
    if (dwki_overlay_hides(file, holder, symbol))
        return DWK_NOT_FOUND;
    bool moves = symbol->section != DWK_NO_SECTION && symbol->kind != DWK_SYMBOL_TLS;
    *found =
        (found_symbol){symbol, holder,
                       dwki_moved_address(holder, file->object, moves ? bias : 0, symbol->address)};
    return DWK_OK;
}

/* The fuller goes first. A missing or bad companion is passed over. */
static dwk_status find_in_companions(dwki_file_source *file, const char *name, uint64_t address,
                                     found_symbol *found, dwk_error *error)
{
    const dwki_companion *companions[] = {&file->debug_file, &file->embedded};
    for (size_t i = 0; i < DWKI_COUNT(companions); i++) {
        const dwk_object *other;
        dwk_error problem;
        dwk_status status =
            (i == 0 ? dwki_file_debug_file : dwki_file_embedded)(file, &other, &problem);
        if (status == DWK_OK)
            status = find_in(file, other, companions[i]->bias, name, address, found, &problem);
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &problem);
        if (status == DWK_OK)
            return DWK_OK;
    }
    return DWK_NOT_FOUND;
}

dwk_status dwki_file_symbol_at(void *state, uint64_t address, dwk_symbol_match *match,
                               dwk_error *error)
{
    dwki_file_source *file = state;
    found_symbol found = {0}, own = {0};
    if (file->overlay && address - file->overlay->address < file->overlay->size) {
        DWKI_TRY(dwki_overlay_symbol_at(file, address, &found.symbol, error));
        found.address = found.symbol->address;
        return give_symbol(&found, match);
    }
    /* The fullest table goes first: a stripped file's own holds only what it exports. */
    dwk_status status = find_in_companions(file, NULL, address, &found, error);
    if (status < 0)
        return status;
    if (status != DWK_OK || found.symbol->size == 0) {
        dwk_status own_status = find_in(file, file->object, 0, NULL, address, &own, error);
        if (own_status == DWK_OK && (status != DWK_OK || own.address > found.address))
            found = own;
        else if (status != DWK_OK || own_status == DWK_E_NO_MEMORY)
            return own_status;
    }
    return give_symbol(&found, match);
}

static dwk_status find_named(dwki_file_source *file, const char *name, found_symbol *found,
                             dwk_error *error)
{
    dwk_status status = find_in(file, file->object, 0, name, 0, found, error);
    return status == DWK_NOT_FOUND ? find_in_companions(file, name, 0, found, error) : status;
}

dwk_status dwki_file_symbol_named(void *state, const char *name, dwk_symbol_match *match,
                                  dwk_error *error)
{
    found_symbol found;
    DWKI_TRY(find_named(state, name, &found, error));
    return give_symbol(&found, match);
}

dwk_status dwk_context_for_symbol(const dwk_context *context, const char *name,
                                  dwk_symbol_match *symbol, const dwk_context **view,
                                  dwk_error *error)
{
    dwki_file_source *file = dwki_file_of(context);
    found_symbol found;
    *view = context;
    DWKI_TRY(file ? find_named(file, name, &found, error) : DWK_NOT_FOUND);
    give_symbol(&found, symbol);
    return dwk_context_for_section(
        context, dwk_object_section_by_index(found.holder, found.symbol->section), view, error);
}

const dwk_object *dwki_file_symbol_holder(dwki_file_source *file)
{
    const dwk_object *debug_file;
    const dwk_symbol *first;
    return !(file->flags & DWK_CONTEXT_OWN_SECTIONS) &&
                   dwki_file_debug_file(file, &debug_file, NULL) == DWK_OK &&
                   dwk_object_symbol_by_index(debug_file, 1, &first, NULL) == DWK_OK
               ? debug_file
               : file->object;
}
