#include "verify_code/report.h"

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

static bool is_wanted(const dwk_verify_options *options, const dwk_check *check)
{
    for (size_t i = 0; i < options->disabled_count; i++)
        if (strcmp(options->disabled[i], check->id) == 0)
            return false;
    return check->severity != DWK_SEVERITY_NOTE || (options->flags & DWK_VERIFY_NOTES);
}

static dwk_status deliver(dwki_code_reporter *reporter, const char *id, message *m,
                          dwk_finding finding)
{
    finding.check = dwk_check_find(id);
    if (!is_wanted(&reporter->options, finding.check))
        return DWK_OK;
    m->buffer[m->text.used] = '\0';
    finding.message = m->buffer;
    finding.flags = DWK_FINDING_HAS_ADDRESS;
    if (finding.check->severity == DWK_SEVERITY_NOTE)
        reporter->summary.notes++;
    else
        reporter->summary.warnings++;
    const dwk_verify_options *options = &reporter->options;
    return !options->report || options->report(options->user, &finding) ? DWK_OK : DWK_END;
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

static const char *check_for(const dwki_machine *machine, const dwki_mismatch *mismatch)
{
    if (mismatch->reg == DWKI_THE_CFA)
        return "code-cfa";
    if (mismatch->reg == machine->return_address)
        return "code-return-address";
    return mismatch->said.kind == DWKI_NO_RULE ? "code-unsaved-register" : "code-saved-register";
}

dwk_status dwki_report_mismatch(dwki_code_reporter *reporter, const dwki_mismatch *mismatch,
                                bool habit)
{
    message m;
    dwki_text *text = begin_message(&m);
    put_location(text, reporter->context, mismatch->address);
    DWKI_PUT(text, ": ");
    if (mismatch->reg == DWKI_THE_CFA)
        put_cfa_mismatch(text, reporter->machine, mismatch);
    else
        put_register_mismatch(text, reporter->machine, mismatch);

    dwk_finding finding = {.file = dwk_context_name(reporter->context),
                           .address = mismatch->address};
    dwk_frame_record record;
    if (dwk_frames_find(reporter->context, mismatch->address, &record, NULL) == DWK_OK) {
        finding.file = record.section->file;
        finding.section = record.section->name;
        finding.section_instance = record.section->instance;
        finding.offset = record.entry.offset;
    }
    return deliver(reporter,
                   habit ? "code-call-sites-only" : check_for(reporter->machine, mismatch), &m,
                   finding);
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

dwk_status dwki_report_missing_fde(dwki_code_reporter *reporter, const char *name, uint64_t address)
{
    message m;
    dwki_text *text = begin_message(&m);
    put_name(text, name);
    DWKI_PUT(text, " moves the stack pointer at ");
    put_address(text, reporter->context, address);
    DWKI_PUT(text, ", and has no FDE");

    dwk_finding finding = {.file = dwk_context_name(reporter->context), .address = address};
    const dwk_object_section *section =
        dwk_object_section_at(dwk_context_object(reporter->context), address);
    if (section) {
        finding.section = section->name;
        finding.section_instance = section->instance;
        finding.offset = address - section->address;
    }
    return deliver(reporter, is_startup_stub(name) ? "code-startup-stub" : "code-no-fde", &m,
                   finding);
}
