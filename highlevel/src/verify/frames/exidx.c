/* Checks ARM's unwind tables, and compares them with the FDEs of the same functions. */
#include "sections/frames/exidx.h"
#include "query/unwind/arch/arm.h"
#include "verify/verifier.h"

#include <dwarf/highlevel/unwind_table.h>

#include <string.h>

enum {
    S0 = 64,
    D0 = DWKI_ARM_D0,
    LONG_ROW = 256, /* in bytes: no prologue or epilogue takes as many */
};

/* The one instruction that is at fault makes the rest of a program meaningless. */
static void check_instructions(dwki_verifier *v, const dwki_exidx_record *record)
{
    dwk_exidx_program program = record->program;
    dwk_exidx_insn insn;
    dwk_error error;
    dwk_status status;
    do
        status = dwk_exidx_insn_next(&program, &insn, &error);
    while (status == DWK_OK && insn.operation != DWK_EXIDX_OP_FINISH &&
           insn.operation != DWK_EXIDX_OP_REFUSE);
    if (status < 0)
        dwki_report_error(v, DWKI_CHECK_EXIDX_INSTRUCTION, &record->holder, insn.offset, &error);
}

/* An empty function may lie at the very end of its code. */
static bool is_in_code(const dwk_context *context, uint64_t address)
{
    return dwki_verify_in_code(context, (dwk_range){address, address + 1}) ||
           (address > 0 && dwki_verify_in_code(context, (dwk_range){address - 1, address}));
}

static void check_entry(dwki_verifier *v, const dwk_section *section, uint64_t offset,
                        uint64_t *previous)
{
    dwki_exidx_record record;
    dwk_error error;
    dwk_status status = dwki_exidx_read(v->context, section, offset, &record, &error);
    const dwk_exidx_entry *entry = &record.entry;
    v->address = entry->function;
    v->has_address = entry->kind != 0;
    if (status < 0)
        dwki_report_error(v, entry->kind == 0 ? DWKI_CHECK_EXIDX_ENTRY : DWKI_CHECK_EXIDX_PROGRAM,
                          section, offset, &error);
    if (entry->kind == 0)
        return;
    if (entry->function < *previous)
        dwki_report(v, DWKI_CHECK_EXIDX_ORDER, section, offset,
                    "the entry for " DWKI_ADDRESS " follows the one for " DWKI_ADDRESS,
                    entry->function, *previous);
    *previous = entry->function;
    if (status != DWK_OK || entry->kind == DWK_EXIDX_CANNOT_UNWIND)
        return;
    if (record.holder.id == DWK_SECTION_ARM_EXTAB)
        dwki_verify_section(v, DWK_SECTION_ARM_EXTAB, record.holder.instance);
    if (!is_in_code(v->context, entry->function))
        dwki_report(v, DWKI_CHECK_EXIDX_OUTSIDE_CODE, section, offset,
                    "the entry's function, at " DWKI_ADDRESS ", is not in code", entry->function);
    check_instructions(v, &record);
}

/* Where a register is saved, from the CFA, or 0. A double may be named by its low half. */
static int64_t slot_of(const dwk_cfi_row *row, uint32_t reg, bool big_endian)
{
    const dwk_cfi_rule *rule = dwk_cfi_row_rule(row, reg);
    if (!rule && reg >= D0) {
        const dwk_cfi_rule *low = dwk_cfi_row_rule(row, S0 + 2 * (reg - D0));
        const dwk_cfi_rule *high = dwk_cfi_row_rule(row, S0 + 2 * (reg - D0) + 1);
        rule = big_endian && low && high && high->offset < low->offset ? high : low;
    }
    return rule && rule->kind == DWK_RULE_OFFSET ? rule->offset : 0;
}

/* Two offsets from the CFA, at which a register is saved. With no register, those of the CFA. */
typedef struct row_difference {
    uint32_t reg;
    uint32_t base;
    int64_t own;
    int64_t theirs;
} row_difference;

/* Only what a caller relies on counts: the CFA, lr and the registers that calls keep. Gives how
 * many of these differ, and the first. */
static size_t compare_rows(const dwk_cfi_row *own, const dwk_cfi_row *theirs, bool big_endian,
                           row_difference *first)
{
    static const uint16_t kept[] = {DWKI_ARM_LR, 4,       5,       6,       7,      8,
                                    9,           10,      11,      D0 + 8,  D0 + 9, D0 + 10,
                                    D0 + 11,     D0 + 12, D0 + 13, D0 + 14, D0 + 15};
    size_t count = 0;
    for (size_t i = 0; i < DWKI_COUNT(kept); i++) {
        row_difference slots = {kept[i], 0, slot_of(own, kept[i], big_endian),
                                slot_of(theirs, kept[i], big_endian)};
        if (slots.own != slots.theirs && count++ == 0)
            *first = slots;
    }
    if (own->cfa.reg == theirs->cfa.reg && own->cfa.offset != theirs->cfa.offset && count++ == 0)
        *first =
            (row_difference){DWK_NO_REGISTER, own->cfa.reg, own->cfa.offset, theirs->cfa.offset};
    return count;
}

static void report_difference(dwki_verifier *v, const dwki_exidx_span *span,
                              const dwk_unwind_entry *fde, row_difference found)
{
    const char *name =
        dwk_register_name(DWK_ARCH_ARM, found.reg == DWK_NO_REGISTER ? found.base : found.reg);
    v->address = fde->range.begin;
    v->has_address = true;
    if (found.reg == DWK_NO_REGISTER)
        dwki_report(v, DWKI_CHECK_EXIDX_DIFFERS, span->section, span->offset,
                    "the CFA is %s + " DWKI_SIGNED " by the entry, and %s + " DWKI_SIGNED
                    " by the FDE at %s+" DWKI_HEX,
                    name, found.own, name, found.theirs, fde->section->name, fde->offset);
    else if (found.own == 0 || found.theirs == 0)
        dwki_report(v, DWKI_CHECK_EXIDX_DIFFERS, span->section, span->offset,
                    "the entry %s %s, unlike the FDE at %s+" DWKI_HEX,
                    found.own ? "restores" : "does not restore", name, fde->section->name,
                    fde->offset);
    else
        dwki_report(v, DWKI_CHECK_EXIDX_DIFFERS, span->section, span->offset,
                    "%s is at cfa - " DWKI_SIGNED " by the entry, and at cfa - " DWKI_SIGNED
                    " by the FDE at %s+" DWKI_HEX,
                    name, -found.own, -found.theirs, fde->section->name, fde->offset);
}

typedef struct exidx_comparison {
    dwki_verifier *v;
    const dwki_exidx_index *index;
    dwk_cfi_rule own[DWK_CFI_RULES_ADVISED], theirs[DWK_CFI_RULES_ADVISED];
} exidx_comparison;

static bool read_code(void *context, uint64_t address, void *buffer, size_t size)
{
    dwk_bytes code;
    if (dwki_context_bytes_at(context, address, &code, NULL) != DWK_OK || code.size < size)
        return false;
    memcpy(buffer, code.data, size);
    return true;
}

/* It errs towards true: data may look like a call, and the file may lack its code. */
static bool may_hold_call(const dwk_context *context, dwk_range range)
{
    dwk_memory code = {read_code, (void *)context};
    uint8_t first;
    if (range.end - range.begin > LONG_ROW || !read_code(code.user, range.begin, &first, 1))
        return true;
    for (uint64_t next = range.begin + 2; next <= range.end; next += 2)
        if (dwki_arm_can_return_to(code, next))
            return true;
    return false;
}

/* How a row of an FDE compares with the entry's. */
typedef struct compared_row {
    size_t rule_count;
    bool shares_base; /* a function with a frame pointer may count from sp in one table alone */
    int64_t depth;
    size_t differences;
    row_difference first;
} compared_row;

static bool is_fuller(const compared_row *row, const compared_row *other)
{
    if (row->rule_count != other->rule_count)
        return row->rule_count > other->rule_count;
    return row->shares_base != other->shares_base ? row->shares_base : row->depth > other->depth;
}

/* Only a decoder can tell where the calls are. But a function that makes one saves lr, and its
 * entry must then agree with the row that ends its prologue, or else with one that may hold a call.
 */
static void compare_function(exidx_comparison *c, const dwk_unwind_entry *fde)
{
    dwki_verifier *v = c->v;
    const dwki_exidx_span *span = dwki_exidx_span_at(c->index, fde->range.begin);
    dwki_exidx_record record;
    dwk_cfi_row own;
    dwk_unwind_rows rows;
    if (!span || span->range.end < fde->range.end ||
        dwki_exidx_read(v->context, span->section, span->offset, &record, NULL) != DWK_OK ||
        dwki_exidx_record_row(&record, c->own, DWKI_COUNT(c->own), &own, NULL) != DWK_OK ||
        own.cfa.kind != DWK_CFA_IS_REGISTER ||
        dwk_unwind_rows_begin(&rows, fde, c->theirs, DWKI_COUNT(c->theirs), NULL) != DWK_OK)
        return;
    compared_row fullest = {0};
    const dwk_cfi_row *row;
    dwk_status status;
    while ((status = dwk_unwind_rows_next(&rows, &row, NULL)) == DWK_OK) {
        if (row->cfa.kind != DWK_CFA_IS_REGISTER)
            return;
        if (slot_of(row, DWKI_ARM_LR, false) == 0)
            continue;
        compared_row compared = {.rule_count = row->rule_count,
                                 .shares_base = row->cfa.reg == own.cfa.reg,
                                 .depth = row->cfa.offset};
        compared.differences = compare_rows(&own, row, span->section->big_endian, &compared.first);
        if (compared.differences == 0 && may_hold_call(v->context, row->range))
            return;
        if (is_fuller(&compared, &fullest))
            fullest = compared;
    }
    if (status == DWK_END && fullest.differences > 0)
        report_difference(v, span, fde, fullest.first);
}

/* An entry that cannot be read is reported by the checks of its own table. */
static void compare_with_fdes(dwki_verifier *v)
{
    exidx_comparison *c = dwki_arena_allocate(&v->arena, 1, sizeof *c, NULL);
    if (!c || dwki_exidx_index_of(v->context, &c->index, NULL) != DWK_OK) {
        dwki_verify_out_of_memory(v);
        return;
    }
    c->v = v;
    dwk_unwind_entry_iter iter = dwk_unwind_entries_begin(v->context);
    dwk_unwind_entry entry;
    dwk_status status;
    while (!v->stopped && (status = dwk_unwind_entry_next(&iter, &entry, NULL)) != DWK_END) {
        if (status == DWK_E_NO_MEMORY)
            dwki_verify_out_of_memory(v);
        if (status == DWK_OK && entry.record.cie)
            compare_function(c, &entry);
    }
}

void dwki_verify_exidx(dwki_verifier *v)
{
    const dwk_section *section;
    uint32_t instance = 0;
    for (; !v->stopped && (section = dwki_verify_section(v, DWK_SECTION_ARM_EXIDX, instance));
         instance++) {
        uint64_t previous = 0;
        for (uint64_t offset = 0; offset < section->bytes.size && !v->stopped;
             offset += DWK_EXIDX_ENTRY_SIZE)
            check_entry(v, section, offset, &previous);
    }
    if (instance > 0 && dwki_verify_wants(v, DWKI_CHECK_EXIDX_DIFFERS))
        compare_with_fdes(v);
}
