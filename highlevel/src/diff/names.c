/* Names and paths, in forms that do not depend on who spelled them. */
#include "diff/inventory.h"

#include "query/types/types_internal.h"

#include <dwarf/highlevel/line.h>
#include <dwki/ascii.h>
#include <dwki/text.h>

#include <string.h>

enum {
    CHARACTER_COST = 8,
    FAILED_NAME_COST = 1 << 16,
};

const char *dwki_inventory_name(dwki_inventory *build, const dwk_die *die, uint32_t flags)
{
    const char *name;
    if (!dwki_inventory_check(build, dwk_die_name(die, &name, &build->error)))
        return NULL;
    /* C has neither scopes nor templates, and its programs repeat many names. */
    if (flags != 0 && !(dwki_unit_language(die->unit).traits & DWKI_LANGUAGE_TAGGED_TYPES)) {
        dwki_text text = dwki_fixed_text(build->text, DWKI_DIFF_MAX_TEXT - 1);
        dwk_status status = dwk_die_name_print(die, flags, dwki_text_sink(&text), &build->error);
        if (!text.failed && dwki_inventory_check(build, status)) {
            build->text[text.used] = '\0';
            name = build->text;
        } else {
            dwki_inventory_charge(build, FAILED_NAME_COST);
        }
    }
    return dwki_inventory_charge(build, CHARACTER_COST * (uint64_t)strlen(name)) ? name : NULL;
}

const char *dwki_item_name(dwki_inventory *build, const dwki_item *item)
{
    bool is_function =
        item->die.tag == DWK_TAG_subprogram || item->die.tag == DWK_TAG_inlined_subroutine;
    uint32_t flags = is_function ? DWK_PRINT_HOLDER | DWK_PRINT_PARAMETERS : 0;
    return dwki_inventory_name(build, &item->die, item->function ? 0 : DWK_PRINT_QUALIFIED | flags);
}

/* GCC calls some anonymous types `._anon_7`. */
bool dwki_is_anonymous_type(const dwk_die *type)
{
    const char *name = dwki_die_name_or_empty(type);
    return name[0] == '\0' || name[0] == '.';
}

/* GCC writes `long unsigned int` and `char const`, and Clang `unsigned long` and `const char`. So
 * these words are added up, in any order. */
static bool add_modifier(const char *word, size_t size, uint64_t *modifiers)
{
    static const struct {
        const char *word;
        uint64_t weight;
    } known[] = {{"int", 0},         {"long", 1},           {"short", 1 << 8},
                 {"const", 1 << 16}, {"unsigned", 1 << 20}, {"volatile", 1 << 24}};
    for (size_t i = 0; i < DWKI_COUNT(known); i++) {
        if (known[i].word[0] == word[0] && strncmp(known[i].word, word, size) == 0 &&
            known[i].word[size] == '\0') {
            *modifiers = (*modifiers + known[i].weight) | (uint64_t)1 << 63;
            return true;
        }
    }
    return false;
}

/* Passes over the path in ` at /src/a.cc:3:14)`, and over the numbers unless they are wanted. */
static const char *skip_place(const char *at, bool with_positions)
{
    const char *end = at + 1;
    while (*end && !(*end == ')' && dwki_is_digit(end[-1])))
        end++;
    while (with_positions && (dwki_is_digit(end[-1]) || end[-1] == ':'))
        end--;
    return end;
}

uint64_t dwki_name_key(const char *name, bool with_positions)
{
    uint64_t key = 1, modifiers = 0;
    while (*name) {
        size_t size = 0;
        while (dwki_is_word(name[size]))
            size++;
        if (size > 0) {
            size_t kept = add_modifier(name, size, &modifiers) ? 0 : size;
            while (dwki_is_digit(name[0]) && strchr("uUlL", name[kept - 1]))
                kept--;
            for (size_t i = 0; i < kept; i++)
                key = dwki_hash_mix(key, (uint8_t)name[i]);
            name += size;
        } else if (*name == ' ') {
            name = strncmp(name, " at ", 4) == 0 ? skip_place(name, with_positions) : name + 1;
        } else {
            key = dwki_hash_mix(key, (uint8_t)*name);
            if (*name++ != ':') {
                key = dwki_hash_mix(key, modifiers);
                modifiers = 0;
            }
        }
    }
    return dwki_hash_mix(key, modifiers);
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* Appends each part of `path` and a slash to `whole`, resolving `.` and `..`. */
static size_t append_parts(char *whole, size_t used, const char *path)
{
    for (size_t size; *path; path += size + (path[size] != '\0')) {
        size = strcspn(path, "/\\");
        size_t last = used > 0 ? used - 1 : 0;
        bool goes_up = size == 2 && memcmp(path, "..", 2) == 0;
        while (goes_up && last > 0 && whole[last - 1] != '/')
            last--;
        if (goes_up && used > 1 && !(used - last == 3 && memcmp(whole + last, "..", 2) == 0)) {
            used = last;
        } else if ((size > 0 || used == 0) && !(size == 1 && *path == '.') &&
                   size < DWKI_DIFF_MAX_TEXT - used) {
            memcpy(whole + used, path, size);
            used += size;
            whole[used++] = '/';
        }
    }
    return used;
}

uint32_t dwki_file_by_path(dwki_inventory *build, const char *directory, const char *path)
{
    if (!dwki_inventory_charge(build, CHARACTER_COST * (uint64_t)strlen(path)))
        return 0;
    bool is_absolute = is_separator(path[0]) || (path[0] && path[1] == ':');
    size_t used = directory && !is_absolute ? append_parts(build->text, 0, directory) : 0;
    used = append_parts(build->text, used, path);
    if (used == 0)
        return 0;
    build->text[used - 1] = '\0';
    uint64_t key = dwki_key_mix_text(&build->work, 0, build->text);
    uint32_t known = dwki_item_count(build, DWKI_ITEM_FILE);
    uint32_t number = dwki_inventory_add(build, DWKI_ITEM_FILE, key, &(dwki_item){.name_key = key});
    if (number > known) {
        dwki_item_at(build, DWKI_ITEM_FILE, number)->path =
            dwki_arena_keep(&build->arena, build->text, used, 1, NULL);
        build->paths_digest += key;
    }
    return number;
}

uint32_t dwki_file_by_index(dwki_inventory *build, const dwk_unit *unit, uint64_t index)
{
    /* The complement keeps an index apart from the offsets of DIEs. */
    uint64_t *known = dwki_word_for(build, &build->unit_memo, dwki_pointer_key(unit, ~index));
    const char *path;
    if (known && *known == 0 &&
        dwki_inventory_check(build, dwk_unit_file_path(unit, index, &path, &build->error)))
        *known = dwki_file_by_path(build, NULL, path);
    return known ? (uint32_t)*known : 0;
}
