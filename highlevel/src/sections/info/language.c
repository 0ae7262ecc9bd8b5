#include "sections/info/language.h"

#include "sections/context/services.h"

enum {
    ASSEMBLY = DWKI_LANGUAGE_IS_ASSEMBLY,
    WIDE = DWKI_LANGUAGE_WIDE_PREFIXES,
    TAGGED = DWKI_LANGUAGE_TAGGED_TYPES | WIDE,
    LIKE_CXX = DWKI_LANGUAGE_NO_POINTER_CYCLES | DWKI_LANGUAGE_OVERLOADS | WIDE,
    LIKE_C = DWKI_LANGUAGE_NO_POINTER_CYCLES | DWKI_LANGUAGE_DISJOINT_MEMBERS | TAGGED,
};

/* A language whose DW_LANG and DW_LNAME constants are spelled alike. */
#define LANGUAGE(name, traits, ...)                                                                \
    {                                                                                              \
        DWK_LNAME_##name, traits,                                                                  \
        {                                                                                          \
            DWK_LANG_##name, __VA_ARGS__                                                           \
        }                                                                                          \
    }

static const struct language_row {
    uint16_t name;
    uint32_t traits;
    uint16_t codes[7]; /* of its editions; the rest are 0 */
} languages[] = {
    LANGUAGE(C, LIKE_C, DWK_LANG_C89, DWK_LANG_C99, DWK_LANG_C11, DWK_LANG_C17, DWK_LANG_C23),
    LANGUAGE(C_plus_plus, LIKE_CXX, DWK_LANG_C_plus_plus_03, DWK_LANG_C_plus_plus_11,
             DWK_LANG_C_plus_plus_14, DWK_LANG_C_plus_plus_17, DWK_LANG_C_plus_plus_20,
             DWK_LANG_C_plus_plus_23),
    LANGUAGE(Rust, DWKI_LANGUAGE_SUM_TYPES | DWKI_LANGUAGE_NAMED_REFERENCES, 0),
    LANGUAGE(Go, DWKI_LANGUAGE_ESCAPED_VARIABLES, 0),
    LANGUAGE(Assembly, ASSEMBLY, DWK_LANG_Mips_Assembler),
    {DWK_LNAME_Fortran,
     DWKI_LANGUAGE_BY_COLUMN | DWKI_LANGUAGE_HIDDEN_POINTERS | DWKI_LANGUAGE_IGNORES_CASE,
     {DWK_LANG_Fortran77, DWK_LANG_Fortran90, DWK_LANG_Fortran95, DWK_LANG_Fortran03,
      DWK_LANG_Fortran08, DWK_LANG_Fortran18, DWK_LANG_Fortran23}},
    {DWK_LNAME_Ada,
     DWKI_LANGUAGE_IGNORES_CASE | DWKI_LANGUAGE_FLAT_NAMES | DWKI_LANGUAGE_INDEXES_BY_POSITION,
     {DWK_LANG_Ada83, DWK_LANG_Ada95, DWK_LANG_Ada2005, DWK_LANG_Ada2012}},
    {DWK_LNAME_Cobol, 0, {DWK_LANG_Cobol74, DWK_LANG_Cobol85}},
    {DWK_LNAME_OpenCL_C, TAGGED, {DWK_LANG_OpenCL}},
    {DWK_LNAME_Pascal, 0, {DWK_LANG_Pascal83}},
    LANGUAGE(RenderScript, 0, DWK_LANG_GOOGLE_RenderScript),
    LANGUAGE(BLISS, 0, 0),
    LANGUAGE(C_sharp, 0, 0),
    LANGUAGE(CPP_for_OpenCL, 0, 0),
    LANGUAGE(Crystal, 0, 0),
    LANGUAGE(D, DWKI_LANGUAGE_UTF8, 0),
    LANGUAGE(Dylan, 0, 0),
    LANGUAGE(GLSL, 0, 0),
    LANGUAGE(GLSL_ES, 0, 0),
    LANGUAGE(Haskell, 0, 0),
    LANGUAGE(HLSL, 0, 0),
    LANGUAGE(Hylo, 0, 0),
    LANGUAGE(Java, 0, 0),
    LANGUAGE(Julia, 0, 0),
    LANGUAGE(Kotlin, 0, 0),
    LANGUAGE(Metal, 0, 0),
    LANGUAGE(Modula2, 0, 0),
    LANGUAGE(Modula3, 0, 0),
    LANGUAGE(Mojo, 0, 0),
    LANGUAGE(Move, 0, 0),
    LANGUAGE(ObjC, TAGGED, 0),
    LANGUAGE(ObjC_plus_plus, DWKI_LANGUAGE_OVERLOADS | WIDE, 0),
    LANGUAGE(OCaml, 0, 0),
    LANGUAGE(OpenCL_CPP, 0, 0),
    LANGUAGE(PLI, 0, 0),
    LANGUAGE(Python, 0, 0),
    LANGUAGE(Ruby, 0, 0),
    LANGUAGE(Swift, 0, 0),
    LANGUAGE(SYCL, 0, 0),
    LANGUAGE(UPC, TAGGED, 0),
    LANGUAGE(Zig, DWKI_LANGUAGE_COMPILE_TIME_TYPES, 0),
};

static dwki_language language_of(const struct language_row *row, uint16_t code)
{
    return (dwki_language){row->name, code, (uint16_t)dwk_language_lower_bound(code), row->traits};
}

static dwki_language language_by_code(uint16_t code)
{
    for (size_t i = 0; i < DWKI_COUNT(languages); i++)
        for (size_t j = 0; j < DWKI_COUNT(languages[i].codes) && languages[i].codes[j]; j++)
            if (languages[i].codes[j] == code)
                return language_of(&languages[i], code);
    return language_of(&(struct language_row){0}, code);
}

static dwki_language language_by_name(uint16_t name)
{
    for (size_t i = 0; i < DWKI_COUNT(languages); i++)
        if (languages[i].name == name)
            return language_of(&languages[i], languages[i].codes[0]);
    return (dwki_language){.name = name};
}

static bool is_known(dwki_language language)
{
    return language.name != 0 || language.code != 0;
}

/* 0 unless the root has the attribute, with a value that can name a language. */
static uint16_t read_code(const dwk_die *root, uint32_t attribute)
{
    uint64_t code;
    return dwk_die_unsigned(root, attribute, &code, NULL) == DWK_OK && code <= UINT16_MAX
               ? (uint16_t)code
               : 0;
}

/* Where both are given, DW_AT_language may be only the nearest language that DWARF 5 has. */
static dwki_language stated_language(const dwk_die *root)
{
    dwki_language coded = language_by_code(read_code(root, DWK_AT_language));
    if (!dwk_die_has_attr(root, DWK_AT_language_name))
        return coded;
    dwki_language named = language_by_name(read_code(root, DWK_AT_language_name));
    return named.name != coded.name && (named.code != 0 || !is_known(coded)) ? named : coded;
}

/* The languages that the partial units of a program and of its supplementary file take, by each
 * unit's index. Of several importers, the first decides. */
typedef struct imported_languages {
    const dwk_context *files[2];
    dwki_language *languages[2];
} imported_languages;

/* NULL for a unit of any other file. */
static dwki_language *slot_of(const imported_languages *imports, const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    for (size_t i = 0; i < DWKI_COUNT(imports->files); i++)
        if (imports->files[i] == info->context)
            return &imports->languages[i][info->index];
    return NULL;
}

typedef struct import_walk {
    imported_languages *imports;
    dwki_memory *memory;
    bool reads_all_dies;
    DWKI_ARRAY(dwk_die) pending; /* roots whose imports are still to be followed */
} import_walk;

static bool leaves_unit(uint32_t form)
{
    return form == DWK_FORM_ref_addr || form == DWK_FORM_GNU_ref_alt || form == DWK_FORM_ref_sup4 ||
           form == DWK_FORM_ref_sup8;
}

/* Passes `language` on to each partial unit that a DIE refers to and that has none yet. */
static dwk_status follow_references(import_walk *walk, const dwk_die *die, dwki_language language,
                                    dwk_error *error)
{
    dwk_attr_iter attrs = dwk_attr_begin(die);
    dwk_attr attr;
    while (dwk_attr_next(&attrs, &attr, NULL) == DWK_OK) {
        dwk_die target;
        if (!leaves_unit(attr.form) || dwk_attr_reference(&attr, &target, NULL) != DWK_OK)
            continue;
        dwki_language *slot = slot_of(walk->imports, target.unit);
        if (!slot || is_known(*slot) || dwk_unit_root(target.unit, &target, NULL) != DWK_OK ||
            target.tag != DWK_TAG_partial_unit)
            continue;
        *slot = language;
        DWKI_TRY(DWKI_PUSH(walk->memory, &walk->pending, error, target));
    }
    return DWK_OK;
}

static dwk_status follow_imports(import_walk *walk, dwk_die root, dwki_language language,
                                 dwk_error *error)
{
    dwk_die_iter dies = dwk_die_begin_at(&root, walk->reads_all_dies ? 0 : DWK_WALK_CHILDREN);
    dwk_die die;
    while (dwk_die_next(&dies, &die, NULL) == DWK_OK &&
           (walk->reads_all_dies || die.tag == DWK_TAG_imported_unit))
        DWKI_TRY(follow_references(walk, &die, language, error));
    return DWK_OK;
}

static dwk_status follow_all_imports(import_walk *walk, dwk_error *error)
{
    dwk_unit_iter units = dwk_unit_begin(walk->imports->files[0]);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        dwk_die root;
        if (status != DWK_OK || dwk_unit_root(unit, &root, NULL) != DWK_OK)
            continue;
        dwki_language language = stated_language(&root);
        if (is_known(language))
            DWKI_TRY(follow_imports(walk, root, language, error));
        while (walk->pending.count > 0)
            DWKI_TRY(
                follow_imports(walk, walk->pending.items[--walk->pending.count], language, error));
    }
    return DWK_OK;
}

static dwk_status build_imports(const dwk_context *program, bool reads_all_dies, dwki_arena *arena,
                                void **result, dwk_error *error)
{
    imported_languages *imports = dwki_arena_allocate(arena, 1, sizeof *imports, error);
    if (!imports)
        return DWK_E_NO_MEMORY;
    size_t counts[2];
    DWKI_TRY(dwk_unit_count(program, &counts[0], error));
    imports->files[0] = program;
    if (dwk_context_supplement(program, &imports->files[1], NULL) != DWK_OK ||
        dwk_unit_count(imports->files[1], &counts[1], NULL) != DWK_OK)
        imports->files[1] = NULL;
    for (size_t i = 0; i < DWKI_COUNT(counts) && imports->files[i]; i++) {
        imports->languages[i] = dwki_arena_allocate(arena, counts[i], sizeof(dwki_language), error);
        if (!imports->languages[i])
            return DWK_E_NO_MEMORY;
    }
    import_walk walk = {
        .imports = imports, .memory = arena->memory, .reads_all_dies = reads_all_dies};
    dwk_status status = follow_all_imports(&walk, error);
    dwki_release(walk.memory, walk.pending.items);
    *result = imports;
    return status;
}

static dwk_status build_leading_imports(const void *program, dwki_arena *arena, void **result,
                                        dwk_error *error)
{
    return build_imports(program, false, arena, result, error);
}

static dwk_status build_all_imports(const void *program, dwki_arena *arena, void **result,
                                    dwk_error *error)
{
    return build_imports(program, true, arena, result, error);
}

/* dwz puts a unit's imports before its other children, so those seldom need to be read. But it does
 * not import every unit that it refers to, and then a reference counts as an import. */
static dwki_language imported_language(const dwk_unit *unit)
{
    static const dwki_cache searches[] = {{build_leading_imports}, {build_all_imports}};
    const dwk_context *file = dwk_unit_get_info(unit)->context;
    for (size_t i = 0; i < DWKI_COUNT(searches); i++) {
        void *imports;
        if (dwki_context_cached(dwki_context_program(file), &searches[i], &imports, NULL) != DWK_OK)
            break;
        const dwki_language *slot = slot_of(imports, unit);
        if (slot && is_known(*slot))
            return *slot;
    }
    return (dwki_language){0};
}

dwki_language dwki_unit_language(const dwk_unit *unit)
{
    dwk_die root;
    if (dwk_unit_root(unit, &root, NULL) != DWK_OK)
        return (dwki_language){0};
    dwki_language language = stated_language(&root);
    return is_known(language) || root.tag != DWK_TAG_partial_unit ? language
                                                                  : imported_language(unit);
}

static uint64_t bit_of_language(uint16_t name)
{
    return (uint64_t)1 << name % 64;
}

/* A skeleton's language is in another file, so it may be any. */
static dwk_status build_language_set(const void *file, dwki_arena *arena, void **result,
                                     dwk_error *error)
{
    uint64_t *set = *result = dwki_arena_allocate(arena, 1, sizeof *set, error);
    if (!set)
        return DWK_E_NO_MEMORY;
    const dwk_context *mapped;
    if (dwk_context_mapped_object_by_index(file, 0, &mapped, NULL) != DWK_END)
        *set = UINT64_MAX;
    dwk_unit_iter units = dwk_unit_begin(file);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        dwk_die root;
        if (status != DWK_OK || dwk_unit_root(unit, &root, NULL) != DWK_OK ||
            root.tag == DWK_TAG_partial_unit)
            continue;
        dwki_language language = stated_language(&root);
        *set |= is_known(language) ? bit_of_language(language.name) : UINT64_MAX;
    }
    return DWK_OK;
}

bool dwki_file_may_have_language(const dwk_context *file, uint16_t name)
{
    static const dwki_cache cache = {build_language_set};
    void *set;
    return name == 0 || dwki_context_cached(file, &cache, &set, NULL) != DWK_OK ||
           *(const uint64_t *)set & bit_of_language(name);
}

dwk_status dwk_unit_language(const dwk_unit *unit, uint32_t *language, dwk_error *error)
{
    dwk_die root;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    dwki_memory_watch watch = dwki_die_watch(&root);
    *language = dwki_unit_language(unit).name;
    return dwki_watch_end(watch, *language != 0 ? DWK_OK : DWK_NOT_FOUND, error);
}
