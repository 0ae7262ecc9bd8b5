#include "operand.h"

#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/leb128.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "symbols.h"

enum {
    MAX_NESTING = 100
};

typedef struct parser {
    const statement *in;
    const char *text;
    operand result;
    unsigned nesting;
} parser;

/* Keeps the first of the worst faults. Nothing is read after a malformed part. */
static uint64_t fault(parser *p, operand_kind kind, const char *at, const char *why)
{
    if (kind > p->result.kind)
        p->result = (operand){.kind = kind, .at = at, .fault = why};
    if (kind == OPERAND_MALFORMED)
        p->text += strlen(p->text);
    return 0;
}

static bool take(parser *p, const char *sign)
{
    size_t length = strlen(sign);
    if (strncmp(p->text, sign, length) != 0)
        return false;
    p->text = skip_spaces(p->text + length);
    return true;
}

/* Passes over the rest of the operand, whose syntax may be a macro's. */
static uint64_t skip_symbolic(parser *p)
{
    const char *start = p->text;
    for (size_t open = 0; *p->text && (open > 0 || !strchr(",)", *p->text)); p->text++)
        open = open + (*p->text == '(') - (*p->text == ')');
    return fault(p, OPERAND_SYMBOLIC, start, "this needs a symbol's value or a macro");
}

static uint64_t parse_number(parser *p)
{
    const char *start = p->text;
    const char *end = start + word_length(start);
    const char *after_digits = start + strspn(start, "0123456789");
    bool is_local_label = after_digits + 1 == end && (end[-1] == 'f' || end[-1] == 'b');
    if (is_local_label || *end == '\\')
        return skip_symbolic(p);
    bool is_binary = strncmp(start, "0b", 2) == 0;
    char *stop;
    errno = 0;
    uint64_t value = strtoull(is_binary ? start + 2 : start, &stop, is_binary ? 2 : 0);
    if (stop + strspn(stop, "ul") != end)
        return fault(p, OPERAND_MALFORMED, start,
                     after_digits == end ? "not a number: a leading 0 means octal"
                                         : "not a number");
    if (errno != 0)
        fault(p, OPERAND_OUT_OF_RANGE, start, "the number does not fit 64 bits");
    p->text = skip_spaces(end);
    return value;
}

static bool is_named(const char *text, size_t length, const char *name)
{
    return name && strncasecmp(text, name, length) == 0 && name[length] == '\0';
}

static bool find_opcode(const char *name, size_t length, uint64_t *value)
{
    for (*value = 0; strncmp(name, "dw_", 3) == 0 && *value <= UINT8_MAX; ++*value) {
        if (is_named(name, length, dwk_constant_name(DWK_FAMILY_OP, *value)) ||
            is_named(name, length, dwk_constant_name(DWK_FAMILY_CFA, *value)) ||
            is_named(name, length, dwk_cfi_opcode_name((uint32_t)*value, DWK_ARCH_AARCH64)))
            return true;
    }
    return false;
}

static uint64_t parse_symbol(parser *p)
{
    size_t length = word_length(p->text);
    const symbol_table *table = p->in->from->symbols;
    const symbol *found = table ? symbol_find(table, as_written(p->in, p->text), length) : NULL;
    uint64_t value = found ? (uint64_t)found->value : 0;
    bool has_value = (found && found->has_value) || find_opcode(p->text, length, &value);
    if (!has_value || p->text[length] == '\\' || p->text[length] == '(')
        return skip_symbolic(p);
    p->text = skip_spaces(p->text + length);
    return value;
}

static uint64_t parse_condition(parser *p);

static uint64_t parse_primary(parser *p)
{
    const char *start = p->text;
    if (take(p, "(")) {
        uint64_t value = parse_condition(p);
        return take(p, ")") ? value : fault(p, OPERAND_MALFORMED, p->text, "expected `)`");
    }
    if (start[0] == '\'' && start[1] != '\0' && start[1] != '\\') {
        p->text = skip_spaces(start + (start[2] == '\'' ? 3 : 2));
        return (unsigned char)start[1];
    }
    if (isdigit((unsigned char)*start))
        return parse_number(p);
    if (word_length(start) != 0)
        return parse_symbol(p);
    /* Such as SPARC's `%r_disp8(label)`. */
    bool is_relocation = *start == '%' && start[1 + word_length(start + 1)] == '(';
    if (is_relocation || *start == '\\' || *start == '"' || *start == '\'')
        return skip_symbolic(p);
    return fault(p, OPERAND_MALFORMED, start,
                 isascii((unsigned char)*start)
                     ? "expected a number"
                     : "expected a number, not a character outside ASCII");
}

static uint64_t parse_unary(parser *p)
{
    if (p->nesting == MAX_NESTING)
        return fault(p, OPERAND_MALFORMED, p->text, "the expression nests more than 100 deep");
    p->nesting++;
    uint64_t value = take(p, "-")   ? 0 - parse_unary(p)
                     : take(p, "~") ? ~parse_unary(p)
                     : take(p, "!") ? parse_unary(p) == 0
                     : take(p, "+") ? parse_unary(p)
                                    : parse_primary(p);
    p->nesting--;
    return value;
}

static uint64_t divide(parser *p, const char *sign, uint64_t left, uint64_t right)
{
    if (right == 0 && p->result.kind == OPERAND_NUMBER)
        return fault(p, OPERAND_MALFORMED, sign, "division by zero");
    if (right == 0 || right == UINT64_MAX)
        return *sign == '/' ? 0 - left : 0;
    return (uint64_t)(*sign == '/' ? (int64_t)left / (int64_t)right
                                   : (int64_t)left % (int64_t)right);
}

/* The assembler ranks shifts with products, and bitwise operators above sums. */
static uint64_t parse_product(parser *p)
{
    uint64_t value = parse_unary(p);
    for (const char *sign = p->text;; sign = p->text) {
        if (take(p, "*")) {
            value *= parse_unary(p);
        } else if (take(p, "/") || take(p, "%")) {
            value = divide(p, sign, value, parse_unary(p));
        } else if (take(p, "<<") || take(p, ">>")) {
            uint64_t bits = parse_unary(p);
            value = bits >= 64 ? 0 : *sign == '<' ? value << bits : value >> bits;
        } else {
            return value;
        }
    }
}

static uint64_t parse_bitwise(parser *p)
{
    uint64_t value = parse_product(p);
    for (;;) {
        if (p->text[0] && p->text[0] == p->text[1] && strchr("&|", p->text[0]))
            return value;
        if (take(p, "|"))
            value |= parse_product(p);
        else if (take(p, "&"))
            value &= parse_product(p);
        else if (take(p, "^"))
            value ^= parse_product(p);
        else
            return value;
    }
}

static uint64_t parse_sum(parser *p)
{
    uint64_t value = parse_bitwise(p);
    for (;;) {
        if (take(p, "+"))
            value += parse_bitwise(p);
        else if (take(p, "-"))
            value -= parse_bitwise(p);
        else
            return value;
    }
}

/* As in the GNU assembler, a comparison that holds gives -1. */
static uint64_t parse_comparison(parser *p)
{
    int64_t value = (int64_t)parse_sum(p);
    for (;;) {
        if (take(p, "=="))
            value = -(value == (int64_t)parse_sum(p));
        else if (take(p, "!=") || take(p, "<>"))
            value = -(value != (int64_t)parse_sum(p));
        else if (take(p, "<="))
            value = -(value <= (int64_t)parse_sum(p));
        else if (take(p, ">="))
            value = -(value >= (int64_t)parse_sum(p));
        else if (take(p, "<"))
            value = -(value < (int64_t)parse_sum(p));
        else if (take(p, ">"))
            value = -(value > (int64_t)parse_sum(p));
        else
            return (uint64_t)value;
    }
}

static uint64_t parse_conjunction(parser *p)
{
    uint64_t value = parse_comparison(p);
    while (take(p, "&&"))
        value = parse_comparison(p) != 0 && value != 0;
    return value;
}

static uint64_t parse_condition(parser *p)
{
    uint64_t value = parse_conjunction(p);
    while (take(p, "||"))
        value = parse_conjunction(p) != 0 || value != 0;
    return value;
}

operand read_operand(const statement *in, const char **text)
{
    parser p = {.in = in, .text = *text, .result = {.at = *text}};
    uint64_t value = parse_condition(&p);
    p.result.value = (int64_t)value;
    *text = p.text;
    return p.result;
}

bool read_constant(const statement *in, const char *text, int64_t *value)
{
    operand number = read_operand(in, &text);
    *value = number.value;
    return number.kind == OPERAND_NUMBER && *text == '\0';
}

void byte_list_add(byte_list *list, uint8_t byte, place at)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 64;
        list->bytes = tool_must_have(realloc(list->bytes, list->capacity));
        list->places = tool_must_have(reallocarray(list->places, list->capacity, sizeof(place)));
    }
    list->bytes[list->count] = byte;
    list->places[list->count++] = at;
}

void byte_list_free(byte_list *list)
{
    free(list->bytes);
    free(list->places);
}

enum {
    ULEB128 = -1,
    SLEB128 = -2
};

/* Takes the name in `uleb128(300)` and its like, and returns the size or format that it asks for.
 */
static int take_width(const char **text)
{
    static const struct {
        const char *name;
        int width;
    } widths[] = {
        {"uleb128", ULEB128}, {"sleb128", SLEB128}, {"data2", 2}, {"data4", 4}, {"data8", 8}};
    for (size_t i = 0; i < sizeof widths / sizeof widths[0]; i++) {
        const char *rest = *text;
        if (take_word(&rest, widths[i].name) && *rest == '(') {
            *text = rest;
            return widths[i].width;
        }
    }
    return 1;
}

operand read_escape_operand(const statement *in, const char **text, bool big_endian,
                            byte_list *list)
{
    place start = place_in(in, *text);
    int width = take_width(text);
    operand number = read_operand(in, text);
    uint64_t bits = number.kind == OPERAND_SYMBOLIC ? 0x7f : (uint64_t)number.value;
    uint8_t bytes[DWK_LEB128_MAX_SIZE];
    size_t size = (size_t)width;
    if (width == ULEB128) {
        size = dwk_uleb128_encode(bits, bytes, sizeof bytes);
    } else if (width == SLEB128) {
        size = dwk_sleb128_encode((int64_t)bits, bytes, sizeof bytes);
    } else {
        for (size_t i = 0; i < size; i++)
            bytes[big_endian ? size - 1 - i : i] = (uint8_t)(bits >> (8 * i));
        int64_t half = size < 8 ? (int64_t)1 << (8 * size - 1) : 0;
        if (number.kind == OPERAND_NUMBER && half != 0 &&
            (number.value < -half || number.value >= 2 * half)) {
            number.kind = OPERAND_OUT_OF_RANGE;
            number.fault = size == 1 ? "the value does not fit a byte, which holds at most 255"
                                     : "the value does not fit its size";
        }
    }
    for (size_t i = 0; i < size; i++)
        byte_list_add(list, bytes[i], start);
    return number;
}
