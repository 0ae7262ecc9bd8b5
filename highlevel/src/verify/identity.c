/* Version 1 of a finding's identity, as docs/gating.md defines it. Users store these in baselines,
 * so nothing here may change: another recipe is another version, computed beside this one. */
#include "verify/place.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/lowlevel/constants.h>

#include <string.h>

#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)
#define DIGITS "0123456789"

enum {
    RUST_HASH_DIGITS = 16,
    LONGEST_HASHED = 256, /* since every finding may have the same long names */
};

static void add_byte(uint64_t *hash, uint8_t byte)
{
    *hash = (*hash ^ byte) * FNV_PRIME;
}

/* Each part ends in a zero byte. */
static void add_part(uint64_t *hash, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        add_byte(hash, (uint8_t)text[i]);
    add_byte(hash, 0);
}

/* How much of `text`, which follows the character `before`, a compiler numbers anew in each build:
 * the 3 of `f.part.3`, `{closure#3}` and `$_3`, or the hash that ends a Rust symbol. */
static size_t serial_length(char before, const char *text)
{
    if (before == '.' || before == '#' || before == '$')
        return (*text == '_') + strspn(text + (*text == '_'), DIGITS);
    bool is_hash =
        strncmp(text, "17h", 3) == 0 && strspn(text + 3, DIGITS "abcdef") == RUST_HASH_DIGITS;
    return is_hash ? 3 + RUST_HASH_DIGITS : 0;
}

/* Template arguments are left out, since Clang spells a lambda with its path and line. */
static void add_name(uint64_t *hash, const char *name)
{
    for (size_t count = 0; *name && *name != '<' && count < LONGEST_HASHED; count++) {
        add_byte(hash, (uint8_t)*name);
        name += 1 + serial_length(*name, name + 1);
    }
    add_byte(hash, 0);
}

/* The last component of the first `size` bytes of a path. */
static const char *base_name(const char *path, size_t size)
{
    while (size > 0 && path[size - 1] != '/' && path[size - 1] != '\\')
        size--;
    return path + size;
}

/* rustc names a unit `src/lib.rs/@/HASH`. */
static void add_source(uint64_t *hash, const char *path)
{
    const char *mark = strstr(path, "/@/");
    const char *end = mark ? mark : path + strlen(path);
    const char *name = base_name(path, (size_t)(end - path));
    add_part(hash, name, (size_t)(end - name));
}

/* `x.o` for `lib.a(x.o)`, and `libx.so` for `libx.so.1.2`. */
static void add_file(uint64_t *hash, const char *path)
{
    size_t size = strlen(path);
    const char *member = size > 0 && path[size - 1] == ')' ? strrchr(path, '(') : NULL;
    const char *name = base_name(member ? member + 1 : path, member ? strlen(member + 1) : size);
    const char *version = strstr(name, ".so.");
    add_part(hash, name, version ? (size_t)(version - name) + 3 : strlen(name) - (member != NULL));
}

/* A definition outside its class or namespace is named as its declaration is. */
static bool step_outward(dwk_die *die)
{
    static const uint32_t links[] = {DWK_AT_abstract_origin, DWK_AT_specification};
    for (size_t i = 0; i < 2 && die->tag == DWK_TAG_subprogram; i++) {
        dwk_attr link;
        dwk_die target;
        if (dwk_die_attr(die, links[i], &link, NULL) == DWK_OK &&
            dwk_attr_reference(&link, &target, NULL) == DWK_OK)
            *die = target;
    }
    return dwk_die_parent(die, die, NULL) == DWK_OK;
}

static bool is_root(const dwk_die *die)
{
    return die->offset == dwk_unit_get_info(die->unit)->root_offset;
}

static void add_scopes(uint64_t *hash, dwk_die die)
{
    for (int level = 0; level < DWKI_PLACE_MAX_DEPTH && !is_root(&die); level++) {
        const char *name = dwki_place_name(&die);
        if (name)
            add_name(hash, name);
        if (!step_outward(&die))
            return;
    }
}

/* Code may come from whatever was inlined there, so its function's file stands for it. */
static const char *own_source(const dwk_finding_place *place, bool has_die)
{
    dwk_source_position declared;
    if (!has_die && place->function_die.unit &&
        dwk_die_declared_at(&place->function_die, &declared, NULL) == DWK_OK && declared.file)
        return declared.file;
    return place->source.file;
}

uint64_t dwki_finding_identity(const dwk_context *context, const dwk_finding *finding,
                               const dwk_finding_place *place)
{
    uint64_t hash = FNV_OFFSET_BASIS;
    add_part(&hash, finding->check->id, strlen(finding->check->id));
    bool has_die = place->die.unit && !is_root(&place->die);
    if (has_die || place->function_die.unit)
        add_scopes(&hash, has_die ? place->die : place->function_die);
    else if (place->function)
        add_name(&hash, place->function);

    const char *source = own_source(place, has_die);
    const char *file = dwk_context_name(context);
    if (source)
        add_source(&hash, source);
    else if (!place->function && !(has_die && place->name))
        add_file(&hash, file ? file : "");
    return hash;
}
