/* dwarf-cfi decode: what an escape's bytes mean. */
#include <dwarf/highlevel/cfi_print.h>
#include <dwarf/highlevel/cfi_verify.h>
#include <dwarf/highlevel/formula.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/tool.h"
#include "operand.h"

static int refuse(const source *input, const statement *in, const char *at, const char *why)
{
    source_report(input, stderr, place_in(in, at), "error", why, NULL);
    return TOOL_CANNOT_RUN;
}

/* Pairs of digits, run together or apart. A digit alone is a byte too. */
static int read_hex(const source *input, const statement *in, byte_list *list)
{
    static const char separators[] = " \t\v\f,";
    const char *text = in->text;
    (void)take_word(&text, ".cfi_escape");
    while (*(text += strspn(text, separators))) {
        const char *start = text;
        bool has_prefix = strncmp(text, "0x", 2) == 0 || strncmp(text, "\\x", 2) == 0;
        text += has_prefix ? 2 : 0;
        size_t digits = strspn(text, "0123456789abcdef");
        if (digits == 0 || word_length(text + digits) != 0)
            return refuse(input, in, text + digits, "expected a hex digit");
        if (has_prefix && digits > 2)
            return refuse(input, in, start, "after a prefix, a byte has at most two digits");
        if (digits > 1 && digits % 2 != 0)
            return refuse(input, in, start, "an odd number of hex digits");
        for (size_t step = digits == 1 ? 1 : 2; digits > 0; digits -= step, text += step) {
            char pair[3] = {0};
            memcpy(pair, text, step);
            byte_list_add(list, (uint8_t)strtoul(pair, NULL, 16), place_in(in, text));
        }
    }
    return TOOL_SUCCESS;
}

static int read_numbers(const source *input, const statement *in, bool big_endian, byte_list *list)
{
    const char *text = in->text;
    if (!take_word(&text, ".cfi_escape") && !take_word(&text, ".byte") && *text == '.')
        return refuse(input, in, text, "decode reads .cfi_escape alone: for source, use check");
    while (*text) {
        operand byte = read_escape_operand(in, &text, big_endian, list);
        if (byte.kind == OPERAND_OUT_OF_RANGE) {
            refuse(input, in, byte.at, byte.fault);
            return TOOL_BAD_INPUT;
        }
        if (byte.kind == OPERAND_SYMBOLIC && strncmp(byte.at, "dw_", 3) == 0)
            return refuse(input, in, byte.at, "no DW_CFA_ or DW_OP_ opcode has this name");
        if (byte.kind != OPERAND_NUMBER && isxdigit((unsigned char)*byte.at))
            return refuse(input, in, byte.at,
                          "not a number in the assembler's syntax: for bare hex, use --hex");
        if (byte.kind != OPERAND_NUMBER)
            return refuse(input, in, byte.at, byte.fault);
        /* With no commas, `10 03` could be hex, decimal or octal, but `0x10 0x03` is plain. */
        if (*text == ',')
            text = skip_spaces(text + 1);
        else if (*text && strncmp(text, "0x", 2) != 0)
            return refuse(input, in, text, "expected a comma: for bare hex, use --hex");
    }
    return TOOL_SUCCESS;
}

static int read_bytes(const command_line *command, byte_list *list)
{
    source input;
    if (!source_open_arguments(&input, command, ' '))
        return TOOL_CANNOT_RUN;
    int code = TOOL_SUCCESS;
    for (statement in; code == TOOL_SUCCESS && source_next(&input, &in);)
        code = command->hex ? read_hex(&input, &in, list)
                            : read_numbers(&input, &in, command->params.big_endian, list);
    source_close(&input);
    if (code == TOOL_SUCCESS && list->count == 0) {
        tool_report("error", &(dwk_error){.status = DWK_E_ARGUMENT, .what = "no bytes to decode"});
        return TOOL_CANNOT_RUN;
    }
    return code;
}

/* Starts a formula's line only once there is a formula. */
static bool write_indented(void *started, const char *text, size_t size)
{
    if (!*(bool *)started)
        fputs("     ", stdout);
    *(bool *)started = true;
    return fwrite(text, 1, size, stdout) == size;
}

static void print_instructions(dwk_bytes bytes, const dwk_cfi_params *params)
{
    dwk_cfi_iter iter = dwk_cfi_begin(bytes, params);
    dwk_cfi_insn insn;
    while (dwk_cfi_next(&iter, &insn, NULL) == DWK_OK) {
        printf("%3" PRIu64 ": ", insn.offset);
        /* The verifier reports what cannot be decoded, and tool_finish what cannot be written. */
        (void)dwk_cfi_print(&insn, params, NULL, tool_sink(stdout), NULL);
        putchar('\n');
        bool started = false;
        if (dwk_formula_print(&insn, params, (dwk_sink){write_indented, &started}, NULL) == DWK_OK)
            putchar('\n');
    }
}

static void print_finding(void *user, const dwk_bytecode_finding *finding)
{
    (void)user;
    printf("%s: byte %" PRIu64 ": %s [%s]\n", dwk_severity_name(finding->severity), finding->offset,
           finding->message, finding->id);
}

int run_decode(const command_line *command)
{
    byte_list list = {0};
    int code = read_bytes(command, &list);
    if (code == TOOL_SUCCESS) {
        dwk_bytecode_reporter reporter = {print_finding, NULL};
        print_instructions(byte_list_bytes(&list), &command->params);
        if (dwk_cfi_verify(byte_list_bytes(&list), &command->params, NULL, reporter) != 0)
            code = TOOL_BAD_INPUT;
    }
    byte_list_free(&list);
    return code;
}
