/* Expressions, location lists, `.debug_loc` and `.debug_loclists`. */
#include "dump/lists/list_printer.h"
#include "dump/owners.h"
#include "dump/register_names.h"

#include <dwarf/highlevel/expr_print.h>

#include <string.h>

enum {
    SECTION_COLUMN = 12,
    KIND_WIDTH = sizeof "DW_LLE_default_location" - 1,
};

typedef struct expression_facts {
    const dwki_dumper *dumper;
    const dwk_unit *unit;
} expression_facts;

static bool find_base_type(void *user, uint64_t offset, const char **name)
{
    const dwk_unit *unit = ((const expression_facts *)user)->unit;
    dwk_die type;
    if (dwk_unit_die_at(unit, dwk_unit_get_info(unit)->offset + offset, &type, NULL) != DWK_OK ||
        type.tag != DWK_TAG_base_type)
        return false;
    if (dwk_die_name(&type, name, NULL) != DWK_OK)
        *name = NULL;
    return true;
}

static uint64_t shown_address(void *user, uint64_t address)
{
    return dwki_dump_address(((const expression_facts *)user)->dumper, address);
}

static dwk_status print_expression(const dwki_dumper *dumper, dwk_bytes expression,
                                   const dwki_list_style *style, dwki_text *text, dwk_error *error)
{
    dwk_expr_print_options options = {
        .struct_size = sizeof options,
        .arch = dwk_context_target(dumper->context)->arch,
        .verbose = dumper->verbose,
        .base_type = style->unit ? find_base_type : NULL,
        .address = shown_address,
        .user = &(expression_facts){dumper, style->unit},
        .unit_offset = style->unit ? dwk_unit_get_info(style->unit)->offset : 0,
    };
    dwki_renamer renamer;
    dwk_sink sink = dwki_renamer_begin(&renamer, dumper, text);
    return dwki_renamer_end(&renamer,
                            dwk_expr_print(expression, style->encoding, &options, sink, error));
}

/* NULL if the expression is bad, or it or its text is too long to keep. */
static const dwki_known_expression *recall(const dwki_dumper *dumper, dwk_bytes expression,
                                           const dwki_list_style *style)
{
    if (!style->known || expression.size >= sizeof(uint64_t))
        return NULL;
    uint64_t key = expression.size;
    for (size_t i = 0; i < expression.size; i++)
        key = key << 8 | expression.data[i];
    dwki_known_expression *slot =
        &style->known[key * 0x9e3779b97f4a7c15u >> (64 - DWKI_KNOWN_EXPRESSION_BITS)];
    if (slot->key != key || slot->unit != style->unit) {
        dwki_text text = dwki_fixed_text(slot->text, sizeof slot->text);
        bool fits = print_expression(dumper, expression, style, &text, NULL) == DWK_OK;
        slot->unit = style->unit;
        slot->key = key;
        slot->size = fits ? text.used : 0;
    }
    return slot->size > 0 ? slot : NULL;
}

void dwki_dump_expression(dwki_dumper *dumper, const dwk_section *section, dwk_bytes expression,
                          const dwki_list_style *style)
{
    if (expression.size == 0) {
        DWKI_PUT(&dumper->text, "<empty>");
        return;
    }
    const dwki_known_expression *known = recall(dumper, expression, style);
    if (known) {
        dwki_put_short(&dumper->text, known->text, known->size);
        return;
    }
    dwk_error error;
    dwk_status status = print_expression(dumper, expression, style, &dumper->text, &error);
    if (status < 0) {
        error.offset += (uint64_t)(expression.data - section->bytes.data);
        dwki_dump_check(dumper, dwki_in_section(section, status, &error), &error);
    }
}

void dwki_dump_unresolved(dwki_dumper *dumper, const dwk_list_iter *list,
                          const dwk_list_entry *entry, const dwk_unit *unit)
{
    if (!unit || dwki_lacks_skeleton(unit))
        return;
    dwk_error error;
    dwki_section_fail(dwk_list_iter_section(list), DWK_E_MALFORMED,
                      "a list entry needs an address that cannot be read", entry->offset,
                      entry->operands[0], &error);
    dwki_dump_report(dumper, &error);
}

static void start_line(dwki_dumper *dumper, const dwki_list_style *style)
{
    dwki_put_char(&dumper->text, '\n');
    dwki_put_spaces(&dumper->text, style->column);
}

static void print_stored_entry(dwki_dumper *dumper, const dwk_section *section,
                               const dwk_list_entry *entry, const dwki_list_style *style)
{
    dwki_text *text = &dumper->text;
    bool is_pair = section->id == DWK_SECTION_LOC && entry->role != DWK_LIST_VIEWS;
    if (is_pair && entry->role == DWK_LIST_END)
        return;
    /* With no unit at hand, LLVM pads the numbers of `.debug_loc.dwo` to 32 bits. */
    size_t digits =
        section->id == DWK_SECTION_LOC_DWO && !style->unit ? 8 : style->encoding.address_size * 2u;
    start_line(dumper, style);
    if (!is_pair) {
        const char *name = dwk_constant_name(DWK_FAMILY_LLE, entry->kind);
        dwki_put(text, name);
        dwki_put_spaces(text, KIND_WIDTH - strlen(name));
    }
    dwki_put_char(text, '(');
    if (is_pair && entry->role == DWK_LIST_BASE) {
        dwki_put_hex(text, dwki_address_mask(style->encoding.address_size), digits);
        DWKI_PUT(text, ", ");
    }
    bool has_address = is_pair || entry->kind == DWK_LLE_base_address ||
                       entry->kind == DWK_LLE_start_end || entry->kind == DWK_LLE_start_length;
    uint64_t first = entry->operands[0];
    uint64_t shift = has_address ? first - dwki_dump_address(dumper, first) : 0;
    if (entry->operand_count > 0)
        dwki_put_hex(text, first - shift, digits);
    if (entry->operand_count > 1)
        dwki_put_field(text, ", ",
                       entry->operands[1] - (entry->kind == DWK_LLE_start_length ? 0 : shift),
                       digits);
    dwki_put_char(text, ')');
    if (shift != 0)
        dwki_dump_section_of(dumper, first);
}

static void print_location(dwki_dumper *dumper, const dwk_section *section,
                           const dwk_list_entry *entry, const dwki_list_style *style)
{
    if (entry->resolved || entry->role == DWK_LIST_DEFAULT) {
        start_line(dumper, style);
        if (style->shows_stored)
            DWKI_PUT(&dumper->text, "          => ");
        if (entry->role == DWK_LIST_DEFAULT) {
            DWKI_PUT(&dumper->text, "<default>");
        } else {
            dwki_dump_range(dumper, entry->range, style->encoding.address_size);
            dwki_dump_section_of(dumper, entry->range.begin);
        }
    }
    DWKI_PUT(&dumper->text, ": ");
    dwki_dump_expression(dumper, section, entry->expression, style);
}

/* Offsets from a tombstone wrap around to what would look like real addresses. */
static dwk_range unwrapped(dwk_range range, unsigned address_size)
{
    uint64_t mask = dwki_address_mask(address_size);
    return (dwk_range){range.begin < mask - 1 ? range.begin + mask + 1 : range.begin,
                       range.end < mask - 1 ? range.end + mask + 1 : range.end};
}

bool dwki_dump_locations(dwki_dumper *dumper, dwk_list_iter *list, const dwki_list_style *style)
{
    const dwk_section *section = dwk_list_iter_section(list);
    dwk_list_entry entry;
    dwk_error error;
    dwk_status status;
    while ((status = dwk_list_next(list, &entry, &error)) == DWK_OK &&
           dwki_list_goes_on(dumper, list, entry.offset, style)) {
        bool unresolved =
            (entry.role == DWK_LIST_BASE || entry.role == DWK_LIST_BOUNDED) && !entry.resolved;
        if (style->shows_stored || unresolved || entry.role == DWK_LIST_VIEWS)
            print_stored_entry(dumper, section, &entry, style);
        if (entry.tombstone)
            entry.range = unwrapped(entry.range, style->encoding.address_size);
        if (entry.role == DWK_LIST_BOUNDED || entry.role == DWK_LIST_DEFAULT)
            print_location(dumper, section, &entry, style);
        if (unresolved)
            dwki_dump_unresolved(dumper, list, &entry, style->unit);
    }
    dwki_dump_check(dumper, status, &error);
    return status == DWK_END;
}

/* The list at `offset`, or the view pairs if a DIE says that they are there. */
static dwk_list_iter begin_at(const dwk_section *section, const dwki_owner *owner, uint64_t offset,
                              dwk_encoding encoding)
{
    dwk_die die;
    dwk_list_iter views;
    if (owner && owner->offset == offset && owner->views_of != 0 &&
        dwk_unit_die_at(owner->unit, owner->views_of, &die, NULL) == DWK_OK &&
        dwk_die_view_list(&die, &views, NULL) == DWK_OK)
        return views;
    return dwk_list_begin(section, offset, encoding, NULL);
}

static bool ends_by(dwk_list_iter list, uint64_t limit)
{
    dwk_list_entry entry;
    dwk_status status;
    do
        status = dwk_list_next(&list, &entry, NULL);
    while (status == DWK_OK && entry.end_offset <= limit);
    return status == DWK_END;
}

/* Returns where the next list starts. `table` is NULL before version 5. */
static uint64_t print_list_at(dwki_dumper *dumper, const dwk_section *section,
                              const dwki_owners *owners, const dwk_table_header *table,
                              uint64_t offset)
{
    dwki_text *text = &dumper->text;
    const dwki_owner *owner = dwki_owner_before(owners, offset);
    dwki_list_style style = {
        .encoding = table   ? table->encoding
                    : owner ? dwk_unit_get_info(owner->unit)->encoding
                            : owners->fallback,
        .column = table && dumper->has_offset ? 0 : SECTION_COLUMN,
        .shows_stored = dumper->verbose,
    };
    uint64_t end = table ? table->end_offset : section->bytes.size;
    uint64_t next_owned = dwki_owner_after(owners, offset, end);
    dwk_list_iter list = begin_at(section, owner, offset, style.encoding);
    dwki_put_hex(text, offset, 8);
    DWKI_PUT(text, ": ");
    /* GCC can leave bytes between lists that are no list, and they must not hide those after. */
    if (!dumper->has_offset && next_owned < end && !dwki_owner_at(owners, offset) &&
        !ends_by(list, next_owned)) {
        dwki_put_char(text, '<');
        dwki_put_unsigned(text, next_owned - offset);
        DWKI_PUT(text, " bytes that no DIE refers to>\n");
        return next_owned;
    }
    bool is_whole = dwki_dump_locations(dumper, &list, &style);
    if (table || !dumper->has_offset)
        dwki_put_char(text, '\n');
    uint64_t list_end = dwk_list_iter_offset(&list);
    return is_whole && list_end > offset ? list_end : dwki_owner_after(owners, list_end, end);
}

static void print_lists(dwki_dumper *dumper, const dwk_section *section, const dwki_owners *owners,
                        const dwk_table_header *table)
{
    uint64_t offset = table ? table->lists_offset : 0;
    uint64_t end = table ? table->end_offset : section->bytes.size;
    if (dumper->has_offset) {
        print_list_at(dumper, section, owners, table, dumper->offset);
        return;
    }
    while (offset < end && !dumper->text.failed) {
        offset = print_list_at(dumper, section, owners, table, offset);
        if (offset < end)
            dwki_put_char(&dumper->text, '\n');
    }
}

static dwk_status print_loc(dwki_dumper *dumper, const dwk_section *section,
                            const dwki_owners *owners, dwk_error *error)
{
    (void)error;
    print_lists(dumper, section, owners, NULL);
    return DWK_OK;
}

static dwk_status print_loclists(dwki_dumper *dumper, const dwk_section *section,
                                 const dwki_owners *owners, dwk_error *error)
{
    (void)error;
    dwk_table_header table;
    for (uint64_t offset = 0; offset < section->bytes.size; offset = table.end_offset) {
        if (!dwki_dump_table_header(dumper, section, offset, "locations list", &table))
            continue;
        bool is_wanted = table.lists_offset <= dumper->offset && dumper->offset < table.end_offset;
        if (!dumper->has_offset || is_wanted)
            print_lists(dumper, section, owners, &table);
        if (dumper->has_offset && is_wanted)
            break;
    }
    return DWK_OK;
}

dwk_status dwki_dump_loc(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    return dwki_dump_with_owners(dumper, section, print_loc, error);
}

dwk_status dwki_dump_loclists(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    return dwki_dump_with_owners(dumper, section, print_loclists, error);
}
