/* The addresses of unwind rows and exception tables must fall on instructions. */
#include "verify_code/checks.h"
#include "verify_code/wording.h"

#include <dwarf/highlevel/exceptions.h>

static const dwki_instruction *split_instruction(const dwki_code_function *f, uint64_t address)
{
    size_t count = dwki_count_up_to(f->steps.items, f->steps.count, sizeof(dwki_step),
                                    offsetof(dwki_step, insn.address), address);
    const dwki_instruction *insn = count > 0 ? &f->steps.items[count - 1].insn : NULL;
    return insn && dwki_splits(address - insn->address, insn->size, insn->seams) ? insn : NULL;
}

bool dwki_boundaries_are_sure(const dwki_code_function *f)
{
    for (const dwki_step *step = f->steps.items; step < f->steps.items + f->steps.count; step++)
        if (step->insn.has_target &&
            step->insn.target - f->range.begin < f->range.end - f->range.begin &&
            split_instruction(f, step->insn.target))
            return false;
    return !f->may_have_data;
}

/* False if the address is inside an instruction. A function draws one finding of each kind. */
static bool check_boundary(dwki_verifier *v, const dwki_code_function *f, dwki_check check,
                           uint64_t address, const char *what, const char *consequence)
{
    const dwki_instruction *insn = split_instruction(f, address);
    if (!insn || !dwki_boundaries_are_sure(f))
        return !insn;
    dwki_code_message message;
    dwki_text *text = dwki_message_begin(&message);
    dwki_put_code_location(text, v->context, address);
    DWKI_PUT(text, ": ");
    dwki_put(text, what);
    DWKI_PUT(text, " at byte ");
    dwki_put_unsigned(text, address - insn->address);
    DWKI_PUT(text, " of a ");
    dwki_put_unsigned(text, insn->size);
    DWKI_PUT(text, "-byte instruction; ");
    dwki_put(text, consequence);
    dwki_message_report(v, check, address, &message);
    return false;
}

/* An advance that no rule follows starts no row. Go ends each FDE with one, to its last byte. */
static void check_unwind_rows(dwki_verifier *v, const dwki_code_function *f)
{
    const dwk_frame_record *record = &f->extent->entry->record;
    dwk_cfi_iter insns = dwk_frame_instructions(record->cie, &record->fde);
    uint64_t address = f->range.begin, checked = address;
    for (dwk_cfi_insn insn; dwk_cfi_next(&insns, &insn, NULL) == DWK_OK;) {
        if (insn.opcode == DWK_CFA_set_loc) {
            address = insn.value;
        } else if (dwk_cfi_opcode_operand(insn.opcode, 0) == DWK_CFI_OPERAND_DELTA) {
            address += insn.value;
        } else if (insn.opcode != DWK_CFA_nop && address != checked) {
            if (!check_boundary(v, f, DWKI_CHECK_CODE_ROW_ADDRESS, address, "an unwind row starts",
                                "an unwinder that stops there uses the row before"))
                return;
            checked = address;
        }
    }
}

static dwk_status check_exception_table(dwki_verifier *v, const dwki_code_function *f)
{
    static const char lost[] = "an exception may miss its handler";
    const dwki_check check = DWKI_CHECK_CODE_LSDA_ADDRESS;
    dwk_exception_table table;
    const dwki_code_extent *extent = f->extent;
    DWKI_TRY(dwk_exception_table_of_entry(extent->call_entry ? extent->call_entry : extent->entry,
                                          &table, NULL));
    if (table.layout != DWK_LAYOUT_KNOWN)
        return DWK_OK;
    dwk_lsda_iter sites = dwk_lsda_sites_begin(&table.lsda);
    dwk_lsda_site site;
    for (size_t left = f->steps.count;
         left > 0 && dwk_lsda_site_next(&sites, &site, NULL) == DWK_OK; left--) {
        if ((site.has_landing_pad &&
             !check_boundary(v, f, check, site.landing_pad, "a landing pad starts",
                             "the program runs garbage when an exception lands there")) ||
            !check_boundary(v, f, check, site.range.begin, "a call site starts", lost) ||
            !check_boundary(v, f, check, site.range.end, "a call site ends", lost))
            break;
    }
    return DWK_OK;
}

dwk_status dwki_check_boundaries(dwki_verifier *v, const dwki_code_function *f)
{
    const dwk_unwind_entry *entry = f->extent->entry;
    if (f->obstacle || (entry && (entry->flags & DWK_UNWIND_ENTRY_SIGNAL_FRAME)))
        return DWK_OK;
    if (entry && dwki_verify_wants(v, DWKI_CHECK_CODE_ROW_ADDRESS))
        check_unwind_rows(v, f);
    bool has_table =
        f->extent->has_landing_pads && dwki_verify_wants(v, DWKI_CHECK_CODE_LSDA_ADDRESS);
    return has_table && check_exception_table(v, f) == DWK_E_NO_MEMORY ? DWK_E_NO_MEMORY : DWK_OK;
}
