/* dwarf-cfi infer: the directives that a file's functions need. */
#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/infer_cfi.h>
#include <dwarf/highlevel/open.h>

#include <inttypes.h>

#include "commands.h"
#include "common/tool.h"

#ifdef WITHOUT_VERIFY_CODE

int run_infer(const command_line *command)
{
    (void)command;
    tool_report("error", &(dwk_error){.status = DWK_E_UNSUPPORTED,
                                      .what = "this build cannot read machine code"});
    return TOOL_CANNOT_RUN;
}

#else

enum {
    OFFSET_WIDTH = 6,
    DIRECTIVE_WIDTH = 30,
};

typedef struct listing {
    const dwk_context *context;
    size_t described;
    size_t total;
} listing;

/* The line is 0 if the file gives none. */
static dwk_source_position position_at(const listing *l, uint64_t address)
{
    dwk_source_frame frame;
    size_t count = 0;
    dwk_address_frames(l->context, address, &frame, 1, &count, NULL);
    return count > 0 && frame.position.file ? frame.position : (dwk_source_position){0};
}

static void print_position(const char *relation, dwk_source_position position)
{
    printf("%s ", relation);
    dwk_text_print(position.file, tool_sink(stdout));
    printf(":%" PRIu32, position.line);
}

static void print_directive(const listing *l, dwk_range range,
                            const dwk_inferred_directive *directive)
{
    uint64_t address = directive->address;
    dwk_source_position here = {0}, earlier = {0};
    if (address < range.end)
        here = position_at(l, address);
    if (address > range.begin)
        earlier = position_at(l, address - 1);
    bool has_line = (address < range.end ? here : earlier).line != 0;
    bool has_comment = has_line || directive->formula;
    printf("  +0x%-*" PRIx64 "%-*s", OFFSET_WIDTH, address - range.begin,
           has_comment ? DIRECTIVE_WIDTH : 0, directive->text);
    if (has_comment)
        printf(" # %s%s", directive->formula ? directive->formula : "",
               directive->formula && has_line ? "; " : "");
    if (has_line && address == range.end)
        print_position("after", earlier);
    else if (has_line)
        print_position(here.line == earlier.line ? "within" : "before", here);
    putchar('\n');
}

static bool print_function(void *user, const dwk_inferred_function *function)
{
    listing *l = user;
    if (l->total++ > 0)
        putchar('\n');
    dwk_text_print(function->name, tool_sink(stdout));
    if (function->obstacle) {
        printf(": cannot tell at +0x%" PRIx64, function->obstacle_address - function->range.begin);
        dwk_source_position position = position_at(l, function->obstacle_address);
        if (position.line != 0)
            print_position(",", position);
        printf(": %s\n", function->obstacle);
    } else {
        l->described++;
        puts(":");
    }
    for (size_t i = 0; i < function->directive_count; i++)
        print_directive(l, function->range, &function->directives[i]);
    return !ferror(stdout);
}

static int print_functions(const dwk_context *context, const char *symbol)
{
    listing l = {.context = context};
    dwk_infer_options options = {.struct_size = sizeof options, .symbol = symbol};
    dwk_error error;
    dwk_status status = dwk_infer_cfi(context, &options, print_function, &l, &error);
    if (status == DWK_NOT_FOUND)
        error = (dwk_error){.status = DWK_E_MISSING,
                            .what = symbol ? "no code has this symbol" : "no symbol names any code",
                            .detail = symbol};
    if (status == DWK_NOT_FOUND || status < 0) {
        error.file = dwk_context_name(context);
        tool_report("error", &error);
        return status < 0 ? TOOL_CANNOT_RUN : TOOL_BAD_INPUT;
    }
    if (!symbol) {
        fflush(stdout);
        fprintf(stderr, "described %zu of %zu functions\n", l.described, l.total);
    }
    return l.described == l.total ? TOOL_SUCCESS : TOOL_BAD_INPUT;
}

int run_infer(const command_line *command)
{
    return run_on_file(command, print_functions);
}

#endif
