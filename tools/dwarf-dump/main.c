/* dwarf-dump: prints DWARF as llvm-dwarfdump does. */
#include "request.h"

#include "common/inputs.h"
#include "common/symbolize.h"
#include "common/tool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool print_demangled(void *user, const char *symbol, dwk_sink sink)
{
    (void)user;
    char *readable = tool_demangle_as(symbol, DMGL_AUTO | DMGL_DLANG | DMGL_ANSI | DMGL_PARAMS);
    if (!readable)
        return false;
    dwk_text_print(readable, sink);
    free(readable);
    return true;
}

static void print_uuid(FILE *output, const dwk_object_info *info)
{
    if (info->format != DWK_OBJECT_FORMAT_MACHO || info->build_id.size != 16)
        return;
    fputs("UUID: ", output);
    for (size_t i = 0; i < 16; i++)
        fprintf(output, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02X" : "%02X",
                info->build_id.data[i]);
    const char *arch = info->arch_name ? info->arch_name : "unknown";
    fprintf(output, " (%s) ", arch);
    /* A slice of a universal file is called `file(arch)`, and here the file alone is wanted. */
    char *name = strdup(info->name), *slice = name ? strrchr(name, '(') : NULL;
    size_t size = strlen(arch);
    if (slice && strncmp(slice + 1, arch, size) == 0 && strcmp(slice + 1 + size, ")") == 0)
        *slice = '\0';
    const char *path = name ? name : info->name;
    dwk_text_print(strcmp(path, "-") == 0 ? "<stdin>" : path, tool_sink(output));
    fputc('\n', output);
    free(name);
}

void print_title(FILE *output, const dwk_object_info *info)
{
    dwk_text_print(info->name, tool_sink(output));
    fprintf(output, ":\tfile format %s\n", info->format_name);
}

static void start_note(const dwk_object_info *info)
{
    fflush(stdout);
    fputs("dwarf-dump: note: ", stderr);
    dwk_text_print(info->name, tool_sink(stderr));
}

/* Says where the DWARF of a stripped file is. */
static void note_debug_file(const dwk_context *context, const dwk_object *object)
{
    const dwk_object_info *info = dwk_object_get_info(object);
    const dwk_object *debug_file;
    const dwk_debug_map_entry *mapped;
    dwk_error error;
    dwk_status status = dwk_context_debug_file(context, &debug_file, &error);
    if (status == DWK_OK) {
        start_note(info);
        fputs(" is stripped; its debug information is in ", stderr);
        dwk_text_print(dwk_object_get_info(debug_file)->name, tool_sink(stderr));
        fputc('\n', stderr);
    } else if (!info->has_dwarf &&
               dwk_object_debug_map_by_index(object, 0, &mapped, NULL) == DWK_OK) {
        start_note(info);
        fputs(" leaves its debug information in its objects, such as ", stderr);
        dwk_text_print(mapped->path, tool_sink(stderr));
        fputc('\n', stderr);
    } else if (status < 0) {
        tool_report("note", &error);
    }
}

static void note_unread_unwind(const dwk_object_info *info, const char *consequence)
{
    for (uint32_t bit = 1; dwk_unread_unwind_name(bit); bit <<= 1) {
        if (info->unread_unwind & bit) {
            start_note(info);
            fprintf(stderr, ": %s is not DWARF, and is not read%s\n", dwk_unread_unwind_name(bit),
                    consequence);
        }
    }
}

static void note_arm_tables(const dwk_context *context, const dwk_object_info *info)
{
    const dwk_section *index;
    if (dwk_context_section(context, DWK_SECTION_ARM_EXIDX, 0, &index, NULL) != DWK_OK)
        return;
    start_note(info);
    fputs(": .ARM.exidx is not DWARF; --arm-exidx shows it\n", stderr);
}

static bool is_split_file(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && (strcmp(extension, ".dwo") == 0 || strcmp(extension, ".dwp") == 0);
}

/* Whether LLVM gives a section that was asked for by name a heading even when it is absent. */
static bool always_has_heading(dwk_section_id id)
{
    return !is_split_file(dwk_section_name(id)) || id == DWK_SECTION_MACRO_DWO ||
           id == DWK_SECTION_MACINFO_DWO;
}

/* Whether the offset lies in a section of that option, or may lie in a split unit. */
static bool has_offset(const dump_request *request, const dwk_context *context, const char *option,
                       uint64_t offset)
{
    for (const section_option *each = section_options; each->name; each++) {
        for (size_t i = 0; i < 4 && each->ids[i] && strcmp(each->name, option) == 0; i++) {
            const dwk_section *section;
            for (uint32_t instance = 0;
                 dwk_context_section(context, each->ids[i], instance, &section, NULL) == DWK_OK;
                 instance++)
                if (offset < section->bytes.size)
                    return true;
        }
    }
    return request->dump.flags & DWK_DUMP_SPLIT_UNITS && strcmp(option, "debug-info") == 0;
}

static void check_offsets(const dump_request *request, const dwk_context *context)
{
    for (size_t i = 0; section_options[i].name; i++) {
        const section_option *option = &section_options[i];
        const section_choice *choice = &request->sections[i];
        if (!choice->has_offset || option->ids[0] == DWK_SECTION_LOC_DWO ||
            has_offset(request, context, option->name, choice->offset))
            continue;
        tool_report("warning", &(dwk_error){.status = DWK_E_ARGUMENT,
                                            .flags = DWK_ERROR_HAS_VALUE,
                                            .file = dwk_context_name(context),
                                            .what = "the offset is past the end of the section",
                                            .detail = dwk_section_name(option->ids[0]),
                                            .value = choice->offset});
    }
}

/* LLVM only warns of damage in units, line tables, strings and name indexes. */
static bool llvm_fails_on_damage(dwk_section_id id)
{
    switch (id) {
    case DWK_SECTION_ADDR:
    case DWK_SECTION_ARANGES:
    case DWK_SECTION_EH_FRAME:
    case DWK_SECTION_FRAME:
    case DWK_SECTION_LOC:
    case DWK_SECTION_LOC_DWO:
    case DWK_SECTION_LOCLISTS:
    case DWK_SECTION_LOCLISTS_DWO:
    case DWK_SECTION_RANGES:
    case DWK_SECTION_RNGLISTS:
    case DWK_SECTION_RNGLISTS_DWO:
    case DWK_SECTION_STR_OFFSETS:
    case DWK_SECTION_STR_OFFSETS_DWO: return true;
    default: return false;
    }
}

static void dump_sections(dump_request *request, const dwk_context *context,
                          const dwk_object_info *info)
{
    dwk_sink sink = tool_sink(request->output);
    for (size_t i = 0; section_options[i].name; i++) {
        const section_choice *choice = &request->sections[i];
        const dwk_section_id *ids = section_options[i].ids;
        bool is_dwarf = ids[0] != DWK_SECTION_GCC_EXCEPT_TABLE && ids[0] != DWK_SECTION_ARM_EXIDX;
        if (!choice->is_chosen && !(request->all_sections && is_dwarf))
            continue;
        for (size_t j = 0; j < 4 && ids[j] != DWK_SECTION_NONE; j++) {
            dwk_dump_options options = request->dump;
            if (!request->all_sections && !is_split_file(info->name) && always_has_heading(ids[j]))
                options.flags |= DWK_DUMP_EMPTY_SECTIONS;
            request->forgives_damage = request->like_llvm && !llvm_fails_on_damage(ids[j]);
            if (choice->has_offset)
                dwk_dump_section_at(context, ids[j], choice->offset, &options, sink, NULL);
            else
                dwk_dump_section(context, ids[j], &options, sink, NULL);
        }
        if (ids[0] == DWK_SECTION_FRAME || ids[0] == DWK_SECTION_GCC_EXCEPT_TABLE)
            note_unread_unwind(info,
                               is_dwarf ? "" : ", nor are the exception tables that it leads to");
        if (ids[0] == DWK_SECTION_FRAME)
            note_arm_tables(context, info);
    }
    check_offsets(request, context);
}

static void dump_context(dump_request *request, const dwk_context *context,
                         const dwk_object_info *info)
{
    if (!request->uuid || request->all_sections)
        print_title(request->output, info);
    if (request->has_lookup) {
        dump_by_address(request, context);
    } else if (request->names.count > 0) {
        dump_by_name(request, context);
    } else if (request->finds.count > 0) {
        dump_by_index(request, context);
    } else if (request->finds_all_apple) {
        dump_all_apple(request, context);
    } else {
        if (request->uuid || request->all_sections)
            print_uuid(request->output, info);
        dump_sections(request, context, info);
    }
}

static int dump_object(void *user, const dwk_object *object)
{
    dump_request *request = user;
    const dwk_object_info *info = dwk_object_get_info(object);
    if (request->section_sizes && !request->verify && !request->statistics) {
        print_section_sizes(request, object);
        return request->code;
    }
    dwk_context_options options = tool_context_options();
    options.flags = request->verify ? 0 : DWK_CONTEXT_OWN_SECTIONS;
    dwk_context *context;
    dwk_error error;
    if (!check(request, dwk_context_open_object(object, &options, &context, &error), &error))
        return request->code = tool_worse(request->code, TOOL_BAD_INPUT);
    request->forgives_damage = request->like_llvm && !request->verify;
    if (request->verify)
        verify_file(request, context, info);
    else if (request->statistics)
        print_statistics(request, context, object);
    else if (request->sources)
        dwk_dump_sources(context, &request->dump, tool_sink(request->output), NULL);
    else
        dump_context(request, context, info);
    request->forgives_damage = false;
    if (!request->uuid && !request->verify)
        note_debug_file(context, object);
    dwk_context_close(context);
    return request->code;
}

/* A file that lacks the slice which --arch names is valid, though it has not been verified. */
static void report_unopened(void *user, const dwk_error *error)
{
    dump_request *request = user;
    bool lacks_slice = error->status == DWK_E_MISSING && request->archs.count > 0 &&
                       error->detail == request->archs.words[0] && !request->verify;
    tool_report(lacks_slice ? "warning" : "error", error);
    request->has_unopened_file |= !lacks_slice;
}

static bool must_be_kept(const dump_request *request, const char *output_path)
{
    struct stat output, input;
    if (!output_path || stat(output_path, &output) != 0 || !S_ISREG(output.st_mode))
        return false;
    const char *problem = tool_is_object_file(output_path)
                              ? "the output would overwrite an object file, which may hold an "
                                "input's debug information"
                              : NULL;
    for (size_t i = 0; i < request->files.count; i++) {
        const char *path = request->files.words[i];
        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            problem = "the output would overwrite an input";
    }
    if (problem)
        tool_report("error",
                    &(dwk_error){.status = DWK_E_IO, .file = output_path, .what = problem});
    return problem != NULL;
}

static FILE *open_output(const dump_request *request)
{
    const char *path = request->output_path;
    if (must_be_kept(request, path) || must_be_kept(request, request->verify_json))
        return NULL;
    if (!path || strcmp(path, "-") == 0)
        return stdout;
    FILE *output = fopen(path, "w");
    if (!output)
        tool_report("error", &(dwk_error){.status = DWK_E_IO,
                                          .file = path,
                                          .what = "cannot write the file",
                                          .system_error = errno});
    return output;
}

static int dump_files(dump_request *request)
{
    bool by_terminal = !request->colour || strcmp(request->colour, "auto") == 0;
    if (by_terminal ? tool_wants_colour(request->output) : strcmp(request->colour, "always") == 0)
        request->dump.flags |= DWK_DUMP_COLOR;
    request->dump.report = report_problem;
    request->dump.user = request;
    request->dump.demangle = print_demangled;
    tool_inputs inputs = {.archs = request->archs.words,
                          .arch_count = request->archs.count,
                          .visit = dump_object,
                          .report = report_unopened,
                          .user = request};
    request->errors_by_check = json_object();
    for (size_t i = 0; i < request->files.count; i++) {
        request->has_unopened_file = false;
        int code = tool_visit_inputs(request->files.words[i], &inputs);
        if (request->has_unopened_file)
            request->code = tool_worse(request->code, code);
    }
    if (request->verify_json)
        write_verify_json(request);
    json_decref(request->errors_by_check);
    return tool_finish(request->output, request->code);
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-dump");
    dump_request request;
    parse_request(argc, argv, &request);
    request.output = open_output(&request);
    int code = request.output ? dump_files(&request) : TOOL_CANNOT_RUN;
    if (request.output && request.output != stdout)
        fclose(request.output);
    release_request(&request);
    return code;
}
