#include "inputs.h"
#include "debuginfod.h"
#include "tool.h"

#include <dwarf/object/archive.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPTION_DIRECTORY = 256,
    OPTION_NO_MMAP,
    OPTION_DEBUGINFOD,
};

static dwk_object_options object_options = {.struct_size = sizeof object_options};
static dwk_search_options search = {.struct_size = sizeof search};

dwk_context_options tool_context_options(void)
{
    return (dwk_context_options){
        .struct_size = sizeof(dwk_context_options), .object = &object_options, .search = &search};
}

void tool_place_code_at_zero(void)
{
    object_options.flags |= DWK_OBJECT_CODE_AT_ZERO;
}

bool tool_add_debug_directory(const char *directory)
{
    const char **directories = (const char **)reallocarray(
        (void *)search.directories, search.directory_count + 1, sizeof directory);
    if (!directories)
        return false;
    directories[search.directory_count++] = directory;
    search.directories = directories;
    return true;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    switch (key) {
    case OPTION_NO_MMAP: object_options.flags |= DWK_OBJECT_READ; break;
    case OPTION_DIRECTORY:
        if (!tool_add_debug_directory(argument))
            argp_failure(state, TOOL_CANNOT_RUN, errno, "cannot read the options");
        break;
    case OPTION_DEBUGINFOD: {
        const char *problem = tool_use_debuginfod(&search);
        if (problem)
            tool_report("warning", &(dwk_error){.status = DWK_E_MISSING,
                                                .what = "--debuginfod has no effect",
                                                .detail = problem});
        break;
    }
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option options[] = {
    {"debug-file-directory", OPTION_DIRECTORY, "DIR", 0, "Also look for companion files in DIR", 0},
    {"debuginfod", OPTION_DEBUGINFOD, NULL, 0, "Download missing files from DEBUGINFOD_URLS", 0},
    {"no-mmap", OPTION_NO_MMAP, NULL, 0, "Read files into memory, as they may change", 0},
    {0},
};

static const struct argp parser = {.options = options, .parser = parse_option};

const struct argp_child tool_input_parsers[] = {{&parser, 0, "Opening files:", 9}, {0}};

static int report(const tool_inputs *inputs, const dwk_error *error, bool in_archive)
{
    if (inputs->report)
        inputs->report(inputs->user, error);
    else
        tool_report("error", error);
    bool damaged = error->status == DWK_E_TRUNCATED || error->status == DWK_E_MALFORMED ||
                   error->status == DWK_E_OVERFLOW;
    return damaged || in_archive ? TOOL_BAD_INPUT : TOOL_CANNOT_RUN;
}

static dwk_status open_archive(const char *path, dwk_archive **archive, dwk_error *error)
{
    if (strcmp(path, "-") == 0)
        return dwk_archive_open_descriptor(STDIN_FILENO, path, &object_options, archive, error);
    return dwk_archive_open(path, &object_options, archive, error);
}

/* Apple's names for variants, such as `arm64e` and `armv7s`, pick those slices alone. */
static bool names_slice(const char *name, const char *slice, dwk_arch arch)
{
    if (strcasecmp(name, slice) == 0)
        return true;
    bool variant = strncasecmp(name, "armv", 4) == 0 || strncasecmp(name, "arm64", 5) == 0 ||
                   strncasecmp(name, "x86_64", 6) == 0;
    return !variant && arch != DWK_ARCH_UNKNOWN && dwk_arch_from_name(name, NULL) == arch;
}

/* `slice` is NULL for a file that is not Mach-O. */
static bool is_wanted(const tool_inputs *inputs, const char *slice, dwk_arch arch)
{
    for (size_t i = 0; slice && i < inputs->arch_count; i++) {
        if (names_slice(inputs->archs[i], slice, arch))
            return true;
    }
    return !slice || inputs->arch_count == 0;
}

static int report_no_slice(const char *path, const tool_inputs *inputs)
{
    dwk_error error = {.status = DWK_E_MISSING,
                       .what = "the file has no slice for the architecture",
                       .file = path,
                       .detail = inputs->archs[0]};
    return report(inputs, &error, false);
}

static int visit_members(const char *path, const dwk_archive *archive, const tool_inputs *inputs)
{
    int code = TOOL_SUCCESS;
    size_t passed_over = 0;
    size_t index = 0;
    const dwk_archive_entry *member;
    dwk_error error;
    dwk_status status;
    for (; (status = dwk_archive_member_by_index(archive, index, &member, &error)) == DWK_OK;
         index++) {
        dwk_object *object;
        if (dwk_archive_open_member(archive, index, &object, &error) != DWK_OK) {
            code = tool_worse(code, report(inputs, &error, member->name != NULL));
            continue;
        }
        const dwk_object_info *info = dwk_object_get_info(object);
        if (is_wanted(inputs, info->arch_name, info->arch))
            code = tool_worse(code, inputs->visit(inputs->user, object));
        else
            passed_over++;
        dwk_object_close(object);
    }
    if (status != DWK_END)
        return tool_worse(code, report(inputs, &error, true));
    return index > 0 && passed_over == index ? report_no_slice(path, inputs) : code;
}

static int visit_file(const char *path, const tool_inputs *inputs)
{
    dwk_archive *archive;
    dwk_error error;
    if (open_archive(path, &archive, &error) != DWK_OK)
        return report(inputs, &error, false);
    int code = visit_members(path, archive, inputs);
    dwk_archive_close(archive);
    return code;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

int tool_visit_inputs(const char *path, const tool_inputs *inputs)
{
    char folder[PATH_MAX];
    const char *separator = *path && path[strlen(path) - 1] == '/' ? "" : "/";
    int size = snprintf(folder, sizeof folder, "%s%sContents/Resources/DWARF", path, separator);
    struct dirent **entries = NULL;
    int count = size < PATH_MAX ? scandir(folder, &entries, is_visible, alphasort) : 0;
    int code = count > 0 ? TOOL_SUCCESS : visit_file(path, inputs);
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX + NAME_MAX + 1];
        snprintf(file, sizeof file, "%s/%s", folder, entries[i]->d_name);
        code = tool_worse(code, visit_file(file, inputs));
        free(entries[i]);
    }
    free((void *)entries);
    return code;
}

bool tool_is_object_file(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return false;
    dwk_archive *archive = NULL;
    dwk_object *object = NULL;
    const dwk_archive_entry *member = NULL;
    dwk_status status = dwk_archive_open(path, NULL, &archive, NULL);
    if (status == DWK_OK)
        status = dwk_archive_member_by_index(archive, 0, &member, NULL);
    if (status == DWK_OK && !member->name)
        status = dwk_archive_open_member(archive, 0, &object, NULL);
    dwk_object_close(object);
    dwk_archive_close(archive);
    return status != DWK_E_IO && status != DWK_E_NOT_OBJECT;
}

static dwk_object *open_only_member(const char *path, const dwk_archive *archive,
                                    const tool_inputs *inputs)
{
    dwk_object *object = NULL;
    const dwk_archive_entry *member = NULL;
    dwk_error error;
    dwk_status status;
    size_t index = 0;
    while ((status = dwk_archive_member_by_index(archive, index, &member, &error)) == DWK_OK &&
           !is_wanted(inputs, member->slice, member->arch))
        index++;
    if (status == DWK_END && index > 0) {
        report_no_slice(path, inputs);
    } else if (status == DWK_END || (status == DWK_OK && member->name)) {
        error = (dwk_error){.status = DWK_E_NOT_OBJECT,
                            .what = "it is an archive: extract the member that you want",
                            .file = path};
        report(inputs, &error, false);
    } else if (status != DWK_OK ||
               dwk_archive_open_member(archive, index, &object, &error) != DWK_OK) {
        report(inputs, &error, false);
    }
    return object;
}

dwk_object *tool_open_one(const char *path, const tool_inputs *inputs)
{
    dwk_archive *archive;
    dwk_error error;
    if (open_archive(path, &archive, &error) != DWK_OK) {
        report(inputs, &error, false);
        return NULL;
    }
    dwk_object *object = open_only_member(path, archive, inputs);
    dwk_archive_close(archive);
    return object;
}

dwk_object *tool_open_input(const char *path, const char *arch)
{
    return tool_open_one(path, &(tool_inputs){.archs = &arch, .arch_count = arch ? 1 : 0});
}
