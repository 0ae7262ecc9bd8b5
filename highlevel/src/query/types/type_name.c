/* A C declarator surrounds the place where a variable's name would stand. So each type is written
 * in two passes, its left part from the innermost type outwards, and its right part inwards. */
#include <dwarf/highlevel/type_name.h>

#include "query/types/speller.h"
#include "sections/context/services.h"
#include "sections/info/language.h"

#include <string.h>

enum {
    MAX_DEPTH = 128,
    MAX_STEPS = 100000,
    /* Qualifiers, typedefs and stray children take steps and write nothing. */
    FREE_STEPS = 1024,
    STEPS_PER_WORD = 64,
};

typedef struct qualifiers {
    bool is_const;
    bool is_volatile;
} qualifiers;

static void spell_left(dwki_speller *speller, const dwk_die *type);
static void spell_right(dwki_speller *speller, const dwk_die *type, bool is_method);

bool dwki_spell_step(dwki_speller *speller, const dwk_die *die)
{
    if (speller->status != DWK_OK)
        return false;
    if (speller->text->failed)
        return dwki_spell_check(speller, dwki_text_finish(speller->text, speller->error));
    unsigned allowed = FREE_STEPS + STEPS_PER_WORD * speller->words;
    allowed = allowed < MAX_STEPS ? allowed : MAX_STEPS;
    if (++speller->steps <= allowed && speller->depth <= MAX_DEPTH)
        return true;
    bool too_deep = speller->depth > MAX_DEPTH;
    speller->status =
        dwki_section_fail(dwk_unit_get_info(die->unit)->section, DWK_E_LIMIT,
                          too_deep ? "a type contains itself, or nests past the limit"
                                   : "a name takes more DIEs than the limit",
                          die->offset, too_deep ? MAX_DEPTH : allowed, speller->error);
    return false;
}

bool dwki_spell_attr(dwki_speller *speller, const dwk_die *die, uint32_t name, dwk_attr *attr)
{
    return speller->status == DWK_OK && die->unit &&
           dwki_spell_check(speller, dwk_die_attr(die, name, attr, speller->error));
}

const char *dwki_spell_string(dwki_speller *speller, const dwk_die *die, uint32_t name)
{
    dwk_attr attr;
    const char *string;
    return dwki_spell_attr(speller, die, name, &attr) &&
                   dwki_spell_check(speller, dwk_attr_string(&attr, &string, speller->error))
               ? string
               : NULL;
}

dwk_die dwki_spell_through_signature(dwki_speller *speller, const dwk_die *die)
{
    dwk_attr attr;
    dwk_die full;
    return dwki_spell_attr(speller, die, DWK_AT_signature, &attr) &&
                   dwk_attr_reference(&attr, &full, NULL) == DWK_OK
               ? full
               : *die;
}

dwk_die dwki_spell_target(dwki_speller *speller, const dwk_die *die, uint32_t name)
{
    dwk_attr attr;
    dwk_die target;
    if (dwki_spell_attr(speller, die, name, &attr) && dwki_spell_step(speller, die) &&
        dwki_spell_check(speller, dwk_attr_reference(&attr, &target, speller->error)))
        return dwki_spell_through_signature(speller, &target);
    return (dwk_die){0};
}

/* `*child` starts zeroed. Unlike a walk, this need not pass over all that is below each child. */
static bool next_child(dwki_speller *speller, const dwk_die *parent, dwk_die *child)
{
    return speller->status == DWK_OK &&
           dwki_spell_check(speller, child->unit ? dwk_die_sibling(child, child, speller->error)
                                                 : dwk_die_child(parent, child, speller->error)) &&
           dwki_spell_step(speller, child);
}

static dwk_die inner_type(dwki_speller *speller, const dwk_die *type)
{
    return dwki_spell_target(speller, type, DWK_AT_type);
}

/* A constant that is known not to be negative. */
static bool read_number(dwki_speller *speller, const dwk_die *die, uint32_t name, uint64_t *value)
{
    dwk_attr attr;
    if (!dwki_spell_attr(speller, die, name, &attr))
        return false;
    if (attr.form == DWK_FORM_sdata && (speller->as_llvm || (int64_t)attr.raw < 0))
        return false;
    dwk_attr_kind kind = dwk_attr_kind_of(&attr);
    *value = attr.raw;
    return kind == DWK_ATTR_CONSTANT || kind == DWK_ATTR_FLAG;
}

static uint64_t number_or_zero(dwki_speller *speller, const dwk_die *die, uint32_t name)
{
    uint64_t value;
    return read_number(speller, die, name, &value) ? value : 0;
}

static void put_word(dwki_speller *speller, const char *word)
{
    dwki_put(speller->text, word);
    speller->words++;
    speller->after_word = true;
    speller->after_angle = false;
}

static void end_word(dwki_speller *speller)
{
    if (speller->after_word)
        dwki_put_char(speller->text, ' ');
    speller->after_word = false;
}

/* Names and scopes. */

static void spell_unnamed(dwki_speller *speller, const dwk_die *die)
{
    static const char prefix[] = "DW_TAG_", suffix[] = "_type";
    const char *tag = dwk_constant_name(DWK_FAMILY_TAG, die->tag);
    size_t size = tag ? strlen(tag) : 0;
    bool is_type = size >= sizeof prefix + sizeof suffix &&
                   strcmp(tag + size - (sizeof suffix - 1), suffix) == 0;
    if (die->tag == DWK_TAG_namespace) {
        put_word(speller, "(anonymous namespace)");
    } else if (!speller->as_llvm) {
        put_word(speller, die->tag == DWK_TAG_structure_type     ? "(anonymous struct)"
                          : die->tag == DWK_TAG_class_type       ? "(anonymous class)"
                          : die->tag == DWK_TAG_union_type       ? "(anonymous union)"
                          : die->tag == DWK_TAG_enumeration_type ? "(anonymous enum)"
                                                                 : "(anonymous)");
    } else if (is_type && die->tag != DWK_TAG_unspecified_type) {
        dwki_put_chars(speller->text, tag + sizeof prefix - 1,
                       size - (sizeof prefix - 1) - (sizeof suffix - 1));
        dwki_put_char(speller->text, ' ');
    }
    speller->words++;
    speller->after_word = true;
}

static void spell_own_name(dwki_speller *speller, const dwk_die *die)
{
    const char *name = dwki_spell_string(speller, die, DWK_AT_name);
    if (speller->status != DWK_OK)
        return;
    if (!name)
        spell_unnamed(speller, die);
    else if (die->tag == DWK_TAG_unspecified_type && strcmp(name, "decltype(nullptr)") == 0)
        put_word(speller, "std::nullptr_t");
    else
        dwki_spell_name(speller, die, name);
}

dwk_die dwki_spell_declaration(dwki_speller *speller, const dwk_die *die)
{
    dwk_die declaration = *die;
    for (;;) {
        dwk_die next = dwki_spell_target(speller, &declaration, DWK_AT_abstract_origin);
        if (!next.unit)
            next = dwki_spell_target(speller, &declaration, DWK_AT_specification);
        if (!next.unit)
            return declaration;
        declaration = next;
    }
}

static bool is_named_scope(const dwki_speller *speller, uint32_t tag)
{
    switch (tag) {
    case DWK_TAG_compile_unit:
    case DWK_TAG_type_unit:
    case DWK_TAG_skeleton_unit:
    case DWK_TAG_subprogram:
    case DWK_TAG_lexical_block: return false;
    case DWK_TAG_partial_unit:
    case DWK_TAG_inlined_subroutine: return speller->as_llvm;
    default: return true;
    }
}

void dwki_spell_scopes(dwki_speller *speller, const dwk_die *die)
{
    dwk_die declaration = speller->as_llvm ? *die : dwki_spell_declaration(speller, die);
    dwk_die scope;
    if (!dwki_spell_step(speller, die) ||
        !dwki_spell_check(
            speller, dwki_nesting_parent(speller->nesting, &declaration, &scope, speller->error)) ||
        !is_named_scope(speller, scope.tag))
        return;
    scope = dwki_spell_through_signature(speller, &scope);
    speller->depth++;
    dwki_spell_scopes(speller, &scope);
    spell_own_name(speller, &scope);
    speller->depth--;
    if (speller->status == DWK_OK)
        DWKI_PUT(speller->text, "::");
}

static bool takes_scopes(const dwki_speller *speller, uint32_t tag)
{
    return tag == DWK_TAG_structure_type || tag == DWK_TAG_class_type ||
           tag == DWK_TAG_union_type || tag == DWK_TAG_enumeration_type || tag == DWK_TAG_typedef ||
           tag == DWK_TAG_namespace || (tag == DWK_TAG_template_alias && !speller->as_llvm);
}

/* C's keyword for a type, or NULL. */
static const char *tag_keyword(uint32_t tag)
{
    return tag == DWK_TAG_structure_type     ? "struct "
           : tag == DWK_TAG_union_type       ? "union "
           : tag == DWK_TAG_enumeration_type ? "enum "
                                             : NULL;
}

/* Whether a pointer, array or function type is written as a name, with nothing on its right. */
static bool has_given_name(const dwki_speller *speller, const dwk_die *type)
{
    return speller->keeps_given_names && type->unit && dwk_die_has_attr(type, DWK_AT_name);
}

static void spell_named_type(dwki_speller *speller, const dwk_die *type)
{
    const char *keyword = speller->as_c ? tag_keyword(type->tag) : NULL;
    if (keyword)
        dwki_put(speller->text, keyword);
    else if (takes_scopes(speller, type->tag) && !speller->as_c)
        dwki_spell_scopes(speller, type);
    if (keyword && !dwk_die_has_attr(type, DWK_AT_name))
        put_word(speller, "{...}");
    else
        spell_own_name(speller, type);
}

/* Qualifiers and pointers. */

static bool is_const_or_volatile(const dwk_die *type)
{
    return type->tag == DWK_TAG_const_type || type->tag == DWK_TAG_volatile_type;
}

/* The type under `const` and `volatile`, which are added to `found`. */
static dwk_die strip_qualifiers(dwki_speller *speller, dwk_die type, qualifiers *found)
{
    for (; is_const_or_volatile(&type); type = inner_type(speller, &type))
        *(type.tag == DWK_TAG_const_type ? &found->is_const : &found->is_volatile) = true;
    return type;
}

/* Whether a pointer to `type` needs parentheses. */
static bool binds_tighter(dwki_speller *speller, const dwk_die *type)
{
    dwk_die bare = strip_qualifiers(speller, *type, &(qualifiers){0});
    return (bare.tag == DWK_TAG_subroutine_type || bare.tag == DWK_TAG_array_type) &&
           !has_given_name(speller, &bare);
}

/* Whether a qualifier goes after `type`, as in `char *const`, or before it. */
static bool ends_in_pointer(dwki_speller *speller, dwk_die type)
{
    while (type.tag == DWK_TAG_array_type ||
           (!speller->as_llvm &&
            (is_const_or_volatile(&type) || type.tag == DWK_TAG_restrict_type ||
             type.tag == DWK_TAG_atomic_type || type.tag == DWK_TAG_LLVM_ptrauth_type)))
        type = inner_type(speller, &type);
    return type.tag == DWK_TAG_pointer_type || type.tag == DWK_TAG_ptr_to_member_type ||
           (!speller->as_llvm &&
            (type.tag == DWK_TAG_reference_type || type.tag == DWK_TAG_rvalue_reference_type));
}

static void spell_qualified_left(dwki_speller *speller, const dwk_die *inner, const char *qualifier)
{
    bool trails = ends_in_pointer(speller, *inner);
    if (!trails) {
        dwki_put(speller->text, qualifier);
        dwki_put_char(speller->text, ' ');
    }
    spell_left(speller, inner);
    if (trails) {
        end_word(speller);
        put_word(speller, qualifier);
    }
}

static void spell_const_volatile_left(dwki_speller *speller, const dwk_die *type)
{
    qualifiers found = {0}, repeated = {0};
    dwk_die inner = strip_qualifiers(speller, *type, &found);
    /* GCC qualifies both an array and its elements, which in C is one qualifier. */
    for (dwk_die element = inner; !speller->as_llvm && element.tag == DWK_TAG_array_type;)
        element = strip_qualifiers(speller, inner_type(speller, &element), &repeated);
    bool is_const = found.is_const && !repeated.is_const;
    bool is_volatile = found.is_volatile && !repeated.is_volatile;
    if (inner.tag == DWK_TAG_subroutine_type || !(is_const || is_volatile))
        spell_left(speller, &inner);
    else
        spell_qualified_left(speller, &inner,
                             !is_volatile ? "const"
                             : is_const   ? "const volatile"
                                          : "volatile");
}

static void spell_pointer_left(dwki_speller *speller, const dwk_die *type)
{
    dwk_die inner = inner_type(speller, type);
    spell_left(speller, &inner);
    bool parenthesized = binds_tighter(speller, &inner);
    bool to_member = type->tag == DWK_TAG_ptr_to_member_type;
    if (!(parenthesized && to_member && speller->as_llvm))
        end_word(speller);
    if (parenthesized)
        dwki_put_char(speller->text, '(');
    if (to_member) {
        dwk_die owner = dwki_spell_target(speller, type, DWK_AT_containing_type);
        if (owner.unit) {
            dwki_spell_type(speller, &owner);
            DWKI_PUT(speller->text, "::");
        }
    }
    dwki_put(speller->text, type->tag == DWK_TAG_reference_type          ? "&"
                            : type->tag == DWK_TAG_rvalue_reference_type ? "&&"
                                                                         : "*");
    speller->words++;
    speller->after_word = speller->after_angle = false;
}

static void spell_pointer_authentication(dwki_speller *speller, const dwk_die *type)
{
    dwki_text *text = speller->text;
    DWKI_PUT(text, "__ptrauth(");
    dwki_put_unsigned(text, number_or_zero(speller, type, DWK_AT_LLVM_ptrauth_key));
    DWKI_PUT(text, ", ");
    dwki_put_unsigned(text,
                      number_or_zero(speller, type, DWK_AT_LLVM_ptrauth_address_discriminated));
    DWKI_PUT(text, ", 0x0");
    dwki_put_hex_digits(text,
                        number_or_zero(speller, type, DWK_AT_LLVM_ptrauth_extra_discriminator), 0);
    const char *options[3];
    size_t count = 0;
    uint64_t mode;
    if (number_or_zero(speller, type, DWK_AT_LLVM_ptrauth_isa_pointer))
        options[count++] = "isa-pointer";
    if (number_or_zero(speller, type, DWK_AT_LLVM_ptrauth_authenticates_null_values))
        options[count++] = "authenticates-null-values";
    if (read_number(speller, type, DWK_AT_LLVM_ptrauth_authentication_mode, &mode) && mode <= 2)
        options[count++] = mode == 2 ? "sign-and-strip" : "strip";
    for (size_t i = 0; i < count; i++) {
        dwki_put(text, i == 0 ? ", \"" : ",");
        dwki_put(text, options[i]);
    }
    dwki_put(text, count > 0 ? "\"" : "");
    put_word(speller, ")");
}

/* Arrays. */

/* The first index in the unit's language. LLVM knows it only from the unit's own DW_AT_language. */
static bool default_lower_bound(const dwki_speller *speller, const dwk_unit *unit, uint64_t *bound)
{
    dwk_die root;
    if (speller->as_llvm &&
        (dwk_unit_root(unit, &root, NULL) != DWK_OK || !dwk_die_has_attr(&root, DWK_AT_language)))
        return false;
    dwki_language language = dwki_unit_language(unit);
    *bound = language.lower_bound;
    return !speller->as_llvm || (dwk_constant_name(DWK_FAMILY_LANG, language.code) &&
                                 language.code != DWK_LANG_Mips_Assembler);
}

/* `[3]`, or the half-open `[[1, 4)]` where the first index is not the language's. */
static void spell_dimension(dwki_speller *speller, const dwk_die *subrange)
{
    dwki_text *text = speller->text;
    uint64_t first = 0, lower = 0, upper = 0, count = 0;
    bool has_first = default_lower_bound(speller, subrange->unit, &first);
    bool has_lower = read_number(speller, subrange, DWK_AT_lower_bound, &lower) &&
                     !(has_first && lower == first);
    bool has_upper = read_number(speller, subrange, DWK_AT_upper_bound, &upper);
    bool has_count = read_number(speller, subrange, DWK_AT_count, &count);
    dwki_put_char(text, '[');
    if (has_lower || (!has_first && (has_upper || has_count))) {
        dwki_put_char(text, '[');
        if (has_lower)
            dwki_put_unsigned(text, lower);
        dwki_put(text, has_lower ? ", " : has_count ? "?, ? + " : "?, ");
        if (has_count || has_upper)
            dwki_put_unsigned(text, !has_count ? upper + 1 : has_lower ? lower + count : count);
        dwki_put(text, has_count || has_upper ? ")" : "?)");
    } else if (has_count || has_upper) {
        dwki_put_unsigned(text, has_count ? count : upper - first + 1);
    }
    dwki_put_char(text, ']');
}

static void spell_dimensions(dwki_speller *speller, const dwk_die *array)
{
    for (dwk_die child = {0}; next_child(speller, array, &child);)
        if (child.tag == DWK_TAG_subrange_type)
            spell_dimension(speller, &child);
    speller->after_angle = false;
}

/* Functions. */

static const char *calling_convention_attribute(uint64_t convention)
{
    static const struct {
        uint8_t convention;
        char attribute[19];
    } table[] = {
        {DWK_CC_BORLAND_stdcall, "stdcall"},
        {DWK_CC_BORLAND_msfastcall, "fastcall"},
        {DWK_CC_BORLAND_thiscall, "thiscall"},
        {DWK_CC_BORLAND_pascal, "pascal"},
        {DWK_CC_LLVM_vectorcall, "vectorcall"},
        {DWK_CC_LLVM_Win64, "ms_abi"},
        {DWK_CC_LLVM_X86_64SysV, "sysv_abi"},
        {DWK_CC_LLVM_AAPCS, "pcs(\"aapcs\")"},
        {DWK_CC_LLVM_AAPCS_VFP, "pcs(\"aapcs-vfp\")"},
        {DWK_CC_LLVM_IntelOclBicc, "intel_ocl_bicc"},
        {DWK_CC_LLVM_Swift, "swiftcall"},
        {DWK_CC_LLVM_PreserveMost, "preserve_most"},
        {DWK_CC_LLVM_PreserveAll, "preserve_all"},
        {DWK_CC_LLVM_PreserveNone, "preserve_none"},
        {DWK_CC_LLVM_X86RegCall, "regcall"},
        {DWK_CC_LLVM_M68kRTD, "m68k_rtd"},
    };
    for (size_t i = 0; i < DWKI_COUNT(table); i++)
        if (table[i].convention == convention)
            return table[i].attribute;
    return NULL;
}

typedef struct parameter_list {
    bool may_have_this; /* which is left out; the qualifiers of what it points to go to `found` */
    qualifiers found;
    const char *separator;
} parameter_list;

/* GCC puts the parameters that a template's pack expands to under a DIE of their own. */
static void spell_parameters(dwki_speller *speller, const dwk_die *owner, parameter_list *list)
{
    unsigned others = 0;
    for (dwk_die child = {0};
         others < DWKI_MAX_BODY_SEARCHED && next_child(speller, owner, &child);) {
        if (child.tag == DWK_TAG_GNU_formal_parameter_pack && owner->tag == DWK_TAG_subprogram)
            spell_parameters(speller, &child, list);
        if (child.tag != DWK_TAG_formal_parameter && child.tag != DWK_TAG_unspecified_parameters) {
            others += owner->tag == DWK_TAG_subprogram;
            continue;
        }
        dwk_die type = inner_type(speller, &child);
        /* A definition's parameter may itself be const, which is no part of the function's type. */
        if (owner->tag != DWK_TAG_subroutine_type)
            type = strip_qualifiers(speller, type, &(qualifiers){0});
        if (list->may_have_this && dwk_die_has_attr(&child, DWK_AT_artificial)) {
            if (type.tag == DWK_TAG_pointer_type)
                strip_qualifiers(speller, inner_type(speller, &type), &list->found);
        } else {
            dwki_put(speller->text, list->separator);
            list->separator = ", ";
            if (child.tag == DWK_TAG_unspecified_parameters)
                DWKI_PUT(speller->text, "...");
            else
                dwki_spell_type(speller, &type);
        }
        list->may_have_this = false;
    }
}

static void spell_signature(dwki_speller *speller, const dwk_die *function, bool is_method,
                            qualifiers found)
{
    dwki_text *text = speller->text;
    parameter_list list = {is_method, found, ""};
    dwki_put_char(text, '(');
    /* `f()` in C says nothing of the parameters, which compilers write as `...`. */
    if (!speller->as_c || number_or_zero(speller, function, DWK_AT_prototyped)) {
        spell_parameters(speller, function, &list);
        if (speller->as_c && list.separator[0] == '\0')
            DWKI_PUT(text, "void");
    }
    dwki_put_char(text, ')');
    speller->after_angle = false;
    const char *attribute =
        calling_convention_attribute(number_or_zero(speller, function, DWK_AT_calling_convention));
    if (attribute) {
        DWKI_PUT(text, " __attribute__((");
        dwki_put(text, attribute);
        DWKI_PUT(text, "))");
    }
    if (list.found.is_const)
        DWKI_PUT(text, " const");
    if (list.found.is_volatile)
        DWKI_PUT(text, " volatile");
    if (dwk_die_has_attr(function, DWK_AT_reference))
        DWKI_PUT(text, " &");
    if (dwk_die_has_attr(function, DWK_AT_rvalue_reference))
        DWKI_PUT(text, " &&");
}

void dwki_spell_signature(dwki_speller *speller, const dwk_die *function)
{
    spell_signature(speller, function, true, (qualifiers){0});
}

static void spell_function_right(dwki_speller *speller, const dwk_die *function, bool is_method,
                                 qualifiers found)
{
    spell_signature(speller, function, is_method, found);
    dwk_die result = inner_type(speller, function);
    spell_right(speller, &result, false);
}

/* The two passes. */

static bool is_pointer_like(uint32_t tag)
{
    return tag == DWK_TAG_pointer_type || tag == DWK_TAG_reference_type ||
           tag == DWK_TAG_rvalue_reference_type || tag == DWK_TAG_ptr_to_member_type;
}

/* A qualifier other than const and volatile. LLVM shows only its tag. */
static const char *other_qualifier(const dwki_speller *speller, uint32_t tag)
{
    return speller->as_llvm                ? NULL
           : tag == DWK_TAG_restrict_type  ? "restrict"
           : tag == DWK_TAG_atomic_type    ? "_Atomic"
           : tag == DWK_TAG_immutable_type ? "immutable"
           : tag == DWK_TAG_packed_type    ? "packed"
           : tag == DWK_TAG_shared_type    ? "shared"
                                           : NULL;
}

static void spell_left(dwki_speller *speller, const dwk_die *type)
{
    if (!type->unit) {
        put_word(speller, speller->status == DWK_OK ? "void" : "?");
        return;
    }
    if (!dwki_spell_step(speller, type))
        return;
    speller->depth++;
    const char *qualifier = other_qualifier(speller, type->tag);
    if (has_given_name(speller, type)) {
        spell_named_type(speller, type);
    } else if (is_pointer_like(type->tag)) {
        spell_pointer_left(speller, type);
    } else if (is_const_or_volatile(type)) {
        spell_const_volatile_left(speller, type);
    } else if (qualifier) {
        dwk_die inner = inner_type(speller, type);
        spell_qualified_left(speller, &inner, qualifier);
    } else if (type->tag == DWK_TAG_array_type || type->tag == DWK_TAG_subroutine_type ||
               type->tag == DWK_TAG_LLVM_ptrauth_type) {
        dwk_die inner = inner_type(speller, type);
        spell_left(speller, &inner);
        if (type->tag == DWK_TAG_subroutine_type)
            end_word(speller);
        if (type->tag == DWK_TAG_LLVM_ptrauth_type && !speller->as_llvm) {
            end_word(speller);
            spell_pointer_authentication(speller, type);
        }
    } else {
        spell_named_type(speller, type);
    }
    speller->depth--;
}

static void spell_right(dwki_speller *speller, const dwk_die *type, bool is_method)
{
    if (!type->unit || !dwki_spell_step(speller, type))
        return;
    qualifiers found = {0};
    dwk_die bare = strip_qualifiers(speller, *type, &found);
    if (has_given_name(speller, &bare))
        return;
    speller->depth++;
    bool is_array = bare.tag == DWK_TAG_array_type;
    if (bare.tag == DWK_TAG_subroutine_type) {
        spell_function_right(speller, &bare, is_method, found);
    } else if (is_pointer_like(bare.tag)) {
        dwk_die inner = inner_type(speller, &bare);
        if (binds_tighter(speller, &inner))
            dwki_put_char(speller->text, ')');
        spell_right(speller, &inner, bare.tag == DWK_TAG_ptr_to_member_type);
    } else if (is_array || bare.tag == DWK_TAG_LLVM_ptrauth_type ||
               other_qualifier(speller, bare.tag)) {
        if (is_array)
            spell_dimensions(speller, &bare);
        else if (speller->as_llvm)
            spell_pointer_authentication(speller, &bare);
        /* LLVM stops here, and leaves an array of function pointers as `void (*[2]`. */
        if (!speller->as_llvm) {
            dwk_die inner = inner_type(speller, &bare);
            spell_right(speller, &inner, false);
        }
    }
    speller->depth--;
}

void dwki_spell_type(dwki_speller *speller, const dwk_die *type)
{
    spell_left(speller, type);
    spell_right(speller, type, false);
}

static dwk_status spell_whole_type(dwki_speller *speller, const dwk_die *type)
{
    dwk_die full = type ? dwki_spell_through_signature(speller, type) : (dwk_die){0};
    dwki_spell_type(speller, &full);
    return speller->status;
}

dwk_status dwki_put_type_name(dwki_text *text, const dwk_die *type, bool as_llvm,
                              const dwki_nesting *nesting, dwk_error *error)
{
    dwki_speller speller = {.text = text, .as_llvm = as_llvm, .nesting = nesting, .error = error};
    return spell_whole_type(&speller, type);
}

static dwk_status finish(dwki_text *text, dwk_status status, dwk_error *error)
{
    dwk_status written = dwki_text_finish(text, error);
    return written != DWK_OK ? written : status;
}

dwk_status dwk_type_name_print_with(const dwk_die *type, uint32_t flags, dwk_sink sink,
                                    dwk_error *error)
{
    char buffer[256];
    dwki_text text = dwki_text_begin(sink, buffer, sizeof buffer);
    dwki_speller speller = {.text = &text, .error = error};
    if (!type || !type->unit)
        return finish(&text, spell_whole_type(&speller, NULL), error);
    dwki_memory_watch watch = dwki_die_watch(type);
    if (flags & DWK_PRINT_OWN_LANGUAGE) {
        speller.as_c = dwki_unit_language(type->unit).traits & DWKI_LANGUAGE_TAGGED_TYPES;
        speller.keeps_given_names = !speller.as_c;
    }
    return finish(&text, dwki_watch_end(watch, spell_whole_type(&speller, type), error), error);
}

dwk_status dwk_type_name_print(const dwk_die *type, dwk_sink sink, dwk_error *error)
{
    return dwk_type_name_print_with(type, 0, sink, error);
}
