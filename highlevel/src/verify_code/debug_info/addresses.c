/* The addresses of line rows, scopes and location entries must fall on instructions. */
#include "verify_code/debug_info/audit.h"

static int compare_rows(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_audited_row *)left)->address,
                            ((const dwki_audited_row *)right)->address);
}

void dwki_audit_read_rows(dwki_audit *a, const dwk_unit *unit)
{
    a->rows.count = 0;
    if (!dwki_verify_wants(a->v, DWKI_CHECK_CODE_LINE_ADDRESS) ||
        !dwki_audit_ok(a, dwk_unit_line_table(unit, &a->lines, NULL)))
        return;
    dwk_line_iter program = dwk_line_begin(&a->lines);
    bool starts_sequence = true, is_live = false;
    for (dwk_line_row row; dwki_audit_ok(a, dwk_line_next(&program, &row, NULL));) {
        if (starts_sequence) /* Linkers leave dropped code at 0, even if that holds other code. */
            is_live = row.address > 1 && dwk_context_is_live(a->program->context, row.address);
        starts_sequence = row.flags & DWK_LINE_END_SEQUENCE;
        bool repeats = a->rows.count > 0 && a->rows.items[a->rows.count - 1].address == row.address;
        if (!is_live || repeats)
            continue;
        if (!dwki_audit_ok(a, DWKI_RESERVE(a->v->memory, &a->rows, 1, NULL)))
            break;
        a->rows.items[a->rows.count++] = (dwki_audited_row){row.address, row.line, false};
    }
    dwki_audit_ok(a, dwki_sort(a->v->memory, a->rows.items, a->rows.count, sizeof *a->rows.items,
                               compare_rows, NULL));
}

/* A function draws one finding, since one slip may move all its later rows. */
void dwki_audit_decoded_rows(dwki_audit *a)
{
    const dwki_code_function *f = a->decoded;
    const dwki_step *step = f->steps.items, *last = step + f->steps.count - 1;
    size_t i = dwki_count_up_to(a->rows.items, a->rows.count, sizeof *a->rows.items,
                                offsetof(dwki_audited_row, address), f->range.begin);
    bool is_reported = false;
    for (; i < a->rows.count && a->rows.items[i].address < f->range.end; i++) {
        dwki_audited_row *row = &a->rows.items[i];
        while (step < last && step[1].insn.address <= row->address)
            step++;
        uint64_t offset = row->address - step->insn.address;
        if (!row->is_checked && !is_reported &&
            dwki_splits(offset, step->insn.size, step->insn.seams)) {
            is_reported = true;
            if (dwki_boundaries_are_sure(f) &&
                dwki_audit_begin_finding(a, DWKI_CHECK_CODE_LINE_ADDRESS, NULL, row->address))
                dwki_report(a->v, DWKI_CHECK_CODE_LINE_ADDRESS, a->lines.section, a->lines.offset,
                            "%s: the row of line %u starts at byte " DWKI_DEC
                            " of a %u-byte instruction; a breakpoint there is never hit, and "
                            "corrupts the instruction",
                            a->place.buffer, (unsigned)row->line, offset, step->insn.size);
        }
        row->is_checked = true;
    }
}

void dwki_audit_other_rows(dwki_audit *a)
{
    const dwki_code_extent *tried = NULL;
    for (size_t i = 0; i < a->rows.count; i++) {
        uint64_t address = a->rows.items[i].address;
        const dwki_code_extent *extent =
            a->rows.items[i].is_checked ? NULL : dwki_program_extent_at(a->program, address);
        if (extent && extent != tried && extent->range.begin != address)
            dwki_audit_decode(a, tried = extent);
    }
}

static const dwki_body_step *split_step(const dwki_body *body, uint64_t address)
{
    const dwki_body_step *step = dwki_body_step_over(body, address);
    return step && dwki_splits(address - step->address, step->size, step->seams) ? step : NULL;
}

static bool check_scope_bound(dwki_audit *a, const dwk_die *die, uint64_t address, const char *verb)
{
    const dwki_body_step *step = split_step(&a->body, address);
    if (step)
        DWKI_AUDIT_REPORT(a, DWKI_CHECK_CODE_RANGE_ADDRESS, die, address,
                          "%s %s at byte " DWKI_DEC " of a %u-byte instruction; a debugger puts "
                          "that instruction, or a breakpoint, in the wrong place",
                          dwki_audit_name(a, die), verb, address - step->address, step->size);
    return !step;
}

void dwki_audit_scope(dwki_audit *a, const dwk_die *die)
{
    dwk_list_iter ranges;
    dwk_range range;
    if (!dwki_audit_ok(a, dwk_die_ranges(die, &ranges, NULL)))
        return;
    while (dwki_audit_spend(a, 1) && dwki_audit_ok(a, dwk_range_next(&ranges, &range, NULL)))
        if (!check_scope_bound(a, die, range.begin, "starts") ||
            !check_scope_bound(a, die, range.end, "ends"))
            return;
    dwk_attr entry;
    uint32_t name = die->tag == DWK_TAG_label ? DWK_AT_low_pc : DWK_AT_entry_pc;
    if (dwki_audit_ok(a, dwk_die_attr(die, name, &entry, NULL)) &&
        dwki_audit_ok(a, dwk_attr_address(&entry, &range.begin, NULL)))
        check_scope_bound(a, die, range.begin, "is entered");
}

/* GCC ends a location one byte before a return address, so that an unwinder sees it ended. A linker
 * may since have rewritten the call, as it does those for thread-local variables. */
static bool is_last_byte_of_call(const dwki_audit *a, const dwki_body_step *step, uint64_t address)
{
    bool may_be_call = step->flow == DWKI_CALL || step->flow == DWKI_HELPER_CALL ||
                       step->ends_site ||
                       (step->flow == DWKI_JUMP && step->jump == DWKI_NO_INDEX) ||
                       (a->by_gcc && !a->body.lists_calls);
    return address + 1 == step->address + step->size && may_be_call;
}

/* In split DWARF, GCC writes the length of a location that starts in a call as `end - call - 1`,
 * where it means `end - (call - 1)`. */
static bool is_two_bytes_short(const dwki_audit *a, dwk_range range)
{
    const dwki_body_step *meant = split_step(&a->body, range.end + 2);
    return a->by_gcc && dwk_unit_get_info(a->unit)->is_split && split_step(&a->body, range.begin) &&
           (!meant || is_last_byte_of_call(a, meant, range.end + 2));
}

bool dwki_audit_location_bounds(dwki_audit *a, const dwk_die *variable, dwk_range range)
{
    const uint64_t bounds[] = {range.begin, range.end};
    for (size_t i = 0; i < DWKI_COUNT(bounds); i++) {
        const dwki_body_step *step = split_step(&a->body, bounds[i]);
        if (!step || is_last_byte_of_call(a, step, bounds[i]))
            continue;
        bool is_short = i == 1 && is_two_bytes_short(a, range);
        dwki_check check =
            is_short ? DWKI_CHECK_CODE_LOCATION_SHORT : DWKI_CHECK_CODE_LOCATION_ADDRESS;
        DWKI_AUDIT_REPORT(a, check, variable, bounds[i],
                          "a location of %s %s at byte " DWKI_DEC " of a %u-byte instruction; a "
                          "debugger that stops there may read it from the wrong place",
                          dwki_audit_name(a, variable), i == 0 ? "starts" : "ends",
                          bounds[i] - step->address, step->size);
        return is_short;
    }
    return true;
}
