/* Checks the exception table of each live function. */
#include "open/exceptions/tables.h"
#include "query/unwind/sources/source.h"
#include "verify/verifier.h"

#include <dwarf/highlevel/exceptions.h>
#include <dwarf/highlevel/open.h>

#define MAX_ALIGNMENT 64

typedef struct table_checker {
    dwki_verifier *v;
    dwk_exception_table table;
    uint64_t budget;
    bool exhausted;
} table_checker;

/* Reports a failure. True for DWK_OK alone. */
static bool passes(table_checker *c, dwk_status status, dwki_check check, const dwk_error *error)
{
    if (status < 0)
        dwki_report_error(c->v, check, &c->table.section, c->table.lsda.offset, error);
    return status == DWK_OK;
}

static bool may_go_on(table_checker *c)
{
    dwk_error error;
    if (!c->exhausted)
        c->exhausted =
            !passes(c, dwki_exception_spend(&c->budget, &error), DWKI_CHECK_LIMIT_REACHED, &error);
    return !c->exhausted && !c->v->stopped;
}

static bool is_in_file(const dwk_context *context, uint64_t address)
{
    const dwk_object *object = dwk_context_object(context);
    dwk_bytes bytes;
    return !object || dwk_object_section_at(object, address) ||
           dwk_object_bytes_at(object, address, &bytes, NULL) == DWK_OK;
}

/* An unknown routine may keep numbers in its type table, and not addresses. */
static bool check_type(table_checker *c, uint64_t index)
{
    dwk_lsda_type entry;
    dwk_exception_target type;
    dwk_error error;
    if (!passes(c, dwk_lsda_type_by_index(&c->table.lsda, index, &entry, &error),
                DWKI_CHECK_LSDA_TYPE, &error))
        return false;
    if (entry.pointer.null || c->table.layout != DWK_LAYOUT_KNOWN ||
        is_in_file(c->v->context, entry.pointer.value))
        return true;
    if (!passes(c, dwk_exception_type_by_index(&c->table, index, &type, &error),
                DWKI_CHECK_LSDA_TYPE, &error))
        return false;
    if (!type.symbol)
        dwki_report(c->v, DWKI_CHECK_LSDA_TYPE, &c->table.section, entry.offset,
                    "type " DWKI_DEC " is at " DWKI_ADDRESS ", outside the file", index,
                    entry.pointer.value);
    return type.symbol != NULL;
}

static bool check_specification(table_checker *c, int64_t filter)
{
    dwk_lsda_iter types = dwk_lsda_specification_begin(&c->table.lsda, filter);
    uint64_t index;
    dwk_error error;
    dwk_status status;
    while ((status = dwk_lsda_specification_next(&types, &index, &error)) == DWK_OK) {
        if (!may_go_on(c) || !check_type(c, index))
            return false;
    }
    passes(c, status, DWKI_CHECK_LSDA_TYPE, &error);
    return status == DWK_END;
}

static bool check_actions(table_checker *c, const dwk_lsda_site *site)
{
    dwk_lsda_iter actions = dwk_lsda_actions_begin(&c->table.lsda, site);
    dwk_lsda_action action;
    dwk_error error;
    dwk_status status;
    while ((status = dwk_lsda_action_next(&actions, &action, &error)) == DWK_OK) {
        if (!may_go_on(c) || (action.filter > 0 && !check_type(c, (uint64_t)action.filter)) ||
            (action.filter < 0 && !check_specification(c, action.filter)))
            return false;
    }
    passes(c, status, DWKI_CHECK_LSDA_ACTION, &error);
    return status == DWK_END;
}

/* A landing pad that cannot be reached may be empty, and so lie at its function's very end. */
static bool landing_pad_is_sound(const table_checker *c, uint64_t pad)
{
    const dwk_context *context = c->v->context;
    if (c->table.lsda.landing_pad_encoding == DWK_EH_PE_omit)
        return pad >= c->table.function.begin && pad <= c->table.function.end;
    return dwki_verify_in_code(context, (dwk_range){pad - 1, pad}) ||
           dwki_verify_in_code(context, (dwk_range){pad, pad + 1});
}

static bool is_under_next_fde(const table_checker *c, uint64_t pad)
{
    uint64_t end = c->table.function.end;
    dwk_frame_record next;
    for (uint64_t at = end; at <= pad && at - end < MAX_ALIGNMENT; at++) {
        if (dwk_frames_find(c->v->context, at, &next, NULL) == DWK_OK)
            return pad < next.fde.range.end;
    }
    return false;
}

/* Returns whether it is worth going on with the table. */
static bool check_landing_pad(table_checker *c, const dwk_lsda_site *site)
{
    if (!site->has_landing_pad || landing_pad_is_sound(c, site->landing_pad))
        return true;
    bool is_next = is_under_next_fde(c, site->landing_pad);
    dwki_report(c->v, is_next ? DWKI_CHECK_LSDA_LANDING_PAD_NEXT : DWKI_CHECK_LSDA_LANDING_PAD,
                &c->table.section, site->offset,
                "the landing pad at " DWKI_HEX " from its base is outside the function's code",
                site->landing_pad - c->table.lsda.landing_pad_base);
    return is_next;
}

/* Places are given from the function's start, as the table stores them. */
static bool check_site(table_checker *c, const dwk_lsda_site *site, uint64_t previous_end,
                       bool is_last)
{
    const dwk_section *section = &c->table.section;
    dwk_range function = c->table.function;
    dwk_range range = site->range;
    bool unused = range.begin >= function.end && !site->has_landing_pad && is_last;
    if (range.begin < function.begin || range.end < range.begin || range.end > function.end)
        dwki_report(c->v, unused ? DWKI_CHECK_LSDA_SITE_UNUSED : DWKI_CHECK_LSDA_SITE_RANGE,
                    section, site->offset,
                    "the call site from " DWKI_HEX " to " DWKI_HEX
                    " runs outside its function of " DWKI_HEX " bytes",
                    range.begin - function.begin, range.end - function.begin,
                    function.end - function.begin);
    else if (range.begin < previous_end)
        dwki_report(c->v, DWKI_CHECK_LSDA_SITE_ORDER, section, site->offset,
                    "the call site starts at " DWKI_HEX
                    " in its function, and the previous one ends at " DWKI_HEX,
                    range.begin - function.begin, previous_end - function.begin);
    else
        return check_landing_pad(c, site) && check_actions(c, site);
    return false;
}

static bool is_at_end(dwk_lsda_iter sites)
{
    dwk_lsda_site site;
    return dwk_lsda_site_next(&sites, &site, NULL) == DWK_END;
}

/* It stops at a table's first defect, since what follows is seldom aligned with its records. */
static void check_sites(table_checker *c)
{
    dwk_lsda_iter sites = dwk_lsda_sites_begin(&c->table.lsda);
    dwk_lsda_site site;
    dwk_error error;
    uint64_t previous_end = 0;
    while (
        passes(c, dwk_lsda_site_next(&sites, &site, &error), DWKI_CHECK_LSDA_UNREADABLE, &error) &&
        may_go_on(c) && check_site(c, &site, previous_end, is_at_end(sites)))
        previous_end = site.range.end;
}

static void check_personality(table_checker *c, const dwk_unwind_entry *entry)
{
    const dwk_exception_target *routine = &c->table.personality;
    if (routine->null)
        dwki_report(c->v, DWKI_CHECK_LSDA_PERSONALITY, entry->section, entry->offset,
                    "the FDE has an LSDA, but its CIE has no personality routine");
    else if (routine->address != 0 &&
             !dwki_verify_in_code(c->v->context,
                                  (dwk_range){routine->address, routine->address + 1}) &&
             !routine->symbol)
        dwki_report(c->v, DWKI_CHECK_LSDA_PERSONALITY, entry->section, entry->offset,
                    "the personality routine at " DWKI_ADDRESS " is not in code", routine->address);
}

static void report_layout(table_checker *c)
{
    const dwk_exception_table *table = &c->table;
    bool suspect =
        !dwki_exception_has_own_layout(table) && table->section.id == DWK_SECTION_GCC_EXCEPT_TABLE;
    dwki_report(c->v, suspect ? DWKI_CHECK_LSDA_UNKNOWN_LAYOUT : DWKI_CHECK_LSDA_OTHER_LAYOUT,
                &table->section, table->misfit.offset,
                "the data of %s does not have GCC's layout: %s",
                table->personality.symbol ? table->personality.symbol : "an unnamed personality",
                table->misfit.what);
}

static void check_table(table_checker *c, const dwk_unwind_entry *entry)
{
    dwk_error error;
    dwk_status status = dwk_exception_table_of_entry(entry, &c->table, &error);
    if (status == DWK_NOT_FOUND)
        return;
    c->v->address = entry->range.begin;
    c->v->has_address = true;
    if (c->table.section.id == DWK_SECTION_GCC_EXCEPT_TABLE)
        dwki_verify_section(c->v, DWK_SECTION_GCC_EXCEPT_TABLE, c->table.section.instance);
    if (status < 0) {
        dwki_report_error(c->v, DWKI_CHECK_LSDA_UNREADABLE, entry->section, entry->offset, &error);
        return;
    }
    check_personality(c, entry);
    if (c->table.layout == DWK_LAYOUT_OTHER)
        report_layout(c);
    else
        check_sites(c);
}

/* A record that cannot be read is the frame checks' to report. */
void dwki_verify_lsda(dwki_verifier *v)
{
    table_checker c = {.v = v, .budget = dwki_exception_budget(v->context)};
    dwk_unwind_entry_iter iter = dwki_loaded_entries_begin(v->context);
    dwk_unwind_entry entry;
    dwk_status status;
    while (!c.exhausted && !v->stopped &&
           (status = dwk_unwind_entry_next(&iter, &entry, NULL)) != DWK_END) {
        if (status == DWK_E_NO_MEMORY)
            dwki_verify_out_of_memory(v);
        if (status == DWK_OK)
            check_table(&c, &entry);
    }
}
