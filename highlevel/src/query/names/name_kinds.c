/* Which DIEs belong in a name index, and under which names. */
#include "query/names/names.h"

#include <dwarf/lowlevel/expr.h>

#include <string.h>

enum {
    BATCH = 256,
    CACHE_SIZE = 512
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
bool dwki_name_is_fixed_place(const dwk_unit *unit, dwk_bytes expression)
{
    dwk_expr_iter iter = dwk_expr_begin(expression, dwk_unit_get_info(unit)->encoding);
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

bool dwki_name_is_static(const dwk_die *die)
{
    dwk_attr location;
    dwk_bytes bytes;
    return dwk_die_attr(die, DWK_AT_location, &location, NULL) == DWK_OK &&
           dwk_attr_kind_of(&location) == DWK_ATTR_EXPRESSION &&
           dwk_attr_block(&location, &bytes, NULL) == DWK_OK &&
           dwki_name_is_fixed_place(die->unit, bytes);
}

/* What a DIE's abbreviation alone tells. */
enum {
    LEFT_OUT,
    INDEXED,
    INDEXED_IF_GLOBAL,
    INDEXED_IF_STATIC
};

static uint8_t verdict_on(const dwk_die *die)
{
    switch (dwki_name_kind(die->tag)) {
    case DWK_NAME_FUNCTION:
    case DWK_NAME_INLINED:
    case DWK_NAME_OTHER:
        return dwk_die_has_attr(die, DWK_AT_low_pc) || dwk_die_has_attr(die, DWK_AT_ranges) ||
                       dwk_die_has_attr(die, DWK_AT_entry_pc)
                   ? INDEXED
                   : LEFT_OUT;
    case DWK_NAME_VARIABLE:
        if (dwk_die_has_attr(die, DWK_AT_location))
            return INDEXED_IF_STATIC;
        return dwk_die_has_attr(die, DWK_AT_const_value) &&
                       !dwk_die_has_attr(die, DWK_AT_declaration)
                   ? INDEXED_IF_GLOBAL
                   : LEFT_OUT;
    case DWK_NAME_TYPE:
        if (dwk_die_has_attr(die, DWK_AT_declaration) || dwk_die_has_attr(die, DWK_AT_signature))
            return LEFT_OUT;
        return dwk_die_has_attr(die, DWK_AT_name) || dwk_die_has_attr(die, DWK_AT_specification)
                   ? INDEXED
                   : LEFT_OUT;
    case DWK_NAME_NAMESPACE: return INDEXED;
    default: return LEFT_OUT;
    }
}

/* Verdicts by abbreviation, so that most DIEs are passed over with no look at their attributes. */
typedef struct verdict_cache {
    const struct dwki_abbrev *abbrevs[CACHE_SIZE];
    uint8_t verdicts[CACHE_SIZE];
} verdict_cache;

static uint8_t cached_verdict(verdict_cache *cache, const dwk_die *die)
{
    size_t slot =
        (size_t)((uint64_t)(uintptr_t)die->abbrev_ * 0x9e3779b97f4a7c15 >> 32) % CACHE_SIZE;
    if (DWKI_UNLIKELY(cache->abbrevs[slot] != die->abbrev_)) {
        cache->abbrevs[slot] = die->abbrev_;
        cache->verdicts[slot] = verdict_on(die);
    }
    return cache->verdicts[slot];
}

dwk_status dwki_name_walk(const dwk_unit *unit, dwki_name_visitor *visit, void *user,
                          dwk_error *error)
{
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    verdict_cache cache = {0};
    uint32_t function_depth = UINT32_MAX; /* of the outermost function that is open */
    dwk_die dies[BATCH];
    size_t count;
    dwk_status status;
    while ((status = dwk_die_next_batch(&iter, dies, BATCH, &count, error)) == DWK_OK) {
        /* Sifted first with no branches, which would be mispredicted. */
        struct {
            uint16_t die;
            bool only_if_static;
        } kept[BATCH];
        size_t kept_count = 0;
        for (size_t i = 0; i < count; i++) {
            uint8_t verdict = cached_verdict(&cache, &dies[i]);
            bool in_function = dies[i].depth > function_depth;
            uint32_t own_depth = dies[i].depth | -(uint32_t)(dies[i].tag != DWK_TAG_subprogram);
            function_depth = in_function ? function_depth : own_depth;
            kept[kept_count].die = (uint16_t)i;
            kept[kept_count].only_if_static = in_function & (verdict == INDEXED_IF_STATIC);
            kept_count += (verdict != LEFT_OUT) & !(in_function & (verdict == INDEXED_IF_GLOBAL));
        }
        for (size_t i = 0; i < kept_count; i++) {
            const dwk_die *die = &dies[kept[i].die];
            if (!kept[i].only_if_static || dwki_name_is_static(die))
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
