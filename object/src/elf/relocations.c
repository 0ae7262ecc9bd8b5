/* The three encodings of ELF relocations: REL, RELA and CREL. */
#include "elf/elf_file.h"

typedef struct decoder {
    const dwk_object_info *info;
    dwki_relocation_rules rules;
    dwki_relocation_visitor visitor;
    dwk_reader reader;
    bool has_addends;
} decoder;

/* A 64-bit MIPS record has three types, each working on the result of the one before. Data uses
 * the second only to give the field's width. */
static dwki_rule mips_rule(dwki_relocation_rules rules, uint32_t types)
{
    dwki_rule rule = dwki_find_rule(rules, types & 0xff);
    if (types >> 8 == R_MIPS_64)
        rule.field = 8;
    else if (types >> 8 == R_MIPS_32)
        rule.field = 4;
    else if (types >> 8 != R_MIPS_NONE)
        rule.action = DWKI_UNKNOWN;
    return rule;
}

static dwk_status emit(const decoder *d, dwki_relocation relocation, dwk_error *error)
{
    if (!dwk_reader_ok(&d->reader))
        return dwki_fail(error, DWK_E_TRUNCATED, "the section's relocations are cut short");
    if (relocation.type == 0)
        return DWK_OK;
    relocation.rule = d->info->machine == EM_MIPS ? mips_rule(d->rules, relocation.type)
                                                  : dwki_find_rule(d->rules, relocation.type);
    if (relocation.symbol == STN_UNDEF)
        relocation.symbol = DWKI_NO_SYMBOL;
    relocation.addend_in_place = !d->has_addends || relocation.rule.adds_field;
    return d->visitor.visit(d->visitor.user, &relocation, error);
}

static void read_symbol_and_type(decoder *d, dwki_relocation *relocation)
{
    if (d->info->address_size == 4) {
        uint32_t word = dwk_read_u32(&d->reader);
        relocation->symbol = ELF32_R_SYM(word);
        relocation->type = ELF32_R_TYPE(word);
    } else if (d->info->machine == EM_MIPS) {
        /* The types are single bytes, last first, in either byte order. */
        relocation->symbol = dwk_read_u32(&d->reader);
        for (int i = 0; i < 4; i++)
            relocation->type = relocation->type << 8 | dwk_read_u8(&d->reader);
    } else {
        uint64_t word = dwk_read_u64(&d->reader);
        relocation->symbol = ELF64_R_SYM(word);
        relocation->type = ELF64_R_TYPE(word);
    }
}

static dwk_status read_fixed(decoder *d, dwk_error *error)
{
    unsigned word = d->info->address_size;
    while (dwk_reader_left(&d->reader) > 0) {
        dwki_relocation relocation = {.offset = dwk_read_unsigned(&d->reader, word)};
        read_symbol_and_type(d, &relocation);
        if (d->has_addends)
            relocation.addend = dwk_read_signed(&d->reader, word);
        DWKI_TRY(emit(d, relocation, error));
    }
    return DWK_OK;
}

/* Each CREL entry gives differences from the one before. It starts with a ULEB128, which may have
 * more than 64 bits: its low ones say which differences follow, and the rest is the offset's. */
static dwk_status read_compact(decoder *d, dwk_error *error)
{
    dwk_reader *r = &d->reader;
    uint64_t header = dwk_read_uleb128(r);
    unsigned offset_shift = header & 3;
    d->has_addends = header & 4;
    unsigned flag_bits = d->has_addends ? 3 : 2;
    uint64_t mask = dwki_address_mask(d->info->address_size);
    dwki_relocation relocation = {0};
    for (uint64_t left = header >> 3; left > 0; left--) {
        unsigned first = dwk_read_u8(r);
        uint64_t step = (first & 0x7f) >> flag_bits;
        if (first & 0x80)
            step |= dwk_read_uleb128(r) << (7 - flag_bits);
        relocation.offset = (relocation.offset + (step << offset_shift)) & mask;
        if (first & 1)
            relocation.symbol = (uint32_t)(relocation.symbol + (uint64_t)dwk_read_sleb128(r));
        if (first & 2)
            relocation.type += (uint32_t)dwk_read_sleb128(r);
        if ((first & 4) && d->has_addends)
            relocation.addend =
                (int64_t)((uint64_t)relocation.addend + (uint64_t)dwk_read_sleb128(r));
        DWKI_TRY(emit(d, relocation, error));
    }
    return DWK_OK;
}

dwk_status dwki_elf_visit_relocations(const dwk_object *object, size_t index,
                                      dwki_relocation_visitor visitor, dwk_error *error)
{
    uint32_t type = object->sections.items[index].elf.type;
    dwk_bytes data;
    DWKI_TRY(dwki_elf_table(object, index, &data, error));
    decoder d = {.info = &object->info,
                 .rules = dwki_elf_machine_of(object->info.machine)->rules,
                 .visitor = visitor,
                 .reader = dwk_reader_begin(data, object->info.big_endian),
                 .has_addends = type == SHT_RELA};
    return type == DWKI_SHT_CREL ? read_compact(&d, error) : read_fixed(&d, error);
}

dwk_status dwki_elf_read_relocations(const dwk_object *object, const dwki_object_section *section,
                                     dwki_relocation_visitor visitor, dwk_error *error)
{
    for (uint32_t index = section->elf.first_relocations; index != 0;
         index = object->sections.items[index].elf.next_relocations)
        DWKI_TRY(dwki_elf_visit_relocations(object, index, visitor, error));
    return DWK_OK;
}
