#include "verify_code/wording.h"

#include <dwarf/highlevel/formula.h>
#include <dwarf/highlevel/open.h>

#include <string.h>

enum {
    MAX_NAME = 300,
    MAX_FORMULA = 120,
    MAX_ESCAPE = 48,
};

dwki_text *dwki_message_begin(dwki_code_message *message)
{
    message->text = dwki_fixed_text(message->buffer, sizeof message->buffer - 1);
    return &message->text;
}

void dwki_message_report_in(dwki_verifier *v, dwki_check check, const dwk_unwind_entry *entry,
                            uint64_t address, dwki_code_message *message)
{
    message->buffer[message->text.used] = '\0';
    v->address = address;
    v->has_address = true;
    dwki_report_message(v, check, entry->section, entry->offset, message->buffer);
}

void dwki_message_report(dwki_verifier *v, dwki_check check, uint64_t address,
                         dwki_code_message *message)
{
    const dwk_object *object = dwk_context_object(v->context);
    const dwk_object_section *holder = object ? dwk_object_section_at(object, address) : NULL;
    dwk_section code = {.file = dwk_context_name(v->context)};
    dwk_unwind_entry entry;
    if (dwk_unwind_entry_at(v->context, address, &entry, NULL) != DWK_OK) {
        code.name = holder ? holder->name : NULL;
        code.instance = holder ? holder->instance : 0;
        entry =
            (dwk_unwind_entry){.section = &code, .offset = holder ? address - holder->address : 0};
    }
    dwki_message_report_in(v, check, &entry, address, message);
}

void dwki_put_symbol_name(dwki_text *text, const char *name)
{
    size_t size = strnlen(name, MAX_NAME + 1);
    dwki_put_chars(text, name, size > MAX_NAME ? MAX_NAME : size);
    if (size > MAX_NAME)
        DWKI_PUT(text, "...");
}

void dwki_put_code_address(dwki_text *text, const dwk_context *context, uint64_t address)
{
    const dwk_object *object = dwk_context_object(context);
    dwki_put_hex(text, object ? dwk_object_file_address(object, address, NULL) : address, 0);
}

void dwki_put_code_location(dwki_text *text, const dwk_context *context, uint64_t address)
{
    dwk_symbol_match symbol;
    if (dwk_context_symbol_at(context, address, &symbol, NULL) == DWK_OK) {
        dwki_put_symbol_name(text, symbol.name);
        dwki_put_char(text, '+');
        dwki_put_hex(text, address - symbol.address, 0);
        dwki_put_char(text, ' ');
    }
    DWKI_PUT(text, "at ");
    dwki_put_code_address(text, context, address);
}

void dwki_put_code_register(dwki_text *text, const dwki_machine *machine, unsigned reg)
{
    dwki_put(text, reg == DWKI_THE_CFA
                       ? "cfa"
                       : dwk_register_name(machine->arch, dwki_register_column(machine, reg)));
}

static void put_offset(dwki_text *text, int64_t offset)
{
    if (offset == 0)
        return;
    dwki_put(text, offset < 0 ? " - " : " + ");
    dwki_put_signed(text, offset < 0 ? -offset : offset);
}

static void put_formula(dwki_text *text, const dwki_machine *machine, dwki_code_formula formula)
{
    dwki_put(text, formula.loads ? "[" : formula.aligned_bits ? "((" : "");
    dwki_put_code_register(text, machine, formula.base);
    put_offset(text, formula.offset);
    if (formula.scale != 0) {
        put_offset(text, formula.scale);
        dwki_put_char(text, '*');
        dwki_put_code_register(text, machine, formula.index);
    }
    if (formula.aligned_bits) {
        DWKI_PUT(text, ") & -");
        dwki_put_unsigned(text, (uint64_t)1 << formula.aligned_bits);
    }
    dwki_put(text, formula.loads ? "]" : formula.aligned_bits ? ")" : "");
    put_offset(text, formula.addend);
}

void dwki_put_code_rule(dwki_text *text, const dwki_machine *machine, unsigned reg,
                        dwki_saved_place place)
{
    if (reg == DWKI_THE_CFA) {
        DWKI_PUT(text, "cfa = ");
        put_formula(text, machine, place.formula);
    } else if (place.kind == DWKI_IN_SLOT) {
        DWKI_PUT(text, "saved at [");
        put_formula(text, machine, place.formula);
        dwki_put_char(text, ']');
    } else if (place.kind == DWKI_IN_REGISTER && place.formula.base != reg) {
        DWKI_PUT(text, "in ");
        dwki_put_code_register(text, machine, place.formula.base);
    } else {
        DWKI_PUT(text, "unchanged");
    }
}

void dwki_put_whole_rule(dwki_text *text, const dwki_machine *machine, unsigned reg,
                         dwki_saved_place place)
{
    if (reg != DWKI_THE_CFA) {
        dwki_put_code_register(text, machine, reg);
        dwki_put_char(text, ' ');
    }
    dwki_put_code_rule(text, machine, reg, place);
}

/* Assemblers differ in their names for other registers than the integer ones. */
static void put_operand(dwki_text *text, const dwki_machine *machine, unsigned reg)
{
    if (reg >= machine->first_float) {
        dwki_put_unsigned(text, dwki_register_column(machine, reg));
        return;
    }
    if (machine->register_prefix)
        dwki_put(text, machine->register_prefix);
    dwki_put_code_register(text, machine, reg);
}

static void put_escape(dwki_text *text, const dwki_machine *machine, unsigned reg,
                       dwki_saved_place place)
{
    char buffer[MAX_FORMULA];
    dwki_text formula = dwki_fixed_text(buffer, sizeof buffer);
    dwki_put_whole_rule(&formula, machine, reg, place);
    uint8_t bytes[MAX_ESCAPE];
    size_t size;
    if (dwk_formula_encode(buffer, formula.used, &(dwk_cfi_params){.arch = machine->arch}, bytes,
                           sizeof bytes, &size, NULL) != DWK_OK)
        size = 0;
    DWKI_PUT(text, ".cfi_escape");
    for (size_t i = 0; i < size; i++) {
        dwki_put(text, i == 0 ? " " : ", ");
        dwki_put_hex(text, bytes[i], 2);
    }
}

static void put_with_offset(dwki_text *text, const dwki_machine *machine, const char *directive,
                            unsigned reg, int32_t offset)
{
    dwki_put(text, directive);
    put_operand(text, machine, reg);
    DWKI_PUT(text, ", ");
    dwki_put_signed(text, offset);
}

bool dwki_put_directive(dwki_text *text, const dwki_machine *machine, unsigned reg,
                        dwki_saved_place place)
{
    dwki_code_formula formula = place.formula;
    bool is_plain = dwki_formula_is_plain(formula);
    bool is_aligned = formula.offset % machine->word_size == 0;
    if (place.kind != DWKI_IN_SLOT) {
        dwki_put(text, place.kind == DWKI_NO_RULE       ? ".cfi_restore "
                       : place.kind == DWKI_IN_REGISTER ? ".cfi_register "
                                                        : ".cfi_undefined ");
        put_operand(text, machine, reg);
        if (place.kind == DWKI_IN_REGISTER) {
            DWKI_PUT(text, ", ");
            put_operand(text, machine, formula.base);
        }
    } else if (reg == DWKI_THE_CFA && is_plain && (is_aligned || formula.offset > 0)) {
        put_with_offset(text, machine, ".cfi_def_cfa ", formula.base, formula.offset);
    } else if (formula.base == DWKI_THE_CFA && is_plain && is_aligned) {
        put_with_offset(text, machine, ".cfi_offset ", reg, formula.offset);
    } else {
        put_escape(text, machine, reg, place);
        return true;
    }
    return false;
}
