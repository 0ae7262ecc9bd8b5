#include "query/values/printer.h"

#include <dwarf/highlevel/type_name.h>

enum {
    DEFAULT_ELEMENTS = 200,
    DEFAULT_DEPTH = 20,
    MAX_DEPTH = 64,
    PARTS_PER_ELEMENT = 10,
    SEARCH_PER_ELEMENT = 20 << 10,
};

void dwki_print_outcome(dwki_value_printer *out, dwk_status status)
{
    if (status == DWK_E_UNAVAILABLE) {
        dwki_put(&out->text, dwki_gap_text((uint32_t)out->reading.error.value));
    } else if (status != DWK_OK) {
        dwki_put(&out->text, status < 0 ? "<error>" : "<unknown type>");
        if (status < 0 && out->first_failure.status == DWK_OK)
            out->first_failure = out->reading.error;
    }
}

static void print_label(dwki_value_printer *out, const dwk_member *member)
{
    if (member->flags & DWK_MEMBER_BASE_CLASS && member->type.unit) {
        dwki_put_char(&out->text, '<');
        (void)dwk_type_name_print(&member->type, dwki_text_sink(&out->text), NULL);
        DWKI_PUT(&out->text, "> = ");
    } else if (member->name) {
        dwki_put_untrusted(&out->text, member->name);
        DWKI_PUT(&out->text, " = ");
    }
}

static bool is_first_of_tuple(const dwk_member *member)
{
    return member->name && strcmp(member->name, "__0") == 0;
}

/* `{a = 1, b = 2}`, or `(1, 2)` for a tuple. After a name, no members are no text. */
static void print_members(dwki_value_printer *out, const dwk_datum *datum, bool has_tuples,
                          bool follows_name)
{
    dwk_datum_iter members = dwk_datum_members_begin(datum);
    dwk_member member;
    dwk_datum value;
    dwk_status status = dwki_datum_member_next(&members, &member, &value, &out->reading);
    if (status == DWK_END && follows_name)
        return;
    bool is_tuple = has_tuples && is_first_of_tuple(&member);
    dwki_put(&out->text, is_tuple ? "(" : follows_name ? " {" : "{");
    for (const char *separator = ""; status != DWK_END; separator = ", ") {
        if (!dwki_print_has_room(out)) {
            DWKI_PUT(&out->text, "...");
            break;
        }
        dwki_put(&out->text, separator);
        if (!is_tuple)
            print_label(out, &member);
        if (status == DWK_OK)
            dwki_print_datum(out, &value);
        else
            out->parts_left--;
        dwki_print_outcome(out, status);
        status = dwki_datum_member_next(&members, &member, &value, &out->reading);
    }
    dwki_put_char(&out->text, is_tuple ? ')' : '}');
}

/* `Some(7)`. DWK_NOT_FOUND, with nothing written, if the structure is no such enum. */
static dwk_status print_named_variant(dwki_value_printer *out, const dwk_datum *datum)
{
    dwk_variant variant;
    dwk_die die;
    dwk_member member;
    dwk_datum payload;
    DWKI_TRY(dwki_datum_variant(datum, &variant, &out->reading));
    DWKI_TRY(dwk_die_child(&variant.die, &die, &out->reading.error));
    if (!variant.name || !dwki_is_data_member(&die))
        return DWK_NOT_FOUND;
    DWKI_TRY(dwki_member_read(&die, &member, &out->reading.error));
    DWKI_TRY(dwki_datum_member(datum, &member, &payload, &out->reading));
    if (payload.kind != DWK_DATUM_STRUCTURE)
        return DWK_NOT_FOUND;
    dwki_put_untrusted(&out->text, variant.name);
    print_members(out, &payload, true, true);
    return DWK_OK;
}

/* A structure with no names for its members is known by its own, as `Meters(2.5)` or `Marker`. */
static bool print_tuple_name(dwki_value_printer *out, const dwk_die *type)
{
    dwk_type_iter members = {.children_ = dwk_die_begin_at(type, DWK_WALK_CHILDREN)};
    dwk_member first;
    dwk_status status = dwk_member_next(&members, &first, NULL);
    char name[64] = "";
    const char *full = dwki_die_name_or_empty(type);
    size_t size = 0;
    while (size < sizeof name && full[size] != '\0' && full[size] != '<' && full[size] != '(')
        size++;
    if (size == 0 || size == sizeof name ||
        (status != DWK_END && (status != DWK_OK || !is_first_of_tuple(&first))))
        return false;
    memcpy(name, full, size);
    dwki_put_untrusted(&out->text, name);
    return true;
}

static dwk_status print_structure(dwki_value_printer *out, const dwk_datum *datum)
{
    bool has_sums = dwki_datum_traits(datum) & DWKI_LANGUAGE_SUM_TYPES;
    dwk_status status = has_sums ? print_named_variant(out, datum) : DWK_NOT_FOUND;
    if (status != DWK_NOT_FOUND)
        return status;
    bool is_named = has_sums && print_tuple_name(out, &datum->bare_);
    print_members(out, datum, has_sums, is_named);
    return DWK_OK;
}

static dwk_status print_by_kind(dwki_value_printer *out, const dwk_datum *datum)
{
    if (datum->place_.gaps_ != 0)
        return dwki_fail_gap(&out->reading, datum->place_.gaps_);
    dwk_status status;
    switch (datum->kind) {
    case DWK_DATUM_STRUCTURE: return print_structure(out, datum);
    case DWK_DATUM_ARRAY:
    case DWK_DATUM_SLICE:
        status = dwki_print_array(out, datum);
        if (datum->kind == DWK_DATUM_SLICE && status == DWK_E_UNAVAILABLE &&
            out->reading.error.value == DWK_GAP_NOT_ALLOCATED) {
            DWKI_PUT(&out->text, "0x0"); /* Ada's null access to an array */
            return DWK_OK;
        }
        if (status != DWK_NOT_FOUND)
            return status;
        if (datum->kind == DWK_DATUM_SLICE)
            return print_structure(out, datum);
        DWKI_PUT(&out->text, "<unknown length>");
        return DWK_OK;
    case DWK_DATUM_UNKNOWN:
        if (!dwki_die_flag(&datum->bare_, DWK_AT_declaration))
            return DWK_NOT_FOUND;
        DWKI_PUT(&out->text, "<incomplete type>");
        return DWK_OK;
    default: return dwki_print_scalar(out, datum);
    }
}

void dwki_print_datum(dwki_value_printer *out, const dwk_datum *datum)
{
    out->parts_left -= out->parts_left > 0;
    if (out->depth == out->options.max_depth) {
        DWKI_PUT(&out->text, "...");
        return;
    }
    out->reading.budget.started = 0;
    out->depth++;
    dwki_print_outcome(out, print_by_kind(out, datum));
    out->depth--;
}

dwk_status dwk_datum_print(const dwk_datum *datum, const dwk_datum_print_options *options,
                           dwk_sink sink, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    char buffer[512];
    dwki_value_printer out = {.text = dwki_text_begin(sink, buffer, sizeof buffer)};
    dwk_datum_print_options *known = &out.options;
    if (options)
        dwki_options_copy(known, sizeof *known, options);
    known->max_elements = known->max_elements ? known->max_elements : DEFAULT_ELEMENTS;
    known->max_depth = known->max_depth == 0          ? DEFAULT_DEPTH
                       : known->max_depth < MAX_DEPTH ? known->max_depth
                                                      : MAX_DEPTH;
    out.parts_left = (uint64_t)known->max_elements * PARTS_PER_ELEMENT;
    out.search_left = (uint64_t)known->max_elements * SEARCH_PER_ELEMENT;
    dwki_reading_begin(&out.reading, &datum->bare_);
    dwki_print_datum(&out, datum);
    /* Of a variable in pieces, only those that were shown count. */
    if ((datum->may_be_stale && !datum->place_.variable_.unit) || out.reading.budget.may_be_stale)
        DWKI_PUT(&out.text, " [may be stale]");
    DWKI_TRY(dwki_text_finish(&out.text, error));
    out.reading.error = out.first_failure;
    return dwki_reading_end(&out.reading, out.first_failure.status, error);
}
