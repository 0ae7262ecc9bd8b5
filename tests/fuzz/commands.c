/* Exercises the parsers that lie in the tools: dwarf-stack's values and dwarf-cfi's source. */
#include "exercise.h"
#include "files.h"

#include "common/tool.h"
#include "dwarf-cfi/commands.h"
#include "dwarf-stack/frames.h"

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

/* The first byte chooses the architecture, and the second the command. */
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
                            .arguments = arguments,
                            .argument_count = takes_file ? 1 : 2};
    streams saved = divert_streams(seen);
    int code = takes_file        ? run_check(&command)
               : choice % 4 == 3 ? run_encode(&command)
                                 : run_decode(&command);
    restore_streams(saved);
    see_number(seen, (uint64_t)code);
    free(argument);
    close(file.descriptor);
}
