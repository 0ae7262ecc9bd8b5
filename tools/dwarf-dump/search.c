/* --name, --find and --lookup. */
#include "request.h"

#include "common/tool.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/names.h>

#include <stdlib.h>
#include <string.h>

/* Many DIEs may share a long name, and many skeletons a split unit. So a search starts with some
 * credit, each byte of a unit earns more, and each byte that may be read again and again costs. */
enum {
    FIRST_CREDIT = 16 << 20,
    CREDIT_PER_BYTE = 256,
    COPIED_BYTE_COST = 8,
    FREE_NAME_BYTES = 1024,
};

typedef struct name_search {
    const dump_request *request;
    int64_t credit;
    dwk_die *matches;
    size_t count;
    size_t capacity;
    int code;
} name_search;

static const dwk_error out_of_memory = {.status = DWK_E_NO_MEMORY, .what = "out of memory"};

static int report(dwk_status status, const dwk_error *error)
{
    if (status < 0)
        tool_report("error", error);
    return exit_code_of(status);
}

static int dump_dies(const dump_request *request, const dwk_die *dies, size_t count)
{
    dwk_sink sink = tool_sink(request->output);
    return exit_code_of(dwk_dump_dies(dies, count, &request->dump, sink, NULL));
}

static void note(name_search *search, dwk_status status, const dwk_error *error)
{
    search->code = tool_worse(search->code, report(status, error));
}

static bool goes_on(const name_search *search)
{
    return search->credit >= 0 && search->code != TOOL_CANNOT_RUN;
}

static bool matches(name_search *search, const char *name)
{
    const dump_request *request = search->request;
    size_t size = request->use_regex ? strlen(name) : 0;
    if (size > FREE_NAME_BYTES)
        search->credit -= (int64_t)(size - FREE_NAME_BYTES);
    for (size_t i = 0; i < request->names.count; i++) {
        const char *pattern = request->names.words[i];
        if ((request->use_regex     ? regexec(&request->patterns[i], name, 0, NULL, 0)
             : request->ignore_case ? strcasecmp(pattern, name)
                                    : strcmp(pattern, name)) == 0)
            return true;
    }
    return false;
}

static void add_match(name_search *search, const dwk_die *die)
{
    if (search->count == search->capacity) {
        size_t capacity = 2 * search->capacity + 16;
        dwk_die *grown = reallocarray(search->matches, capacity, sizeof *grown);
        if (!grown) {
            note(search, out_of_memory.status, &out_of_memory);
            return;
        }
        search->matches = grown;
        search->capacity = capacity;
    }
    search->matches[search->count++] = *die;
}

/* Of the names in a unit that cannot be read, the first is reported. */
static void search_unit(name_search *search, const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    const dwk_unit *first;
    bool is_copy =
        dwk_unit_by_index(info->context, info->index, &first, NULL) == DWK_OK && first != unit;
    search->credit += (is_copy ? -COPIED_BYTE_COST : CREDIT_PER_BYTE) * (int64_t)info->length;

    bool was_reported = false;
    dwk_die die;
    dwk_error error;
    dwk_status status = DWK_OK;
    dwk_die_iter walk = dwk_die_begin(unit, 0);
    while (goes_on(search) && (status = dwk_die_next(&walk, &die, &error)) == DWK_OK) {
        const char *name;
        dwk_status named = dwk_die_name(&die, &name, &error);
        if ((named == DWK_OK && matches(search, name)) ||
            (dwk_die_linkage_name(&die, &name, NULL) == DWK_OK && matches(search, name)))
            add_match(search, &die);
        if (!was_reported)
            note(search, named, &error);
        was_reported |= named < 0;
    }
    note(search, status, &error);
}

int dump_by_name(const dump_request *request, const dwk_context *context)
{
    name_search search = {.request = request, .credit = FIRST_CREDIT};
    const dwk_unit *unit, *split;
    dwk_error error;
    dwk_status status;
    dwk_unit_iter units = dwk_unit_begin(context);
    while (goes_on(&search) && (status = dwk_unit_next(&units, &unit, &error)) != DWK_END) {
        if (status == DWK_OK)
            search_unit(&search, unit);
        if (status == DWK_OK && (request->dump.flags & DWK_DUMP_SPLIT_UNITS)) {
            status = dwk_unit_split(unit, &split, &error);
            if (status == DWK_OK && split != unit)
                search_unit(&search, split);
        }
        note(&search, status, &error);
    }
    search.code = tool_worse(search.code, dump_dies(request, search.matches, search.count));
    free(search.matches);
    error = (dwk_error){
        .status = DWK_E_LIMIT,
        .file = dwk_context_name(context),
        .what = "past the limit on long names and split units that a search reads again"};
    note(&search, search.credit < 0 ? DWK_E_LIMIT : DWK_OK, &error);
    return search.code;
}

static void report_skipped(void *code, const dwk_error *error)
{
    *(int *)code = tool_worse(*(int *)code, report(error->status, error));
}

static int find_name(const dump_request *request, const dwk_context *context, const char *name)
{
    int code = TOOL_SUCCESS;
    dwk_name_options options = {.struct_size = sizeof options,
                                .kinds = DWK_NAME_ANY,
                                .jobs = request->dump.jobs,
                                .skipped = report_skipped,
                                .user = &code};
    dwk_die few[64], *dies = few;
    size_t count = 0, capacity = sizeof few / sizeof few[0];
    dwk_error error;
    dwk_status status = dwk_name_find(context, name, &options, dies, capacity, &count, &error);
    if (status == DWK_OK && count > capacity) {
        capacity = count;
        options.skipped = NULL;
        dies = calloc(capacity, sizeof *dies);
        if (!dies)
            return report(out_of_memory.status, &out_of_memory);
        status = dwk_name_find(context, name, &options, dies, capacity, &count, &error);
    }
    if (code == TOOL_SUCCESS)
        code = report(status, &error);
    if (status == DWK_OK)
        code = tool_worse(code, dump_dies(request, dies, count < capacity ? count : capacity));
    if (dies != few)
        free(dies);
    return code;
}

int dump_by_index(const dump_request *request, const dwk_context *context)
{
    int code = TOOL_SUCCESS;
    for (size_t i = 0; i < request->finds.count; i++)
        code = tool_worse(code, find_name(request, context, request->finds.words[i]));
    return code;
}

/* In an unlinked object the address is an offset, which each section of code may have. */
static dwk_status look_up_offset(const dump_request *request, const dwk_context *context)
{
    dwk_status outcome = DWK_NOT_FOUND;
    const dwk_object_section *section;
    for (size_t i = 0; (section = dwk_object_section_by_index(dwk_context_object(context), i));
         i++) {
        if (!(section->flags & DWK_OBJECT_SECTION_CODE) || request->lookup >= section->size)
            continue;
        dwk_status status = dwk_dump_lookup(context, section->address + request->lookup,
                                            &request->dump, tool_sink(request->output), NULL);
        outcome = status < outcome ? status : outcome;
    }
    return outcome;
}

int dump_by_address(const dump_request *request, const dwk_context *context)
{
    const dwk_object_info *info = dwk_object_get_info(dwk_context_object(context));
    dwk_status status = info->made_up_addresses
                            ? look_up_offset(request, context)
                            : dwk_dump_lookup(context, request->lookup, &request->dump,
                                              tool_sink(request->output), NULL);
    if (status != DWK_NOT_FOUND)
        return exit_code_of(status);
    tool_report("error", &(dwk_error){.status = status,
                                      .flags = DWK_ERROR_HAS_VALUE,
                                      .file = info->name,
                                      .what = "no unit covers the address",
                                      .value = request->lookup});
    return TOOL_BAD_INPUT;
}
