#include "ignore.h"

#include "common/text.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/type_name.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool matches(const char *glob, const char *text)
{
    return text && fnmatch(glob, text, 0) == 0;
}

/* The whole path, or its last components. */
static bool matches_path(const char *glob, const char *path)
{
    for (const char *rest = path; rest; rest = (rest = strpbrk(rest, "/\\")) ? rest + 1 : NULL) {
        if (matches(glob, rest))
            return true;
    }
    return false;
}

/* `lib.a(x.o)` also answers to `lib.a` and to `x.o`. */
static bool matches_object(const char *glob, const char *name)
{
    if (matches_path(glob, name))
        return true;
    const char *open = name ? strrchr(name, '(') : NULL;
    if (!open || name[strlen(name) - 1] != ')')
        return false;
    char *archive = tool_must_have(strndup(name, strlen(name) - 1));
    archive[open - name] = '\0';
    bool found = matches_object(glob, archive) || matches_path(glob, archive + (open - name) + 1);
    free(archive);
    return found;
}

static bool matches_file(const char *glob, result *found)
{
    return matches_object(glob, found->finding->file) ||
           matches_object(glob, dwk_context_name(found->context));
}

static bool matches_function(const char *glob, result *found)
{
    const dwk_finding_place *place = result_place(found);
    const dwk_die *die = &place->function_die;
    if (matches(glob, place->function))
        return true;
    if (!place->function || !die->unit)
        return false;
    const char *linkage_name;
    if (dwk_die_linkage_name(die, &linkage_name, NULL) == DWK_OK && matches(glob, linkage_name))
        return true;
    char qualified[4096] = "";
    FILE *stream = tool_must_have(fmemopen(qualified, sizeof qualified - 1, "w"));
    dwk_status status = dwk_die_name_print(die, DWK_PRINT_QUALIFIED, tool_sink(stream), NULL);
    return fclose(stream) == 0 && status == DWK_OK && matches(glob, qualified);
}

/* The file, or `file:line`. */
static bool matches_source(const char *glob, result *found)
{
    const dwk_source_position *source = &result_place(found)->source;
    if (!source->file)
        return false;
    char *with_line = tool_format("%s:%lu", source->file, (unsigned long)source->line);
    bool matched = matches_path(glob, source->file) || matches_path(glob, with_line);
    free(with_line);
    return matched;
}

static bool matches_producer(const char *glob, result *found)
{
    return matches(glob, result_place(found)->producer);
}

field_matcher *ignore_field(const char *name)
{
    static const struct {
        const char *name;
        field_matcher *matches;
    } fields[] = {{"function", matches_function},
                  {"file", matches_file},
                  {"source", matches_source},
                  {"producer", matches_producer}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (strcasecmp(name, fields[i].name) == 0)
            return fields[i].matches;
    }
    return NULL;
}

bool is_ignored(const ignore_rule *rules, size_t count, result *found)
{
    for (size_t i = 0; i < count; i++) {
        if (rules[i].check == found->finding->check && rules[i].matches(rules[i].glob, found))
            return true;
    }
    return false;
}
