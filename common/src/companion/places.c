#include <dwki/companion_places.h>

#include <dwki/text.h>

#include <string.h>

enum {
    LONGEST_BUILD_ID = 64,
    MOST_TAILS = 16,
};

#define VISIT(places, ...) (places)->visit((places)->user, DWKI_PARTS(__VA_ARGS__))

static void visit_beside(const dwki_places *places, const char *first, const char *second,
                         const char *third)
{
    const char *real = places->real_directory;
    if (places->directory)
        VISIT(places, places->directory, first, second, third);
    if (real[0] && (!places->directory || strcmp(places->directory, real) != 0))
        VISIT(places, real, first, second, third);
}

static void visit_roots(const dwki_places *places, const char *prefix, const char *name,
                        const char *suffix)
{
    for (size_t i = 0; i < places->directory_count; i++)
        VISIT(places, places->directories[i], prefix, name, suffix);
    if (places->with_system)
        VISIT(places, DWKI_SYSTEM_DEBUG_ROOT, prefix, name, suffix);
}

void dwki_places_beside(const dwki_places *places, const char *name, const char *suffix)
{
    visit_beside(places, name, suffix, "");
}

void dwki_places_in_directories(const dwki_places *places, const char *name, const char *suffix)
{
    for (size_t i = 0; i < places->directory_count; i++)
        VISIT(places, places->directories[i], "/", name, suffix);
}

static void visit_nearby(const dwki_places *places, const char *name)
{
    dwki_places_beside(places, name, "");
    dwki_places_in_directories(places, name, "");
}

void dwki_places_by_build_id(const dwki_places *places, dwk_bytes id, const char *suffix)
{
    if (id.size < 2 || id.size > LONGEST_BUILD_ID)
        return;
    char name[2 * LONGEST_BUILD_ID + sizeof "/"] = "";
    dwki_text text = dwki_fixed_text(name, sizeof name);
    for (size_t i = 0; i < id.size; i++) {
        dwki_put_hex_digits(&text, id.data[i], 2);
        if (i == 0)
            dwki_put_char(&text, '/');
    }
    visit_roots(places, "/.build-id/", name, suffix);
}

void dwki_places_of_debug_file(const dwki_places *places, dwk_bytes build_id, const char *link_name)
{
    dwki_places_by_build_id(places, build_id, ".debug");
    if (!link_name)
        return;
    dwki_places_beside(places, link_name, "");
    dwki_places_beside(places, ".debug/", link_name);
    dwki_places_in_directories(places, link_name, "");
    if (places->real_directory[0])
        visit_roots(places, places->real_directory, link_name, "");
    if (places->directory && places->directory[0] == '/' &&
        strcmp(places->directory, places->real_directory) != 0)
        visit_roots(places, places->directory, link_name, "");
}

void dwki_places_of_supplement(const dwki_places *places, const char *name, dwk_bytes id)
{
    if (name[0] == '/')
        VISIT(places, name);
    else
        dwki_places_beside(places, name, "");
    dwki_places_by_build_id(places, id, ".debug");
    const char *shared = strstr(name, "/.dwz/");
    if (shared)
        visit_roots(places, "", shared, "");
    visit_nearby(places, dwki_base_name(name));
}

void dwki_places_of_package(const dwki_places *places, const char *owner)
{
    dwki_places_beside(places, owner, ".dwp");
    if (places->real_name[0]) {
        dwki_places_beside(places, places->real_name, ".dwp");
        visit_roots(places, places->real_directory, owner, ".dwp");
    }
    dwki_places_in_directories(places, owner, ".dwp");
}

/* A tree that was moved keeps some tail of each path. The longest is tried first. */
static void visit_tails(const dwki_places *places, const char *path)
{
    const char *tail = path + strspn(path, "/");
    for (unsigned tried = 0; tried < MOST_TAILS && strchr(tail, '/'); tried++) {
        visit_nearby(places, tail);
        tail = strchr(tail, '/') + 1;
    }
    visit_nearby(places, dwki_base_name(path));
}

void dwki_places_of_build_output(const dwki_places *places, const char *directory, const char *name)
{
    bool in_directory = name[0] != '/' && directory && directory[0];
    const char *prefix = in_directory ? directory : "";
    const char *separator = in_directory ? "/" : "";
    if ((in_directory ? directory : name)[0] != '/')
        visit_beside(places, prefix, separator, name);
    VISIT(places, prefix, separator, name);
    visit_tails(places, name);
}
