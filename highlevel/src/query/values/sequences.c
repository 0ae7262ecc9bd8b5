/* Structures that stand for arrays and strings. DWARF has no word for them, so each compiler's
 * convention is a row of the table at the end. */
#include "query/values/datum.h"

enum {
    MAX_WRAPPERS = 8, /* structures around a pointer or around the bytes of a string */
    GO_SLICE = 23,    /* DW_AT_go_kind, as Go's package reflect numbers them */
    GO_STRING = 24,
};

typedef enum slice_kind {
    NO_SLICE,
    SLICE_OF_ELEMENTS,
    SLICE_OF_TEXT
} slice_kind;

typedef struct slice_convention {
    uint32_t language;
    const char *pointer, *length; /* the names of the members */
    slice_kind (*recognise)(const dwk_die *type);
    dwk_status (*shape)(const dwk_datum *slice, const struct slice_convention *convention,
                        dwki_array_shape *shape, dwki_reading *reading);
} slice_convention;

static bool find_member_type(const dwk_die *structure, const char *name, dwk_die *type)
{
    dwk_member member;
    return dwki_type_own_member(structure, name, &member, NULL) == DWK_OK &&
           dwk_type_peel(&member.type, type, NULL, NULL) == DWK_OK;
}

static bool find_pointee_type(const dwk_die *structure, const char *name, dwk_die *type)
{
    return find_member_type(structure, name, type) && type->tag == DWK_TAG_pointer_type &&
           dwk_type_of(type, type, NULL) == DWK_OK;
}

static dwk_status first_member(const dwk_die *structure, dwk_member *member, dwk_error *error)
{
    dwk_type_iter members = {.children_ = dwk_die_begin_at(structure, DWK_WALK_CHILDREN)};
    dwk_status status = dwk_member_next(&members, member, error);
    return status == DWK_END ? DWK_NOT_FOUND : status;
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool has_prefix = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

/* Rust */

/* `Path`, `OsStr` and `CStr` are structures of no size around a string's first byte. */
static bool unwrap_bytes(dwk_die *type)
{
    dwk_member member;
    uint64_t size;
    for (unsigned depth = 0; depth < MAX_WRAPPERS && type->tag == DWK_TAG_structure_type; depth++) {
        if (dwk_type_size(type, &size, NULL) != DWK_OK || size != 0 ||
            first_member(type, &member, NULL) != DWK_OK)
            return false;
        *type = member.type;
    }
    return type->tag == DWK_TAG_base_type && dwk_type_size(type, &size, NULL) == DWK_OK &&
           size == 1;
}

/* A pointer to any other type of unknown size has the same members, so the name decides. */
static slice_kind recognise_rust_pointer(const dwk_die *type)
{
    static const char *const pointers[] = {"&mut ", "&", "*const ", "*mut ", "alloc::boxed::Box<"};
    const char *name = dwki_die_name_or_empty(type);
    size_t i = 0;
    while (i < DWKI_COUNT(pointers) && !skip_prefix(&name, pointers[i]))
        i++;
    dwk_die element;
    if (i == DWKI_COUNT(pointers) || !find_pointee_type(type, "data_ptr", &element))
        return NO_SLICE;
    if (name[0] == '[')
        return SLICE_OF_ELEMENTS;
    return unwrap_bytes(&element) ? SLICE_OF_TEXT : NO_SLICE;
}

static bool is_in_module(const dwk_die *type, const char *crate, const char *module)
{
    dwk_die scope;
    return dwk_die_parent(type, &scope, NULL) == DWK_OK &&
           strcmp(dwki_die_name_or_empty(&scope), module) == 0 &&
           dwk_die_parent(&scope, &scope, NULL) == DWK_OK &&
           strcmp(dwki_die_name_or_empty(&scope), crate) == 0;
}

static slice_kind recognise_rust_vector(const dwk_die *type)
{
    const char *name = dwki_die_name_or_empty(type);
    return skip_prefix(&name, "Vec<") && is_in_module(type, "alloc", "vec") ? SLICE_OF_ELEMENTS
                                                                            : NO_SLICE;
}

static slice_kind recognise_rust_string(const dwk_die *type)
{
    return strcmp(dwki_die_name_or_empty(type), "String") == 0 &&
                   is_in_module(type, "alloc", "string")
               ? SLICE_OF_TEXT
               : NO_SLICE;
}

/* Go and D */

static slice_kind recognise_go_kind(const dwk_die *type, uint64_t wanted, slice_kind result)
{
    uint64_t kind;
    return dwk_die_unsigned(type, DWK_AT_GO_kind, &kind, NULL) == DWK_OK && kind == wanted
               ? result
               : NO_SLICE;
}

static slice_kind recognise_go_string(const dwk_die *type)
{
    return recognise_go_kind(type, GO_STRING, SLICE_OF_TEXT);
}

static slice_kind recognise_go_slice(const dwk_die *type)
{
    return recognise_go_kind(type, GO_SLICE, SLICE_OF_ELEMENTS);
}

static slice_kind recognise_gccgo_string(const dwk_die *type)
{
    dwk_die element;
    return find_pointee_type(type, "__data", &element) ? SLICE_OF_TEXT : NO_SLICE;
}

static slice_kind recognise_gccgo_slice(const dwk_die *type)
{
    dwk_die element;
    return find_pointee_type(type, "__values", &element) ? SLICE_OF_ELEMENTS : NO_SLICE;
}

static slice_kind recognise_d_array(const dwk_die *type)
{
    const char *name = dwki_die_name_or_empty(type);
    dwk_die element;
    if (!(name[0] == '\0' || strstr(name, "[]") || strstr(name, "string")) ||
        !find_pointee_type(type, "ptr", &element))
        return NO_SLICE;
    return dwki_is_character_type(&element) ? SLICE_OF_TEXT : SLICE_OF_ELEMENTS;
}

/* Ada */

static slice_kind recognise_fat_pointer(const dwk_die *type)
{
    dwk_die array;
    if (!find_pointee_type(type, "P_ARRAY", &array) || array.tag != DWK_TAG_array_type)
        return NO_SLICE;
    return dwki_has_characters(&array) ? SLICE_OF_TEXT : SLICE_OF_ELEMENTS;
}

/* The array's type has bounds that are evaluated on the slice. */
static dwk_status shape_by_bounds(const dwk_datum *slice, const slice_convention *convention,
                                  dwki_array_shape *shape, dwki_reading *reading)
{
    dwk_datum pointer, array = *slice;
    dwk_datum_place data;
    DWKI_TRY(dwki_datum_own_member(slice, convention->pointer, &pointer, reading));
    DWKI_TRY(dwki_pointer_target(&pointer, &data, reading));
    if (dwki_is_in_memory(&data) && data.offset_ == 0)
        return dwki_fail_gap(reading, DWK_GAP_NOT_ALLOCATED);
    DWKI_TRY(dwk_type_of(&pointer.bare_, &array.bare_, &reading->error));
    return dwki_array_shape_at(&array, data, shape, reading);
}

/* Pointers with lengths */

/* The first pointer in a datum, through any structures around it. */
static dwk_status find_pointer(dwk_datum *datum, unsigned depth, dwki_reading *reading)
{
    if (datum->kind == DWK_DATUM_POINTER)
        return DWK_OK;
    dwk_datum_iter members = dwk_datum_members_begin(datum);
    dwk_member member;
    dwk_status status = DWK_NOT_FOUND;
    while (status == DWK_NOT_FOUND && depth < MAX_WRAPPERS &&
           dwki_eval_may_start(&reading->budget) &&
           (status = dwki_datum_member_next(&members, &member, datum, reading)) == DWK_OK)
        status = find_pointer(datum, depth + 1, reading);
    return status == DWK_END ? DWK_NOT_FOUND : status;
}

/* `element` is NULL for the type that the pointer points to. */
static dwk_status shape_of_elements(const dwk_datum *slice, const slice_convention *convention,
                                    const dwk_die *element, dwki_array_shape *shape,
                                    dwki_reading *reading)
{
    dwk_datum member;
    dwk_datum_place data = {0};
    dwk_die type;
    uint64_t count;
    DWKI_TRY(dwki_datum_own_member(slice, convention->length, &member, reading));
    DWKI_TRY(dwki_datum_word(&member, &count, reading));
    DWKI_TRY(dwki_datum_own_member(slice, convention->pointer, &member, reading));
    DWKI_TRY(find_pointer(&member, 0, reading));
    if (count > 0)
        DWKI_TRY(dwki_pointer_target(&member, &data, reading));
    DWKI_TRY(dwk_type_of(element ? element : &member.bare_, &type, &reading->error));
    if (slice->is_text && type.tag == DWK_TAG_structure_type && !unwrap_bytes(&type))
        return DWK_NOT_FOUND;
    DWKI_TRY(dwki_datum_make(slice, &type, data, &shape->first, reading));
    return dwki_shape_of_row(shape, count, reading);
}

static dwk_status shape_by_length(const dwk_datum *slice, const slice_convention *convention,
                                  dwki_array_shape *shape, dwki_reading *reading)
{
    return shape_of_elements(slice, convention, NULL, shape, reading);
}

/* A Vec's pointer may be to bytes. The elements' type is its first parameter. */
static dwk_status shape_of_vector(const dwk_datum *vector, const slice_convention *convention,
                                  dwki_array_shape *shape, dwki_reading *reading)
{
    dwk_die parameter;
    DWKI_TRY(dwk_die_child(&vector->bare_, &parameter, &reading->error));
    while (parameter.tag != DWK_TAG_template_type_parameter)
        DWKI_TRY(dwk_die_sibling(&parameter, &parameter, &reading->error));
    return shape_of_elements(vector, convention, &parameter, shape, reading);
}

static dwk_status shape_of_string(const dwk_datum *string, const slice_convention *convention,
                                  dwki_array_shape *shape, dwki_reading *reading)
{
    dwk_datum vector;
    DWKI_TRY(dwki_datum_own_member(string, "vec", &vector, reading));
    return shape_of_vector(&vector, convention, shape, reading);
}

static const slice_convention conventions[] = {
    {DWK_LNAME_Rust, "data_ptr", "length", recognise_rust_pointer, shape_by_length},
    {DWK_LNAME_Rust, "buf", "len", recognise_rust_vector, shape_of_vector},
    {DWK_LNAME_Rust, "buf", "len", recognise_rust_string, shape_of_string},
    {DWK_LNAME_Go, "str", "len", recognise_go_string, shape_by_length},
    {DWK_LNAME_Go, "array", "len", recognise_go_slice, shape_by_length},
    {DWK_LNAME_Go, "__data", "__length", recognise_gccgo_string, shape_by_length},
    {DWK_LNAME_Go, "__values", "__count", recognise_gccgo_slice, shape_by_length},
    {DWK_LNAME_D, "ptr", "length", recognise_d_array, shape_by_length},
    {DWK_LNAME_Ada, "P_ARRAY", NULL, recognise_fat_pointer, shape_by_bounds},
};

void dwki_recognise_slice(dwk_datum *structure)
{
    uint32_t language = dwki_unit_language(structure->bare_.unit).name;
    for (uint32_t i = 0; i < DWKI_COUNT(conventions); i++) {
        slice_kind kind = conventions[i].language == language
                              ? conventions[i].recognise(&structure->bare_)
                              : NO_SLICE;
        if (kind != NO_SLICE) {
            structure->kind = DWK_DATUM_SLICE;
            structure->is_text = kind == SLICE_OF_TEXT;
            structure->convention_ = i;
            return;
        }
    }
}

dwk_status dwki_slice_shape(const dwk_datum *slice, dwki_array_shape *shape, dwki_reading *reading)
{
    const slice_convention *convention = &conventions[slice->convention_];
    return convention->shape(slice, convention, shape, reading);
}
