/* An object's sections have addresses of their own, and a field that points into one is right
 * already. Only a relocation that names a symbol leaves that symbol's address out. */
#include "macho/macho.h"

enum {
    ENTRY_SIZE = 8,
    TYPE_PLAIN = 0,
    X86_64_GOT = 4,
    X86_64_SUBTRACTOR = 5,
    ARM64_SUBTRACTOR = 1,
    ARM64_POINTER_TO_GOT = 7,
};

#define SCATTERED 0x80000000U

typedef struct entry {
    uint32_t symbol;
    bool relative;
    unsigned log_size;
    bool names_symbol;
    uint32_t type;
} entry;

/* These are C bit-fields, so their order follows the byte order. */
static entry unpack(uint32_t word, bool big_endian)
{
    if (big_endian)
        return (entry){word >> 8, word >> 7 & 1, word >> 5 & 3, word >> 4 & 1, word & 15};
    return (entry){word & 0xffffff, word >> 24 & 1, word >> 25 & 3, word >> 27 & 1, word >> 28};
}

static dwki_action action_of(dwk_arch arch, const entry *e)
{
    bool x86_64 = arch == DWK_ARCH_X86_64;
    bool arm64 = arch == DWK_ARCH_AARCH64;
    if (!e->names_symbol)
        return DWKI_KEEP;
    if (e->type == TYPE_PLAIN && !e->relative)
        return DWKI_ADD;
    if ((x86_64 && e->type == X86_64_SUBTRACTOR) || (arm64 && e->type == ARM64_SUBTRACTOR))
        return DWKI_SUBTRACT;
    if ((x86_64 && e->type == X86_64_GOT) || (arm64 && e->type == ARM64_POINTER_TO_GOT))
        return DWKI_GOT_SLOT;
    return DWKI_UNKNOWN;
}

dwk_status dwki_macho_read_relocations(const dwk_object *object, const dwki_object_section *section,
                                       dwki_relocation_visitor visitor, dwk_error *error)
{
    dwk_reader r = dwki_file_reader(object, section->relocations.offset,
                                    section->relocations.count * ENTRY_SIZE);
    while (dwk_reader_left(&r) > 0) {
        uint32_t offset = dwk_read_u32(&r);
        entry e = unpack(dwk_read_u32(&r), object->info.big_endian);
        if (offset & SCATTERED)
            continue; /* these name no symbol */
        dwki_relocation relocation = {
            .offset = offset,
            .type = e.type,
            .rule = {.action = (uint8_t)action_of(object->info.arch, &e),
                     .field = (uint8_t)(1U << e.log_size)},
            .symbol = e.names_symbol ? e.symbol : DWKI_NO_SYMBOL,
            .addend_in_place = true,
        };
        DWKI_TRY(visitor.visit(visitor.user, &relocation, error));
    }
    return dwki_check_reader(&r, "the relocations run past the end of the file", error);
}
