#include "snapshot.h"

#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_whole(const char *path, dwk_bytes *bytes)
{
    FILE *file = fopen(path, "rb");
    tool_text contents;
    FILE *copy = tool_text_begin(&contents);
    char block[BUFSIZ];
    for (size_t size; file && (size = fread(block, 1, sizeof block, file)) > 0;)
        fwrite(block, 1, size, copy);
    bool is_read = file && !ferror(file);
    if (!is_read)
        tool_report("error", &(dwk_error){.status = DWK_E_IO,
                                          .what = "cannot read the file",
                                          .file = path,
                                          .system_error = errno});
    if (file)
        fclose(file);
    bytes->data = (const uint8_t *)tool_text_end(&contents);
    bytes->size = contents.size;
    return is_read;
}

/* Digits with no `0x` could be decimal or hexadecimal. */
static bool parse_address(const char *text, uint64_t *address)
{
    char *end;
    errno = 0;
    *address = strtoull(text, &end, 16);
    return (strncasecmp(text, "0x", 2) == 0 || strcmp(text, "0") == 0) && *end == '\0' &&
           errno == 0;
}

bool snapshot_add_dump(snapshot_files *files, const char *argument)
{
    const char *at = strrchr(argument, '@');
    dwk_memory_dump dump;
    if (!at || !parse_address(at + 1, &dump.address)) {
        tool_report("error",
                    &(dwk_error){.status = DWK_E_ARGUMENT,
                                 .what = "--ram takes FILE@ADDRESS, such as ram.bin@0x20000000",
                                 .detail = argument});
        return false;
    }
    char *path = tool_must_have(strndup(argument, (size_t)(at - argument)));
    bool is_read = read_whole(path, &dump.bytes);
    free(path);
    files->dumps = tool_must_have(reallocarray(files->dumps, files->dump_count + 1, sizeof dump));
    files->dumps[files->dump_count++] = dump;
    return is_read;
}

static void report_at_line(const char *path, const char *text, dwk_error error)
{
    size_t line = 1;
    for (size_t i = 0; i < error.offset; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    char *place = error.flags & DWK_ERROR_HAS_OFFSET ? tool_format("%s:%zu", path, line) : NULL;
    tool_report(
        "error",
        &(dwk_error){.status = error.status, .what = error.what, .file = place ? place : path});
    free(place);
}

/* The program tells whose registers they are. */
static bool read_registers(const char *path, const char *executable, dwk_unwind_frame *innermost)
{
    dwk_object *object;
    dwk_error error;
    if (dwk_object_open(executable, NULL, &object, &error) != DWK_OK) {
        tool_report("error", &error);
        return false;
    }
    const dwk_object_info *info = dwk_object_get_info(object);
    dwk_target target = {.arch = info->arch, .address_size = info->address_size};
    dwk_object_close(object);
    char *text = tool_read_text(path);
    bool is_read = text && dwk_snapshot_registers_parse(&target, text, strlen(text), innermost,
                                                        &error) == DWK_OK;
    if (text && !is_read)
        report_at_line(path, text, error);
    free(text);
    return is_read;
}

dwk_process *snapshot_open(const snapshot_files *files, const char *executable,
                           const dwk_process_options *options)
{
    dwk_snapshot snapshot = {.dumps = files->dumps, .dump_count = files->dump_count};
    dwk_process *process = NULL;
    dwk_error error;
    if (read_registers(files->registers, executable, &snapshot.innermost) &&
        dwk_process_open_snapshot(&snapshot, executable, options, &process, &error) != DWK_OK)
        tool_report("error", &error);
    return process;
}

void snapshot_release(snapshot_files *files)
{
    for (size_t i = 0; i < files->dump_count; i++)
        free((void *)files->dumps[i].bytes.data);
    free(files->dumps);
}
