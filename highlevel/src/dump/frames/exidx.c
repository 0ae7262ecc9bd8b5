/* ARM's index: each entry, with its program in the words of the ABI. */
#include "sections/frames/exidx.h"
#include "dump/dumper.h"
#include "open/exceptions/arm.h"

#include <dwarf/highlevel/formula.h>

enum {
    INSTRUCTION_WIDTH = 10, /* of two bytes and their spaces */
};

static void put_register(dwki_text *text, uint32_t number)
{
    const char *name = dwk_register_name(DWK_ARCH_ARM, number);
    dwki_put(text, name ? name : "?");
}

static void put_change(dwki_text *text, int64_t addend)
{
    dwki_put(text, addend < 0 ? "vsp = vsp - " : "vsp = vsp + ");
    dwki_put_signed(text, addend < 0 ? -addend : addend);
}

static void put_pop(dwki_text *text, const dwk_exidx_insn *insn)
{
    const char *separator = "pop {";
    for (uint32_t bit = 0; bit < 32; bit++) {
        if (!(insn->mask >> bit & 1))
            continue;
        dwki_put(text, separator);
        put_register(text, insn->first + bit);
        separator = ", ";
    }
    dwki_put_char(text, '}');
    if (insn->addend != 0) {
        DWKI_PUT(text, "; ");
        put_change(text, insn->addend);
    }
}

static void put_meaning(dwki_text *text, const dwk_exidx_insn *insn)
{
    switch (insn->operation) {
    case DWK_EXIDX_OP_ADD: put_change(text, insn->addend); break;
    case DWK_EXIDX_OP_SET:
        DWKI_PUT(text, "vsp = ");
        put_register(text, insn->first);
        break;
    case DWK_EXIDX_OP_POP: put_pop(text, insn); break;
    case DWK_EXIDX_OP_FINISH: DWKI_PUT(text, "finish"); break;
    case DWK_EXIDX_OP_REFUSE: DWKI_PUT(text, "refuse to unwind"); break;
    default: DWKI_PUT(text, "vsp is the modifier of the return address's signature"); break;
    }
}

/* Goes on past a bad instruction, and gives the first failure. */
static dwk_status print_instructions(dwki_text *text, dwk_exidx_program program, dwk_error *error)
{
    dwk_status outcome = DWK_OK, status;
    dwk_exidx_insn insn;
    while ((status = dwk_exidx_insn_next(&program, &insn, outcome < 0 ? NULL : error)) != DWK_END) {
        DWKI_PUT(text, "  ");
        for (size_t i = 0; i < insn.size; i++) {
            dwki_put_hex(text, insn.bytes[i], 2);
            dwki_put_char(text, ' ');
        }
        dwki_put_repeated(text, ' ', insn.size == 1 ? INSTRUCTION_WIDTH / 2 : 0);
        if (status == DWK_OK)
            put_meaning(text, &insn);
        else
            DWKI_PUT(text, "<bad instruction>");
        dwki_put_char(text, '\n');
        outcome = outcome < 0 ? outcome : status;
    }
    return outcome;
}

static void print_row(dwki_dumper *dumper, const dwki_exidx_record *record)
{
    dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    dwk_cfi_row row;
    if (dwki_exidx_record_row(record, storage, DWKI_COUNT(storage), &row, NULL) != DWK_OK)
        return;
    dwk_cfi_params params = {.arch = DWK_ARCH_ARM, .address_size = 4};
    DWKI_PUT(&dumper->text, "  at calls: ");
    (void)dwk_formula_print_row(&row, &params, dwki_text_sink(&dumper->text), NULL);
    dwki_put_char(&dumper->text, '\n');
}

/* Writes an address, and the symbol that starts there. */
static void put_code_address(dwki_dumper *dumper, uint64_t address)
{
    dwk_symbol_match symbol;
    dwki_put_hex(&dumper->text, dwki_dump_address(dumper, address), 8);
    if (dwk_context_symbol_at(dumper->context, address, &symbol, NULL) != DWK_OK ||
        symbol.address != address)
        return;
    DWKI_PUT(&dumper->text, " <");
    dwki_put_untrusted(&dumper->text, symbol.name);
    dwki_put_char(&dumper->text, '>');
}

static void print_heading(dwki_dumper *dumper, const dwk_exidx_entry *entry)
{
    dwki_text *text = &dumper->text;
    dwki_put_char(text, '\n');
    put_code_address(dumper, entry->function);
    if (entry->kind == DWK_EXIDX_IN_TABLE)
        dwki_put_field(text, ": program at ", dwki_dump_address(dumper, entry->program), 8);
    else
        dwki_put(text, entry->kind == DWK_EXIDX_INLINE ? ": inline" : ": cannot unwind");
    dwki_put_char(text, '\n');
}

static dwk_status print_program(dwki_dumper *dumper, const dwki_exidx_record *record,
                                dwk_error *error)
{
    dwki_text *text = &dumper->text;
    if (record->program.is_compact) {
        DWKI_PUT(text, "  compact model ");
        dwki_put_unsigned(text, record->program.personality);
    } else {
        dwk_exception_target routine;
        DWKI_TRY(dwki_exidx_personality(dumper->context, record, &routine, error));
        DWKI_PUT(text, "  personality");
        if (routine.address != 0)
            dwki_put_field(text, " ", dwki_dump_address(dumper, routine.address), 8);
        if (routine.symbol) {
            DWKI_PUT(text, " <");
            dwki_put_untrusted(text, routine.symbol);
            dwki_put_char(text, '>');
        }
    }
    dwki_put_char(text, '\n');
    DWKI_TRY(
        dwki_in_section(&record->holder, print_instructions(text, record->program, error), error));
    print_row(dumper, record);
    return DWK_OK;
}

dwk_status dwki_dump_exidx(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    for (uint64_t offset = 0; offset < section->bytes.size && !dumper->text.failed;
         offset += DWK_EXIDX_ENTRY_SIZE) {
        dwki_exidx_record record;
        dwk_status status = dwki_exidx_read(dumper->context, section, offset, &record, error);
        if (record.entry.kind != 0)
            print_heading(dumper, &record.entry);
        if (status == DWK_OK && record.entry.kind != DWK_EXIDX_CANNOT_UNWIND)
            status = print_program(dumper, &record, error);
        if (status == DWK_E_NO_MEMORY)
            return status;
        dwki_dump_check(dumper, status, error);
    }
    return DWK_OK;
}
