/* Exercises the parsers that lie in the tools: dwarf-stack's values, dwarf-cfi's source, baselines
 * and requests about addresses. */
#include "exercise.h"
#include "files.h"

#include "common/symbolizer/request.h"
#include "common/tool.h"
#include "dwarf-addr2line/query.h"
#include "dwarf-cfi/commands.h"
#include "dwarf-stack/frames.h"
#include "dwarf-verify/baseline.h"

#include <dwarf/lowlevel/reader.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct streams {
    FILE *output, *errors;
} streams;

static ssize_t see_written(void *seen, const char *text, size_t size)
{
    dwk_sink sink = seeing_sink(seen);
    return sink.write(sink.user, text, size) ? (ssize_t)size : 0;
}

/* Sends all that a tool writes to `seen`, and gives the streams to restore. */
static streams divert_streams(outcome *seen)
{
    streams saved = {stdout, stderr};
    tool_begin("fuzz");
    stdout = stderr = fopencookie(seen, "w", (cookie_io_functions_t){.write = see_written});
    if (!stdout)
        abort();
    return saved;
}

static void restore_streams(streams saved)
{
    FILE *diverted = stdout;
    stdout = saved.output;
    stderr = saved.errors;
    fclose(diverted);
}

void exercise_process(dwk_bytes input, outcome *seen)
{
    file_pair pair = file_pair_of(input);
    memory_file program = memory_file_of(pair.first), core = memory_file_of(pair.second);
    dwk_object_options limits = {sizeof limits, .flags = DWK_OBJECT_READ,
                                 .inflated_limit = 1 << 20};
    dwk_context_options context = {sizeof context, .flags = DWK_CONTEXT_NO_COMPANIONS,
                                   .object = &limits};
    /* Nothing lies below this root, so no library is opened. */
    dwk_process_options options = {sizeof options, .sysroot = core.path, .context = &context};
    dwk_process *process;
    dwk_error error = {0};
    if (see_status(seen, dwk_process_open(core.path, program.path, &options, &process, &error),
                   &error)) {
        streams saved = divert_streams(seen);
        const stack_format *format = input.size % 2 ? &stack_as_json : &stack_as_text;
        see_number(seen, (uint64_t)print_stacks(
                             process, &(stack_request){.format = format, .variables = true}));
        restore_streams(saved);
        dwk_process_close(process);
    }
    close(program.descriptor);
    close(core.descriptor);
}

static void read_baseline(const char *path, outcome *seen)
{
    baseline known = {0};
    see_number(seen, baseline_read(&known, path));
    baseline_release(&known);
}

static void read_request(const char *text, unsigned choice, outcome *seen)
{
    symbolizer_options options = {.as_addr2line = choice & 1, .object = choice & 2 ? "a" : NULL};
    char *line = tool_must_have(strdup(text));
    symbolizer_request request = symbolizer_parse_request(&options, line);
    see_string(seen, request.module);
    see_string(seen, request.symbol);
    see_string(seen, request.problem);
    free(request.problem);
    free(line);
}

static void read_query(char *text, outcome *seen)
{
    static const uint8_t empty_module[8] = {0, 'a', 's', 'm', 1};
    dwk_bytes bytes = {empty_module, sizeof empty_module};
    dwk_context_options options = {sizeof options, .flags = DWK_CONTEXT_NO_COMPANIONS};
    dwk_object *object;
    dwk_context *context;
    if (dwk_object_open_memory(bytes, "input", NULL, &object, NULL) != DWK_OK ||
        dwk_context_open_object(object, &options, &context, NULL) != DWK_OK)
        abort();
    tool_warnings warnings = {0};
    query_parser parser = {context, .warnings = &warnings};
    see_number(seen, parse_query(&parser, text).number);
    tool_warnings_finish(&warnings);
    free(parser.names.items);
    dwk_context_close(context);
    dwk_object_close(object);
}

/* The first byte chooses the architecture, and the second the command. From 0x80 on, that stands
 * for the text that the other tools read. */
void exercise_assembly(dwk_bytes input, outcome *seen)
{
    dwk_reader r = dwk_reader_begin(input, false);
    dwk_arch arch = dwk_read_u8(&r) % (DWK_ARCH_WASM64 + 1u);
    unsigned choice = dwk_read_u8(&r);
    if (arch == DWK_ARCH_UNKNOWN || !dwk_reader_ok(&r))
        return;
    dwk_bytes text = dwk_reader_rest(&r);
    memory_file file = memory_file_of(text);
    bool takes_file = choice % 4 == 0;
    char *argument = strndup(takes_file ? file.path : (const char *)text.data,
                             takes_file ? sizeof file.path : text.size);
    /* An argument of "-" would stand for standard input. */
    char *arguments[] = {argument, ""};
    command_line command = {.params = {.arch = arch, .big_endian = choice & 4},
                            .hex = choice % 4 == 2,
                            .json = choice & 8,
                            .arguments = arguments,
                            .argument_count = takes_file ? 1 : 2};
    streams saved = divert_streams(seen);
    if (choice < 0x80) {
        see_number(seen, (uint64_t)(takes_file        ? run_check(&command)
                                    : choice % 4 == 3 ? run_encode(&command)
                                                      : run_decode(&command)));
    } else if (takes_file) {
        read_baseline(file.path, seen);
    } else {
        read_request(argument, choice >> 2, seen);
        read_query(argument, seen);
    }
    restore_streams(saved);
    free(argument);
    close(file.descriptor);
}
