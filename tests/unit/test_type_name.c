#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/type_name.h>

#include <string.h>

typedef struct spelling {
    const char *variable;
    const char *type;
} spelling;

static captured_text output;

static dwk_sink fresh_output(void)
{
    output.size = 0;
    output.text[0] = '\0';
    return capture(&output);
}

static dwk_context *open_input(const char *file)
{
    dwk_context *context;
    assert_ok(dwk_context_open(fixture("inputs/dump", file), NULL, &context, NULL));
    return context;
}

/* The first DIE of that tag whose name, or linkage name, starts with `prefix`. */
static dwk_die find(const dwk_context *context, uint32_t tag, const char *prefix)
{
    const dwk_unit *unit;
    assert_ok(dwk_unit_by_index(context, 0, &unit, NULL));
    dwk_die die;
    for (dwk_die_iter walk = dwk_die_begin(unit, 0); dwk_die_next(&walk, &die, NULL) == DWK_OK;) {
        const char *name;
        dwk_status status = tag == DWK_TAG_subprogram ? dwk_die_linkage_name(&die, &name, NULL)
                                                      : dwk_die_name(&die, &name, NULL);
        if (die.tag == tag && status == DWK_OK && strncmp(name, prefix, strlen(prefix)) == 0)
            return die;
    }
    ck_abort_msg("there is no %s", prefix);
    return die;
}

static void assert_spellings(const char *file, const spelling *spellings, size_t count)
{
    dwk_context *context = open_input(file);
    for (size_t i = 0; i < count; i++) {
        dwk_die variable = find(context, DWK_TAG_variable, spellings[i].variable), type;
        assert_ok(dwk_die_reference(&variable, DWK_AT_type, &type, NULL));
        assert_ok(dwk_type_name_print(&type, fresh_output(), NULL));
        ck_assert_str_eq(output.text, spellings[i].type);
    }
    dwk_context_close(context);
}

START_TEST(c_declarators)
{
    static const spelling spellings[] = {
        {"grid", "int[2][3]"},
        {"row", "int (*)[3]"},
        {"handlers", "void (*[2])(int, ...)"},
        {"nested", "int (*(*)())[4]"},
        {"words", "const char *const[2]"},
        {"unique", "char *restrict"},
        {"fixed", "char *restrict const"},
        {"port", "const volatile point *"},
        {"counter", "_Atomic int"},
        {"unnamed", "(anonymous struct)"},
        {"anything", "void *"},
    };

    const char *file = _i == 0 ? "declarators-gcc.o" : "declarators-clang.o";
    assert_spellings(file, spellings, COUNT(spellings));
}
END_TEST

static const char *const template_files[] = {"templates-full.o", "templates-simple.o",
                                             "templates-marked.o"};

START_TEST(template_arguments_are_rebuilt_as_clang_spells_them)
{
    static const spelling spellings[] = {
        {"integers", "values<(short)-1, (unsigned short)2, -3, 4U, 5L, 6UL, 7LL, 8ULL, true, "
                     "(colour)1>"},
        {"characters", "values<'a', '\\n', '\\'', '\\xc8', (unsigned char)'\\a'>"},
        {"wide", "values<L'w', u'\\u20ac'>"},
        {"empty", "values<>"},
        {"mixed", "types<types<>, void, int (int) const, int[2], outer::box<int> >"},
        {"held", "holder<types>"},
        {"lid", "outer::box<long>::lid"},
        {"secret", "outer::(anonymous namespace)::hidden"},
        {"field", "int outer::box<int>::*"},
        {"method", "int (outer::box<int>::*)(char) const &&"},
        {"foreign", "void (*)() __attribute__((ms_abi))"},
        {"nothing", "std::nullptr_t"},
    };
    assert_spellings(template_files[_i], spellings, COUNT(spellings));
}
END_TEST

START_TEST(a_definition_takes_the_scopes_of_its_declaration)
{
    dwk_context *context = open_input(template_files[_i]);
    dwk_die die = find(context, DWK_TAG_subprogram, "_Z3use");
    while (!dwk_die_has_attr(&die, DWK_AT_specification))
        assert_ok(dwk_die_sibling(&die, &die, NULL));
    assert_ok(dwk_die_name_print(&die, DWK_PRINT_QUALIFIED, fresh_output(), NULL));
    ck_assert_str_eq(output.text, "outer::box<int>::put<char>");
    assert_ok(dwk_die_name_print(&die, 0, fresh_output(), NULL));
    ck_assert_str_eq(output.text, "put<char>");
    dwk_context_close(context);
}
END_TEST

/* Of the first function with code whose name starts with `prefix`, declared at `line` unless 0. */
static const char *function_name(const dwk_context *context, const char *prefix, uint64_t line,
                                 uint32_t flags)
{
    const dwk_unit *unit;
    assert_ok(dwk_unit_by_index(context, 0, &unit, NULL));
    dwk_die die;
    for (dwk_die_iter walk = dwk_die_begin(unit, 0); dwk_die_next(&walk, &die, NULL) == DWK_OK;) {
        const char *name;
        uint64_t declared = 0;
        (void)dwk_die_unsigned(&die, DWK_AT_decl_line, &declared, NULL);
        if (die.tag != DWK_TAG_subprogram || !dwk_die_has_attr(&die, DWK_AT_low_pc) ||
            dwk_die_name(&die, &name, NULL) != DWK_OK ||
            strncmp(name, prefix, strlen(prefix)) != 0 || (line != 0 && line != declared))
            continue;
        assert_ok(dwk_die_name_print(&die, DWK_PRINT_QUALIFIED | flags, fresh_output(), NULL));
        return output.text;
    }
    return "none";
}

START_TEST(lambdas_and_overloads_are_told_apart)
{
    static const struct {
        const char *prefix;
        uint64_t line;
        const char *name;
    } functions[] = {
        {"draw", 4, "app::widget::draw(char, ...) const &"},
        {"widget", 5, "app::widget::widget(long)"},
        {"parse", 7, "app::parse(int)"},
        {"get", 12, "app::parse(int)::local::get()"},
        {"parse", 15, "app::parse(app::widget &, double)"},
        {"many", 16, "app::many<char, long>(int, char, long)"},
        {"plain", 18, "plain"},
        {"main", 19, "main"},
    };
    const uint32_t flags = DWK_PRINT_HOLDER | DWK_PRINT_PARAMETERS;
    dwk_context *context = open_input(_i == 0 ? "functions-gcc.o" : "functions-clang.o");
    for (size_t i = 0; i < COUNT(functions); i++) {
        function_name(context, functions[i].prefix, functions[i].line, flags);
        /* GCC's name for `long`. */
        for (char *word; (word = strstr(output.text, "long int"));)
            memmove(word + 4, word + 8, strlen(word + 8) + 1);
        ck_assert_str_eq(output.text, functions[i].name);
    }
    ck_assert_ptr_eq(strstr(function_name(context, "operator()", 0, flags),
                            "app::parse(int)::{lambda}::operator()(char *) const"),
                     output.text);
    ck_assert_str_eq(function_name(context, "get", 12, DWK_PRINT_HOLDER), "app::parse::local::get");
    ck_assert_str_eq(function_name(context, "get", 12, 0), "local::get");
    dwk_context_close(context);

    context = open_input("functions-terse.o");
    ck_assert_str_eq(function_name(context, "parse", 7, flags), "parse");
    dwk_context_close(context);
}
END_TEST

START_TEST(no_type_is_void)
{
    assert_ok(dwk_type_name_print(NULL, fresh_output(), NULL));
    ck_assert_str_eq(output.text, "void");
}
END_TEST

START_TEST(a_type_that_contains_itself_meets_a_limit)
{
    static const uint8_t tags[] = {DWK_TAG_pointer_type, DWK_TAG_const_type, DWK_TAG_array_type,
                                   DWK_TAG_subroutine_type, DWK_TAG_restrict_type};
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV,
         .bytes = BYTES(1, DWK_TAG_compile_unit, 1, 0, 0, 2, tags[_i], 0, DWK_AT_type,
                        DWK_FORM_ref1, 0, 0, 0)},
        {.id = DWK_SECTION_INFO, .bytes = BYTES(11, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 1, 2, 12, 0)},
    };
    dwk_context *context;
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &(dwk_target){.address_size = 8},
                                        NULL, &context, NULL));
    dwk_die type;
    dwk_error error;
    assert_ok(dwk_die_at(context, 12, &type, NULL));
    assert_status(dwk_type_name_print(&type, fresh_output(), &error), DWK_E_LIMIT);
    ck_assert_uint_eq(error.offset, 12);
    assert_status(dwk_die_name_print(&type, 0, fresh_output(), NULL), DWK_NOT_FOUND);
    ck_assert_uint_eq(output.size, 0);
    dwk_context_close(context);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("type names");
    tcase_add_loop_test(tests, c_declarators, 0, 2);
    tcase_add_loop_test(tests, template_arguments_are_rebuilt_as_clang_spells_them, 0, 3);
    tcase_add_loop_test(tests, a_definition_takes_the_scopes_of_its_declaration, 0, 3);
    tcase_add_loop_test(tests, lambdas_and_overloads_are_told_apart, 0, 2);
    tcase_add_test(tests, no_type_is_void);
    tcase_add_loop_test(tests, a_type_that_contains_itself_meets_a_limit, 0, 5);
    return run_tests(tests);
}
