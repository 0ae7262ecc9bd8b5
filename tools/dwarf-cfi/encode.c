/* dwarf-cfi encode: from formulas to escapes. */
#include <dwarf/highlevel/formula.h>

#include <stdlib.h>
#include <string.h>

#include "common/tool.h"
#include "source.h"

static int encode_formula(const source *input, const statement *formula,
                          const dwk_cfi_params *params)
{
    size_t length = strlen(formula->text);
    size_t size = 0;
    dwk_error error;
    if (dwk_formula_encode(formula->text, length, params, NULL, 0, &size, &error) != DWK_E_LIMIT) {
        source_report(input, stderr, place_in(formula, formula->text + error.offset), "error",
                      error.what, NULL);
        return TOOL_BAD_INPUT;
    }
    uint8_t *bytes = tool_must_have(malloc(size));
    (void)dwk_formula_encode(formula->text, length, params, bytes, size, &size, NULL);
    for (size_t i = 0; i < size; i++)
        printf("%s0x%02x", i == 0 ? ".cfi_escape " : ", ", bytes[i]);
    putchar('\n');
    free(bytes);
    return TOOL_SUCCESS;
}

/* Whether the arguments are whole formulas, and not the words of one that was left unquoted. */
static bool has_formula_per_argument(const command_line *command)
{
    for (size_t i = 0; i < command->argument_count; i++) {
        const char *text = command->arguments[i];
        size_t size = 0;
        if (dwk_formula_encode(text, strlen(text), &command->params, NULL, 0, &size, NULL) ==
            DWK_E_LIMIT)
            return true;
    }
    return false;
}

int run_encode(const command_line *command)
{
    source input;
    if (!source_open_arguments(&input, command, has_formula_per_argument(command) ? '\n' : ' '))
        return TOOL_CANNOT_RUN;
    int code = TOOL_SUCCESS;
    size_t count = 0;
    for (statement formula; source_next(&input, &formula); count++)
        code = tool_worse(code, encode_formula(&input, &formula, &command->params));
    source_close(&input);
    if (count == 0) {
        tool_report("error",
                    &(dwk_error){.status = DWK_E_ARGUMENT, .what = "no formula to encode"});
        return TOOL_CANNOT_RUN;
    }
    return code;
}
