/* What the tables say about attributes, forms and languages. */
#include <dwarf/lowlevel/constants.h>

/* The tables' words for sets of classes. */
enum {
    UNKNOWN = 0,
    ADDRESS = DWK_CLASSES_ADDRESS,
    ADDRPTR = DWK_CLASSES_ADDRPTR,
    BLOCK = DWK_CLASSES_BLOCK,
    CONSTANT = DWK_CLASSES_CONSTANT,
    EXPRLOC = DWK_CLASSES_EXPRLOC,
    FLAG = DWK_CLASSES_FLAG,
    LINEPTR = DWK_CLASSES_LINEPTR,
    LOCLIST = DWK_CLASSES_LOCLIST,
    LOCLISTSPTR = DWK_CLASSES_LOCLISTSPTR,
    MACPTR = DWK_CLASSES_MACPTR,
    REFERENCE = DWK_CLASSES_REFERENCE,
    RNGLIST = DWK_CLASSES_RNGLIST,
    RNGLISTSPTR = DWK_CLASSES_RNGLISTSPTR,
    STRING = DWK_CLASSES_STRING,
    STROFFSETSPTR = DWK_CLASSES_STROFFSETSPTR,
    ANY_OFFSET =
        ADDRPTR | LINEPTR | LOCLIST | LOCLISTSPTR | MACPTR | RNGLIST | RNGLISTSPTR | STROFFSETSPTR,
};

/* The fact is the fifth column. The table of forms has a sixth. */
#define FIRST_OF(first, ...) first
#define ROW(value, name, version, vendor, ...)                                                     \
    case value: return FIRST_OF(__VA_ARGS__, 0);

dwk_classes dwk_attribute_classes(uint64_t attribute)
{
    switch (attribute) {
#include "../tables/at.def"
    default: return UNKNOWN;
    }
}

static dwk_classes modern_form_classes(uint64_t form)
{
    switch (form) {
#include "../tables/form.def"
    default: return UNKNOWN;
    }
}

dwk_classes dwk_form_classes(uint64_t form, uint32_t version)
{
    dwk_classes classes = modern_form_classes(form);
    if (version < 4 && classes == BLOCK)
        return classes | EXPRLOC;
    if (version < 4 && (form == DWK_FORM_data4 || form == DWK_FORM_data8))
        return classes | ANY_OFFSET;
    return classes;
}

uint32_t dwk_language_lower_bound(uint64_t language)
{
    switch (language) {
#include "../tables/lang.def"
    default: return 0;
    }
}

dwk_family dwk_attribute_family(uint64_t attribute)
{
    switch (attribute) {
    case DWK_AT_accessibility: return DWK_FAMILY_ACCESS;
    case DWK_AT_APPLE_enum_kind: return DWK_FAMILY_APPLE_ENUM_KIND;
    case DWK_AT_APPLE_runtime_class:
    case DWK_AT_language: return DWK_FAMILY_LANG;
    case DWK_AT_calling_convention: return DWK_FAMILY_CC;
    case DWK_AT_decimal_sign: return DWK_FAMILY_DS;
    case DWK_AT_defaulted: return DWK_FAMILY_DEFAULTED;
    case DWK_AT_encoding: return DWK_FAMILY_ATE;
    case DWK_AT_endianity: return DWK_FAMILY_END;
    case DWK_AT_identifier_case: return DWK_FAMILY_ID;
    case DWK_AT_inline: return DWK_FAMILY_INL;
    case DWK_AT_language_name: return DWK_FAMILY_LNAME;
    case DWK_AT_ordering: return DWK_FAMILY_ORD;
    case DWK_AT_virtuality: return DWK_FAMILY_VIRTUALITY;
    case DWK_AT_visibility: return DWK_FAMILY_VIS;
    default: return DWK_FAMILY_NONE;
    }
}
