/* --name, --find and --lookup. */
#include "request.h"

#include "common/tool.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/names.h>

#include <stdlib.h>
#include <string.h>

static int report(dwk_status status, const dwk_error *error)
{
    if (status < 0)
        tool_report("error", error);
    return exit_code_of(status);
}

static int dump_die(const dump_request *request, const dwk_die *die)
{
    return exit_code_of(dwk_dump_die(die, &request->dump, tool_sink(request->output), NULL));
}

static bool matches(const dump_request *request, const char *name)
{
    for (size_t i = 0; i < request->names.count; i++) {
        const char *pattern = request->names.words[i];
        if ((request->use_regex     ? regexec(&request->patterns[i], name, 0, NULL, 0)
             : request->ignore_case ? strcasecmp(pattern, name)
                                    : strcmp(pattern, name)) == 0)
            return true;
    }
    return false;
}

/* Of the names in a unit that cannot be read, the first is reported. */
static int search_unit(const dump_request *request, const dwk_unit *unit)
{
    int code = TOOL_SUCCESS, names_code = TOOL_SUCCESS;
    dwk_die die;
    dwk_error error;
    dwk_status status;
    dwk_die_iter walk = dwk_die_begin(unit, 0);
    while ((status = dwk_die_next(&walk, &die, &error)) == DWK_OK) {
        const char *name;
        dwk_status named = dwk_die_name(&die, &name, &error);
        if ((named == DWK_OK && matches(request, name)) ||
            (dwk_die_linkage_name(&die, &name, NULL) == DWK_OK && matches(request, name)))
            code = tool_worse(code, dump_die(request, &die));
        if (names_code == TOOL_SUCCESS)
            names_code = report(named, &error);
    }
    return tool_worse(tool_worse(code, names_code), report(status, &error));
}

int dump_by_name(const dump_request *request, const dwk_context *context)
{
    int code = TOOL_SUCCESS;
    const dwk_unit *unit, *split;
    dwk_error error;
    dwk_status status;
    dwk_unit_iter units = dwk_unit_begin(context);
    while ((status = dwk_unit_next(&units, &unit, &error)) != DWK_END) {
        if (status == DWK_OK)
            code = tool_worse(code, search_unit(request, unit));
        if (status == DWK_OK && (request->dump.flags & DWK_DUMP_SPLIT_UNITS)) {
            status = dwk_unit_split(unit, &split, &error);
            if (status == DWK_OK && split != unit)
                code = tool_worse(code, search_unit(request, split));
        }
        code = tool_worse(code, report(status, &error));
    }
    return code;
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
            return report(DWK_E_NO_MEMORY,
                          &(dwk_error){.status = DWK_E_NO_MEMORY, .what = "out of memory"});
        status = dwk_name_find(context, name, &options, dies, capacity, &count, &error);
    }
    if (code == TOOL_SUCCESS)
        code = report(status, &error);
    for (size_t i = 0; status == DWK_OK && i < count && i < capacity; i++)
        code = tool_worse(code, dump_die(request, &dies[i]));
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
    for (size_t i = 0; (section = dwk_object_section_at(dwk_context_object(context), i)); i++) {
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
