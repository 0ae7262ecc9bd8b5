/* A unit refers to the same few types over and over, so their names are remembered. */
#include "dump/info/die_printer.h"
#include "query/types/speller.h"

enum {
    SLOT_BITS = 12,
    POOL_SIZE = 256 << 10,
    LONGEST_KEPT = 16 << 10,
    MAX_NAMES_PAST_LIMITS = 8, /* each takes long to fail, so a unit gets no more tries */
};

typedef struct remembered_name {
    const dwk_unit *unit;
    uint64_t offset;
    uint32_t start; /* in the pool */
    uint16_t size;
    bool as_llvm;
} remembered_name;

struct dwki_type_names {
    remembered_name slots[1 << SLOT_BITS];
    size_t used;
    char pool[POOL_SIZE];
};

struct dwki_type_names *dwki_type_names_create(dwki_memory *memory)
{
    struct dwki_type_names *names = dwki_allocate_spare(memory, sizeof *names);
    if (names)
        memset(names, 0, offsetof(struct dwki_type_names, pool));
    return names;
}

/* Hands text on to the dump, and notes that the name did not stay whole in the pool. */
typedef struct overflow {
    dwki_text *text;
    bool happened;
} overflow;

static bool pass_on(void *user, const char *chars, size_t size)
{
    overflow *excess = user;
    excess->happened = true;
    return dwki_text_append(excess->text, chars, size);
}

static dwk_status print_and_remember(dwki_die_printer *printer, const dwk_die *type, bool as_llvm,
                                     dwk_error *error)
{
    struct dwki_type_names *names = printer->type_names;
    remembered_name *slot = &names->slots[type->offset * 0x9e3779b97f4a7c15u >> (64 - SLOT_BITS)];
    if (slot->unit == type->unit && slot->offset == type->offset && slot->as_llvm == as_llvm) {
        dwki_put_chars(printer->text, names->pool + slot->start, slot->size);
        return DWK_OK;
    }
    if (POOL_SIZE - names->used < LONGEST_KEPT) {
        memset(names->slots, 0, sizeof names->slots);
        names->used = 0;
    }
    overflow excess = {printer->text, false};
    dwki_text name =
        dwki_text_begin((dwk_sink){pass_on, &excess}, names->pool + names->used, LONGEST_KEPT);
    dwk_status status = dwki_put_type_name(&name, type, as_llvm, &printer->nesting, error);
    if (status == DWK_OK && !excess.happened) {
        *slot = (remembered_name){type->unit, type->offset, (uint32_t)names->used,
                                  (uint16_t)name.used, as_llvm};
        names->used += name.used;
    }
    dwki_text_flush(&name);
    return status;
}

void dwki_print_type_name(dwki_die_printer *printer, const dwk_die *type, bool as_llvm)
{
    if (printer->names_past_limits == MAX_NAMES_PAST_LIMITS) {
        dwki_put_char(printer->text, '?');
        return;
    }
    dwk_error error;
    dwk_status status = printer->type_names
                            ? print_and_remember(printer, type, as_llvm, &error)
                            : dwki_put_type_name(printer->text, type, as_llvm, NULL, &error);
    printer->names_past_limits += status == DWK_E_LIMIT;
    dwki_dump_check(printer->dumper, status, &error);
}
