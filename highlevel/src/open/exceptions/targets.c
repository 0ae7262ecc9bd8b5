#include "open/exceptions/targets.h"

#include "sections/context/services.h"

#include <dwarf/highlevel/open.h>

#include <string.h>

enum {
    LONGEST_TYPE_NAME = 1 << 16
};

static dwk_status only_fatal(dwk_status status)
{
    return status == DWK_E_NO_MEMORY ? status : DWK_OK;
}

static const char *after_prefix(const char *name, const char *prefix)
{
    return name && strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static dwk_status pending_pointer(const dwk_context *context, dwk_range places,
                                  const dwk_object_pointer **pointer, dwk_error *error)
{
    const dwk_object *object = dwk_context_object(context);
    return object ? dwk_object_pointer_in(object, places, pointer, error) : DWK_NOT_FOUND;
}

/* Sets `*symbol` if one starts at `address`. */
static dwk_status name_address(const dwk_context *context, uint64_t address, const char **symbol,
                               dwk_error *error)
{
    /* A PLT entry, or a program's copy of a library's object, is named here without a version. */
    const dwk_object_pointer *stand_in;
    dwk_status status =
        pending_pointer(context, (dwk_range){address, address + 1}, &stand_in, error);
    if (status == DWK_OK && stand_in->symbol && stand_in->target == address) {
        *symbol = stand_in->symbol;
        return DWK_OK;
    }
    DWKI_TRY(only_fatal(status));

    dwk_symbol_match match;
    status = dwk_context_symbol_at(context, address, &match, error);
    if (status == DWK_OK && match.address == address)
        *symbol = match.name;
    return only_fatal(status);
}

/* The address-sized pointer at `place`, as it will be at run time. */
static dwk_status load_pointer(const dwk_context *context, uint64_t place,
                               dwk_exception_target *target, dwk_error *error)
{
    const dwk_object_pointer *pending;
    dwk_status status = pending_pointer(context, (dwk_range){place, place + 1}, &pending, error);
    if (status == DWK_OK)
        *target = (dwk_exception_target){.symbol = pending->symbol, .address = pending->target};
    if (status != DWK_NOT_FOUND)
        return status;

    const dwk_target *machine = dwk_context_target(context);
    dwk_bytes bytes = {0};
    status = dwki_context_bytes_at(context, place, &bytes, error);
    dwk_reader reader = dwk_reader_begin(bytes, machine->big_endian);
    *target = (dwk_exception_target){.address = dwk_read_unsigned(&reader, machine->address_size)};
    return only_fatal(status);
}

dwk_status dwki_exception_follow(const dwk_context *context, dwk_pointer pointer, dwk_range field,
                                 dwk_exception_target *target, dwk_error *error)
{
    /* A field that awaits another file's symbol holds nothing yet, and so would pass for null. */
    const dwk_object_pointer *pending;
    dwk_status status = pending_pointer(context, field, &pending, error);
    if (status < 0)
        return status;
    if (status == DWK_OK && (pending->flags & DWK_OBJECT_POINTER_IMPORTED)) {
        *target = (dwk_exception_target){.symbol = pending->symbol};
        return DWK_OK;
    }
    if (status == DWK_OK && (pending->flags & DWK_OBJECT_POINTER_TO_SLOT)) {
        *target = (dwk_exception_target){.symbol = pending->symbol, .address = pending->target};
        return DWK_OK;
    }
    if (status == DWK_OK && pointer.null && pending->target != 0)
        pointer = (dwk_pointer){.value = pending->target, .indirect = pointer.indirect};

    *target =
        (dwk_exception_target){.address = pointer.null ? 0 : pointer.value, .null = pointer.null};
    if (pointer.null)
        return DWK_OK;
    if (pointer.indirect)
        DWKI_TRY(load_pointer(context, pointer.value, target, error));
    if (!target->symbol && target->address != 0)
        DWKI_TRY(name_address(context, target->address, &target->symbol, error));
    if (!target->symbol && pointer.indirect) {
        /* Compilers name the cell after what it points to. */
        const char *cell = NULL;
        DWKI_TRY(name_address(context, pointer.value, &cell, error));
        target->symbol = after_prefix(cell, "DW.ref.");
    }
    return DWK_OK;
}

/* Itanium C++ ABI, 2.9.5: a std::type_info is a table of virtual functions, then its name. */
dwk_status dwki_exception_name_type(const dwk_context *context, dwk_exception_target *type,
                                    bool is_cxx, dwk_error *error)
{
    type->mangled_type = after_prefix(type->symbol, "_ZTI");
    if (type->symbol || !is_cxx || type->address == 0)
        return DWK_OK;
    dwk_exception_target name;
    DWKI_TRY(load_pointer(context, type->address + dwk_context_target(context)->address_size, &name,
                          error));
    type->mangled_type = after_prefix(name.symbol, "_ZTS");
    if (type->mangled_type || name.address == 0)
        return DWK_OK;

    dwk_bytes bytes;
    dwk_status status = dwki_context_bytes_at(context, name.address, &bytes, error);
    if (status == DWK_OK && bytes.size > 0 && bytes.data[0] != 0 &&
        memchr(bytes.data, 0, bytes.size < LONGEST_TYPE_NAME ? bytes.size : LONGEST_TYPE_NAME)) {
        /* GCC marks with a star the types that are compared by address. */
        type->mangled_type = (const char *)bytes.data + (bytes.data[0] == '*');
    }
    return only_fatal(status);
}
