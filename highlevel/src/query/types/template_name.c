/* Template arguments, rebuilt from DIEs as Clang would have spelled them. */
#include "query/types/speller.h"

#include <string.h>

/* How an integer argument shows its type. */
static const struct integer_spelling {
    char type[19];
    bool is_cast;
    bool is_signed;
    char suffix[4];
} integers[] = {
    {"int", false, true, ""},         {"unsigned int", false, false, "U"},
    {"long", false, true, "L"},       {"unsigned long", false, false, "UL"},
    {"long long", false, true, "LL"}, {"unsigned long long", false, false, "ULL"},
    {"short", true, true, ""},        {"unsigned short", true, false, ""},
};

/* What comes before a character argument, and the bits that hold it. */
static const struct character_spelling {
    char type[14];
    char prefix[16];
    uint32_t mask;
    bool known_to_llvm;
} characters[] = {
    {"char", "", 0xff, true},
    {"signed char", "(signed char)", 0xff, true},
    {"unsigned char", "(unsigned char)", 0xff, true},
    {"wchar_t", "L", UINT32_MAX, false},
    {"char8_t", "u8", 0xff, false},
    {"char16_t", "u", 0xffff, false},
    {"char32_t", "U", UINT32_MAX, false},
};

static void put_character(dwki_text *text, uint32_t code)
{
    static const char special[] = "\\'\a\b\f\n\r\t\v", letters[] = "\\'abfnrtv";
    const char *found = code > 0 && code < 0x80 ? strchr(special, (int)code) : NULL;
    dwki_put_char(text, '\'');
    if (found) {
        dwki_put_char(text, '\\');
        dwki_put_char(text, letters[found - special]);
    } else if (code >= ' ' && code <= '~') {
        dwki_put_char(text, (char)code);
    } else {
        dwki_put(text, code <= 0xff ? "\\x" : code <= 0xffff ? "\\u" : "\\U");
        dwki_put_hex_digits(text, code, code <= 0xff ? 2 : code <= 0xffff ? 4 : 8);
    }
    dwki_put_char(text, '\'');
}

static void put_integer(dwki_text *text, const dwk_attr *value, bool is_signed)
{
    int64_t number;
    if (is_signed && dwk_attr_signed(value, &number, NULL) == DWK_OK)
        dwki_put_signed(text, number);
    else
        dwki_put_unsigned(text, value->raw);
}

static void spell_cast(dwki_speller *speller, const dwk_die *type)
{
    dwki_put_char(speller->text, '(');
    dwki_spell_type(speller, type);
    dwki_put_char(speller->text, ')');
}

/* Template arguments are canonical types. */
static dwk_die argument_type(dwki_speller *speller, const dwk_die *parameter)
{
    dwk_die type = dwki_spell_target(speller, parameter, DWK_AT_type);
    while (type.tag == DWK_TAG_typedef)
        type = dwki_spell_target(speller, &type, DWK_AT_type);
    return type;
}

/* An argument that is no constant, such as an address, has no spelling in the DIEs. */
static void spell_value(dwki_speller *speller, const dwk_die *parameter)
{
    dwki_text *text = speller->text;
    dwk_die type = argument_type(speller, parameter);
    const char *name = dwki_spell_string(speller, &type, DWK_AT_name);
    dwk_attr value;
    if (!dwki_spell_attr(speller, parameter, DWK_AT_const_value, &value) ||
        dwk_attr_kind_of(&value) != DWK_ATTR_CONSTANT)
        return;
    if (type.tag == DWK_TAG_enumeration_type) {
        spell_cast(speller, &type);
        put_integer(text, &value, value.form != DWK_FORM_udata);
        return;
    }
    if (!name)
        return;
    if (strcmp(name, "bool") == 0) {
        dwki_put(text, value.raw ? "true" : "false");
        return;
    }
    for (const struct integer_spelling *i = integers; i < integers + DWKI_COUNT(integers); i++) {
        if (strcmp(name, i->type) == 0) {
            if (i->is_cast)
                spell_cast(speller, &type);
            put_integer(text, &value, i->is_signed);
            dwki_put(text, i->suffix);
            return;
        }
    }
    for (size_t i = 0; i < DWKI_COUNT(characters); i++) {
        const struct character_spelling *c = &characters[i];
        if (strcmp(name, c->type) == 0 && (c->known_to_llvm || !speller->as_llvm)) {
            dwki_put(text, c->prefix);
            put_character(text, (uint32_t)value.raw & c->mask);
            return;
        }
    }
    if (!speller->as_llvm || strstr(name, "_BitInt")) {
        spell_cast(speller, &type);
        put_integer(text, &value, !strstr(name, "unsigned"));
    }
}

typedef struct argument_list {
    bool is_template; /* even with no argument, as for an empty pack */
    bool is_open;
} argument_list;

static void spell_argument(dwki_speller *speller, const dwk_die *parameter, argument_list *list)
{
    dwki_put(speller->text, list->is_open ? ", " : "<");
    list->is_template = list->is_open = true;
    speller->words++;
    speller->after_angle = false;
    if (parameter->tag == DWK_TAG_template_type_parameter) {
        dwk_die type = argument_type(speller, parameter);
        dwki_spell_type(speller, &type);
    } else if (parameter->tag == DWK_TAG_template_value_parameter) {
        spell_value(speller, parameter);
        speller->after_angle = false;
    } else {
        const char *name = dwki_spell_string(speller, parameter, DWK_AT_GNU_template_name);
        dwki_put_untrusted(speller->text, name ? name : "");
    }
}

static void spell_arguments(dwki_speller *speller, const dwk_die *owner, argument_list *list)
{
    dwk_range offsets;
    dwk_die child;
    if (speller->status != DWK_OK ||
        !dwki_spell_check(
            speller, dwki_nesting_parameters(speller->nesting, owner, &offsets, speller->error)))
        return;
    dwk_status status = dwk_unit_die_at(owner->unit, offsets.begin, &child, speller->error);
    speller->depth++;
    while (dwki_spell_check(speller, status) && child.offset < offsets.end &&
           dwki_spell_step(speller, &child)) {
        if (child.tag == DWK_TAG_GNU_template_parameter_pack) {
            list->is_template = true;
            spell_arguments(speller, &child, list);
        } else if (dwki_is_template_parameter(child.tag)) {
            spell_argument(speller, &child, list);
        }
        status =
            speller->status == DWK_OK ? dwk_die_sibling(&child, &child, speller->error) : DWK_END;
    }
    speller->depth--;
}

static const char mark[] = "_STN|";

static bool is_marked(const char *name)
{
    return strncmp(name, mark, sizeof mark - 1) == 0;
}

/* The `base` of `_STN|base|<arguments>`, cut to fit. */
static const char *base_of_marked_name(const char *name, char *buffer, size_t capacity)
{
    if (!is_marked(name))
        return name;
    name += sizeof mark - 1;
    const char *end = strstr(name, "|<");
    size_t size = end ? (size_t)(end - name) : strlen(name);
    size = size < capacity ? size : capacity - 1;
    memcpy(buffer, name, size);
    buffer[size] = '\0';
    return buffer;
}

/* Apart, so that the buffer is not on the stack at every level of a nested name. */
static bool put_base_name(dwki_text *text, const char *name)
{
    char buffer[1024];
    const char *base = base_of_marked_name(name, buffer, sizeof buffer);
    size_t size = strlen(base);
    dwki_put_untrusted(text, base);
    return base == name && size > 0 && base[size - 1] == '>';
}

static bool may_be_template(uint32_t tag)
{
    return tag != DWK_TAG_namespace && tag != DWK_TAG_enumeration_type && tag != DWK_TAG_module;
}

void dwki_spell_name(dwki_speller *speller, const dwk_die *die, const char *name)
{
    speller->after_angle = put_base_name(speller->text, name);
    speller->words++;
    /* Clang gives a declaration no DIE for an empty pack, so only the mark tells of it. */
    argument_list list = {.is_template = is_marked(name) && !speller->as_llvm};
    if (!speller->after_angle && may_be_template(die->tag))
        spell_arguments(speller, die, &list);
    if (list.is_template) {
        dwki_put(speller->text, !list.is_open ? "<>" : speller->after_angle ? " >" : ">");
        speller->after_angle = true;
    }
    speller->after_word = true;
}
