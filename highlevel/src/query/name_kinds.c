/* Which DIEs belong in a name index, and under which names. */
#include "query/names.h"

#include <dwarf/lowlevel/expr.h>

#include <string.h>

enum {
    BATCH = 256
};

uint32_t dwki_name_kind(uint32_t tag)
{
    switch (tag) {
    case DWK_TAG_subprogram:
    case DWK_TAG_entry_point: return DWK_NAME_FUNCTION;
    case DWK_TAG_inlined_subroutine: return DWK_NAME_INLINED;
    case DWK_TAG_variable:
    case DWK_TAG_constant: return DWK_NAME_VARIABLE;
    case DWK_TAG_namespace:
    case DWK_TAG_module: return DWK_NAME_NAMESPACE;
    case DWK_TAG_label: return DWK_NAME_OTHER;
    case DWK_TAG_array_type:
    case DWK_TAG_base_type:
    case DWK_TAG_class_type:
    case DWK_TAG_enumeration_type:
    case DWK_TAG_file_type:
    case DWK_TAG_interface_type:
    case DWK_TAG_pointer_type:
    case DWK_TAG_set_type:
    case DWK_TAG_string_type:
    case DWK_TAG_structure_type:
    case DWK_TAG_subrange_type:
    case DWK_TAG_subroutine_type:
    case DWK_TAG_template_alias:
    case DWK_TAG_typedef:
    case DWK_TAG_union_type:
    case DWK_TAG_unspecified_type: return DWK_NAME_TYPE;
    default: return 0;
    }
}

/* An address followed by DW_OP_stack_value is a local's value, not its home. */
static bool is_static_local(const dwk_die *die)
{
    dwk_attr location;
    dwk_bytes bytes;
    if (dwk_die_attr(die, DWK_AT_location, &location, NULL) != DWK_OK ||
        dwk_attr_kind_of(&location) != DWK_ATTR_EXPRESSION ||
        dwk_attr_block(&location, &bytes, NULL) != DWK_OK)
        return false;
    dwk_expr_iter iter = dwk_expr_begin(bytes, dwk_unit_get_info(die->unit)->encoding);
    bool is_static = false;
    dwk_expr_op op;
    while (dwk_expr_next(&iter, &op, NULL) == DWK_OK) {
        uint32_t opcode = dwk_expr_standard_opcode(op.opcode);
        if (opcode == DWK_OP_stack_value)
            return false;
        is_static |= opcode == DWK_OP_addr || opcode == DWK_OP_addrx ||
                     opcode == DWK_OP_form_tls_address || opcode == DWK_OP_GNU_push_tls_address;
    }
    return is_static;
}

bool dwki_name_is_indexed(const dwk_die *die, bool in_function)
{
    switch (dwki_name_kind(die->tag)) {
    case DWK_NAME_FUNCTION:
    case DWK_NAME_INLINED:
    case DWK_NAME_OTHER:
        return dwk_die_has_attr(die, DWK_AT_low_pc) || dwk_die_has_attr(die, DWK_AT_ranges);
    case DWK_NAME_VARIABLE:
        if (in_function)
            return is_static_local(die);
        return dwk_die_has_attr(die, DWK_AT_location) ||
               (dwk_die_has_attr(die, DWK_AT_const_value) &&
                !dwk_die_has_attr(die, DWK_AT_declaration));
    case DWK_NAME_TYPE:
        return (dwk_die_has_attr(die, DWK_AT_name) ||
                dwk_die_has_attr(die, DWK_AT_specification)) &&
               !dwk_die_has_attr(die, DWK_AT_declaration) &&
               !dwk_die_has_attr(die, DWK_AT_signature);
    case DWK_NAME_NAMESPACE: return true;
    default: return false;
    }
}

dwk_status dwki_name_walk(const dwk_unit *unit, dwki_name_visitor *visit, void *user,
                          dwk_error *error)
{
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    uint32_t function_depth = UINT32_MAX; /* of the outermost function that is open */
    dwk_die dies[BATCH];
    size_t count;
    dwk_status status;
    while ((status = dwk_die_next_batch(&iter, dies, BATCH, &count, error)) == DWK_OK) {
        for (const dwk_die *die = dies; die < dies + count; die++) {
            if (die->depth <= function_depth)
                function_depth = die->tag == DWK_TAG_subprogram ? die->depth : UINT32_MAX;
            if (die->tag == DWK_TAG_member || die->tag == DWK_TAG_formal_parameter)
                continue;
            if (die->tag == DWK_TAG_imported_unit ||
                dwki_name_is_indexed(die, die->depth > function_depth))
                DWKI_TRY(visit(user, die, error));
        }
    }
    return status == DWK_END ? DWK_OK : status;
}

bool dwki_name_is_exact(const dwk_die *die, const char *text)
{
    const char *name;
    return (dwk_die_name(die, &name, NULL) == DWK_OK && strcmp(name, text) == 0) ||
           (dwk_die_linkage_name(die, &name, NULL) == DWK_OK && strcmp(name, text) == 0);
}

static bool is_objc_method(const char *name)
{
    return (name[0] == '-' || name[0] == '+') && name[1] == '[';
}

bool dwki_name_fits(const dwk_die *die, const char *text)
{
    if (dwki_name_is_exact(die, text))
        return true;
    const char *name;
    if (dwk_die_name(die, &name, NULL) != DWK_OK)
        return die->tag == DWK_TAG_namespace && strcmp(text, "(anonymous namespace)") == 0;
    if (is_objc_method(name))
        return is_objc_method(text) || strstr(name, text) != NULL;
    if (strncmp(name, "_STN|", 5) == 0)
        name += 5;
    /* Either may be the one that has the template arguments. */
    size_t same = 0;
    while (name[same] != '\0' && name[same] == text[same])
        same++;
    bool name_ends = name[same] == '\0' || name[same] == '|';
    bool text_ends = text[same] == '\0';
    return same > 0 && ((text_ends && (name_ends || name[same] == '<' || name[same] == ' ')) ||
                        (name_ends && text[same] == '<'));
}
