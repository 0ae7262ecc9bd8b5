/* Puts findings about unwind rows into words. */
#include "verify_code/checks.h"

#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/open.h>
#include <dwki/text.h>

#include <string.h>

enum {
    MAX_NAME = 300
};

typedef struct message {
    dwki_text text;
    char buffer[MAX_NAME + 300];
} message;

static dwki_text *begin_message(message *m)
{
    m->text = dwki_fixed_text(m->buffer, sizeof m->buffer - 1);
    return &m->text;
}

static void deliver(dwki_verifier *v, dwki_check check, const dwk_section *section, uint64_t offset,
                    uint64_t address, message *m)
{
    m->buffer[m->text.used] = '\0';
    v->address = address;
    v->has_address = true;
    dwki_report_message(v, check, section, offset, m->buffer);
}

static void put_name(dwki_text *text, const char *name)
{
    size_t size = strnlen(name, MAX_NAME + 1);
    dwki_put_chars(text, name, size > MAX_NAME ? MAX_NAME : size);
    if (size > MAX_NAME)
        DWKI_PUT(text, "...");
}

/* In an unlinked object, an address is shown as an offset in its section. */
static void put_address(dwki_text *text, const dwk_context *context, uint64_t address)
{
    const dwk_object *object = dwk_context_object(context);
    const dwk_object_section *section = dwk_object_get_info(object)->made_up_addresses
                                            ? dwk_object_section_at(object, address)
                                            : NULL;
    dwki_put_hex(text, section ? address - section->address : address, 0);
}

static void put_location(dwki_text *text, const dwk_context *context, uint64_t address)
{
    dwk_symbol_match symbol;
    if (dwk_context_symbol_at(context, address, &symbol, NULL) == DWK_OK) {
        put_name(text, symbol.name);
        dwki_put_char(text, '+');
        dwki_put_hex(text, address - symbol.address, 0);
        dwki_put_char(text, ' ');
    }
    DWKI_PUT(text, "at ");
    put_address(text, context, address);
}

static void put_register(dwki_text *text, const dwki_machine *machine, unsigned reg)
{
    dwki_put(text, dwk_register_name(machine->arch, dwki_register_column(machine, reg)));
}

static void put_offset(dwki_text *text, int64_t offset)
{
    if (offset == 0)
        return;
    dwki_put(text, offset < 0 ? " - " : " + ");
    dwki_put_signed(text, offset < 0 ? -offset : offset);
}

static void put_cfa(dwki_text *text, const dwki_machine *machine, dwki_cfa cfa)
{
    DWKI_PUT(text, "cfa = ");
    put_register(text, machine, cfa.reg);
    put_offset(text, cfa.offset);
}

static void put_cfa_mismatch(dwki_text *text, const dwki_machine *machine,
                             const dwki_mismatch *mismatch)
{
    DWKI_PUT(text, "the table says ");
    put_cfa(text, machine, mismatch->said_cfa);
    if (mismatch->actual_cfa.reg == DWKI_UNTRACKED) {
        DWKI_PUT(text, ", but that register is no longer a fixed distance from the CFA");
        return;
    }
    DWKI_PUT(text, ", and should say ");
    put_cfa(text, machine, mismatch->actual_cfa);
}

static void put_place(dwki_text *text, const dwki_machine *machine, unsigned reg,
                      dwki_saved_place place)
{
    if (place.kind == DWKI_IN_SLOT) {
        DWKI_PUT(text, "saved at [cfa");
        put_offset(text, place.number);
        dwki_put_char(text, ']');
    } else if (place.kind == DWKI_NO_RULE || (unsigned)place.number == reg) {
        DWKI_PUT(text, "unchanged");
    } else {
        DWKI_PUT(text, "in ");
        put_register(text, machine, (unsigned)place.number);
    }
}

static void put_register_mismatch(dwki_text *text, const dwki_machine *machine,
                                  const dwki_mismatch *mismatch)
{
    DWKI_PUT(text, "the table says ");
    put_register(text, machine, mismatch->reg);
    DWKI_PUT(text, " is ");
    put_place(text, machine, mismatch->reg, mismatch->said);
    if (mismatch->released)
        DWKI_PUT(text, ", below the stack pointer");
    if (mismatch->actual.kind == DWKI_ELSEWHERE) {
        dwki_put(text, mismatch->said.kind == DWKI_NO_RULE ? ", but it has been overwritten"
                                                           : ", but it is not there");
        return;
    }
    DWKI_PUT(text, ", and should say ");
    put_place(text, machine, mismatch->reg, mismatch->actual);
}

static dwki_check check_for(const dwki_machine *machine, const dwki_mismatch *mismatch)
{
    if (mismatch->reg == DWKI_THE_CFA)
        return DWKI_CHECK_CODE_CFA;
    if (mismatch->reg == machine->return_address)
        return DWKI_CHECK_CODE_RETURN_ADDRESS;
    return mismatch->said.kind == DWKI_NO_RULE ? DWKI_CHECK_CODE_UNSAVED_REGISTER
                                               : DWKI_CHECK_CODE_SAVED_REGISTER;
}

void dwki_report_mismatch(dwki_verifier *v, const dwki_machine *machine,
                          const dwki_mismatch *mismatch, bool habit)
{
    message m;
    dwki_text *text = begin_message(&m);
    put_location(text, v->context, mismatch->address);
    DWKI_PUT(text, ": ");
    if (mismatch->reg == DWKI_THE_CFA)
        put_cfa_mismatch(text, machine, mismatch);
    else
        put_register_mismatch(text, machine, mismatch);

    dwk_frame_record record;
    if (dwk_frames_find(v->context, mismatch->address, &record, NULL) != DWK_OK)
        record = (dwk_frame_record){0};
    deliver(v, habit ? DWKI_CHECK_CODE_CALL_SITES_ONLY : check_for(machine, mismatch),
            record.section, record.entry.offset, mismatch->address, &m);
}

static bool is_startup_stub(const char *name)
{
    static const char *const stubs[] = {"_init",
                                        "_fini",
                                        "_start",
                                        "frame_dummy",
                                        "register_tm_clones",
                                        "deregister_tm_clones",
                                        "__do_global_ctors_aux",
                                        "__do_global_dtors_aux",
                                        "__do_init",
                                        "__do_fini",
                                        "call_gmon_start",
                                        "call_weak_fn"};
    for (size_t i = 0; i < DWKI_COUNT(stubs); i++)
        if (strcmp(name, stubs[i]) == 0)
            return true;
    return false;
}

static void report_missing_fde(dwki_verifier *v, const char *name, uint64_t address)
{
    message m;
    dwki_text *text = begin_message(&m);
    put_name(text, name);
    DWKI_PUT(text, " moves the stack pointer at ");
    put_address(text, v->context, address);
    DWKI_PUT(text, ", and has no FDE");

    const dwk_object_section *holder =
        dwk_object_section_at(dwk_context_object(v->context), address);
    dwk_section section = {.file = dwk_context_name(v->context)};
    if (holder) {
        section.name = holder->name;
        section.instance = holder->instance;
    }
    deliver(v, is_startup_stub(name) ? DWKI_CHECK_CODE_STARTUP_STUB : DWKI_CHECK_CODE_NO_FDE,
            &section, holder ? address - holder->address : 0, address, &m);
}

/* Looks as far as the function's first exit or, if its size is known and it has no data, on. */
void dwki_check_missing_fde(dwki_verifier *v, const dwki_code_function *f)
{
    const dwk_symbol *symbol = f->extent->symbol;
    for (size_t i = 0; i < f->steps.count; i++) {
        const dwki_instruction *insn = &f->steps.items[i].insn;
        if (dwki_writes_register(insn, f->convention.machine->stack_pointer)) {
            report_missing_fde(v, symbol->name, insn->address);
            return;
        }
        if (insn->flow > DWKI_BRANCH && (symbol->size == 0 || f->has_data))
            return;
    }
}
