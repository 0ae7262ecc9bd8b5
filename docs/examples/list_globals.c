/* Lists the globals of a firmware image, or of any other program, with the address, type and first
 * value of each member: list_globals FILE */
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/values.h>

#include <stdio.h>

static bool put(void *file, const char *text, size_t size)
{
    return fwrite(text, 1, size, file) == size;
}

static void list(const dwk_die *die, const dwk_datum *value, int depth)
{
    dwk_sink out = {put, stdout};
    uint64_t address;
    if (depth > 16 || dwk_datum_address(value, &address, NULL) != DWK_OK)
        return;
    printf("%08llx %*s", (unsigned long long)address, 2 * depth, "");
    if (dwk_die_name_print(die, depth == 0 ? DWK_PRINT_QUALIFIED : 0, out, NULL) == DWK_OK)
        printf(": ");
    dwk_type_name_print_with(&value->type, DWK_PRINT_OWN_LANGUAGE, out, NULL);
    printf(" = ");
    dwk_datum_print(value, NULL, out, NULL);
    printf("\n");
    dwk_datum_iter members = dwk_datum_members_begin(value);
    dwk_member member;
    for (dwk_datum part; dwk_datum_member_next(&members, &member, &part, NULL) == DWK_OK;)
        list(&member.die, &part, depth + 1);
}

int main(int argc, char **argv)
{
    dwk_context *context;
    dwk_error error = {.what = "usage: list_globals FILE"};
    if (argc != 2 || dwk_context_open(argv[1], NULL, &context, &error) != DWK_OK) {
        fprintf(stderr, "%s\n", error.what);
        return 2;
    }
    dwk_module image = {.context = context};
    dwk_program program = {.modules = &image, .module_count = 1};
    program.memory = dwk_context_initial_memory(context); /* or a debug probe's */
    const dwk_unit *unit;
    dwk_unit_iter units = dwk_unit_begin(context);
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, &error)) != DWK_END;) {
        if (status != DWK_OK || dwk_unit_split(unit, &unit, &error) != DWK_OK) {
            fprintf(stderr, "a unit is left out: %s\n", error.what);
            continue;
        }
        dwk_die_iter dies = dwk_die_begin(unit, 0);
        dwk_datum value;
        for (dwk_die die; dwk_die_next(&dies, &die, NULL) == DWK_OK;)
            if (die.tag == DWK_TAG_variable && !dwk_datum_of_global(&program, &die, &value, NULL))
                list(&die, &value, 0);
    }
    dwk_context_close(context);
    return 0;
}
