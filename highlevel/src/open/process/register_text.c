/* Registers as gdb's `info registers` prints them: on each line a name, a number, and comments. */
#include "query/unwind/unwind_arch.h"

#include <dwarf/highlevel/process.h>
#include <dwki/ascii.h>

#include <string.h>
#include <strings.h>

enum {
    PC_NAME = DWK_NO_REGISTER - 1, /* some architectures give it no number */
};

/* What is left of a line. */
typedef struct register_line {
    const char *next;
    const char *end;
} register_line;

static bool take(register_line *line, const char *text)
{
    size_t size = strlen(text);
    bool found =
        (size_t)(line->end - line->next) >= size && strncasecmp(line->next, text, size) == 0;
    line->next += found ? size : 0;
    return found;
}

/* Bytes past ASCII are byte order marks and other kinds of space. */
static void skip(register_line *line, const char *punctuation)
{
    while (line->next < line->end && ((uint8_t)*line->next <= ' ' || (uint8_t)*line->next > '~' ||
                                      strchr(punctuation, *line->next)))
        line->next++;
}

static register_line take_word(register_line *line)
{
    const char *start = line->next;
    while (line->next < line->end && dwki_is_word(*line->next))
        line->next++;
    return (register_line){start, line->next};
}

static bool word_is(register_line word, const char *text)
{
    return text && take(&word, text) && word.next == word.end;
}

static uint32_t number_of(const dwki_unwind_arch *arch, register_line name)
{
    if (word_is(name, arch->unnumbered.name))
        return arch->unnumbered.number;
    uint32_t number = dwk_register_from_name(arch->arch, name.next, (size_t)(name.end - name.next));
    bool is_pc = word_is(name, "pc") || (number != DWK_NO_REGISTER && number == arch->pc_register);
    return is_pc ? PC_NAME : number;
}

/* Gives NULL, or what is wrong. Digits with no `0x` could be decimal or hexadecimal. */
static const char *read_value(register_line word, uint64_t *value)
{
    *value = 0;
    if (word_is(word, "0"))
        return NULL;
    if (!take(&word, "0x") || word.next == word.end)
        return "the register's value must be hexadecimal, and start with 0x";
    for (; word.next < word.end; word.next++) {
        int letter = (*word.next | 0x20) - 'a';
        if (!dwki_is_digit(*word.next) && (letter < 0 || letter > 5))
            return "the register's value has a digit that is not hexadecimal";
        if (*value >> 60 != 0)
            return "the register's value has more than 64 bits";
        *value =
            *value << 4 | (uint64_t)(dwki_is_digit(*word.next) ? *word.next - '0' : letter + 10);
    }
    return NULL;
}

/* gdb gives a floating-point register's bits after its value. */
static bool seek_raw_bits(register_line *line)
{
    for (register_line rest = *line; rest.next < rest.end; rest.next++) {
        if (take(&rest, "(raw")) {
            *line = rest;
            skip(line, "");
            return true;
        }
    }
    return false;
}

typedef struct register_reader {
    const dwki_unwind_arch *arch;
    uint64_t address_mask;
    dwk_unwind_frame *frame;
    bool has_pc;
} register_reader;

/* Gives NULL, or what is wrong. */
static const char *read_line(register_reader *reader, register_line line)
{
    skip(&line, "$%");
    uint32_t number = number_of(reader->arch, take_word(&line));
    skip(&line, ":=");
    /* `<unavailable>`, and the parts of a vector. */
    if (number == DWK_NO_REGISTER || take(&line, "<") || take(&line, "{"))
        return NULL;
    bool is_float = seek_raw_bits(&line);
    register_line word = take_word(&line);
    if (is_float && word.end - word.next > (int)sizeof "0x0123456789abcdef")
        return NULL;
    if (take(&line, ".") || take(&line, ",") || take(&line, "'"))
        return "the register's value must be one hexadecimal number";
    uint64_t value, before = reader->frame->pc;
    const char *problem = read_value(word, &value);
    if (problem)
        return problem;
    const dwk_abi *abi = dwk_arch_abi(reader->arch->arch);
    bool is_address = number == PC_NAME || number == abi->stack_pointer;
    if (is_address && value > reader->address_mask)
        return "the register's value is too large for the program's architecture";
    value &= number == PC_NAME ? ~(uint64_t)abi->mode_bits : UINT64_MAX;
    dwk_registers *registers = &reader->frame->registers;
    if ((number == PC_NAME ? reader->has_pc : dwk_registers_get(registers, number, &before)) &&
        before != value)
        return "the register was given another value on an earlier line";
    if (number == PC_NAME) {
        reader->frame->pc = value;
        reader->has_pc = true;
        number = reader->arch->pc_register;
    }
    dwk_registers_set(registers, number, value);
    return NULL;
}

dwk_status dwk_snapshot_registers_parse(const dwk_target *target, const char *text, size_t size,
                                        dwk_unwind_frame *innermost, dwk_error *error)
{
    *innermost = (dwk_unwind_frame){0};
    register_reader reader = {dwki_unwind_arch_of(target->arch),
                              dwki_address_mask(target->address_size), innermost, false};
    if (!reader.arch)
        return dwki_fail(error, DWK_E_UNSUPPORTED, "stacks of this architecture cannot be unwound");
    for (size_t start = 0, end; start < size; start = end + 1) {
        for (end = start; end < size && text[end] != '\n' && text[end] != '\r';)
            end++;
        const char *problem = read_line(&reader, (register_line){text + start, text + end});
        if (problem)
            return dwki_fail_at(error, DWK_E_MALFORMED, problem, start);
    }
    uint64_t value;
    if (!reader.has_pc)
        return dwki_fail(error, DWK_E_MISSING, "no line gives pc");
    if (!dwk_registers_get(&innermost->registers, dwk_arch_abi(target->arch)->stack_pointer,
                           &value))
        return dwki_fail(error, DWK_E_MISSING, "no line gives sp");
    return DWK_OK;
}
