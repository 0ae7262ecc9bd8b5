#include "values.h"

#include "common/text.h"

#include <dwarf/highlevel/values.h>

#include <stdlib.h>

static void print_demangled(void *user, const char *name, dwk_sink sink)
{
    (void)user;
    char *demangled = tool_demangle(name, true);
    dwk_text_print(demangled ? demangled : name, sink);
    free(demangled);
}

char *text_of_variable(const dwk_stack_frame *frame, const dwk_die *variable,
                       tool_warnings *warnings)
{
    static const dwk_datum_print_options options = {sizeof options,
                                                    .print_symbol = print_demangled};
    tool_text text;
    FILE *stream = tool_text_begin(&text);
    dwk_datum value;
    dwk_error error;
    dwk_status status = dwk_datum_of_variable(frame, variable, &value, &error);
    if (status == DWK_OK)
        status = dwk_datum_print(&value, &options, tool_sink(stream), &error);
    else
        fputs(status < 0 ? "<error>" : "<unknown type>", stream);
    if (status < 0)
        tool_warn_once(warnings, &error);
    return tool_text_end(&text);
}

void print_globals(dwk_process *process, const char *const *names, size_t count,
                   const stack_format *format, tool_warnings *warnings)
{
    dwk_program program = dwk_unwinder_program(dwk_process_unwinder(process));
    dwk_stack_frame frame;
    if (dwk_process_stack(process, 0, &frame, NULL) != DWK_OK)
        dwk_stack_begin(dwk_process_unwinder(process), &(dwk_unwind_frame){0}, NULL, &frame);
    shown_global shown = {0};
    for (size_t i = 0; i < count; i++) {
        size_t found;
        dwk_error error;
        dwk_status status =
            dwk_program_variables_by_name(&program, names[i], NULL, 0, &found, &error);
        dwk_die *variables = tool_must_have(calloc(found + 1, sizeof *variables));
        if (status == DWK_OK)
            status =
                dwk_program_variables_by_name(&program, names[i], variables, found, &found, &error);
        if (status < 0)
            tool_warn_once(warnings, &error);
        if (status != DWK_OK)
            tool_warn_once(warnings, &(dwk_error){.status = DWK_E_MISSING,
                                                  .what = "found no global variable of this name",
                                                  .detail = names[i]});
        for (size_t j = 0; j < found; j++, shown.number++) {
            shown.name = names[i];
            shown.is_ambiguous = found > 1;
            shown.value = text_of_variable(&frame, &variables[j], warnings);
            if (dwk_die_declared_at(&variables[j], &shown.position, NULL) != DWK_OK)
                shown.position = (dwk_source_position){0};
            format->global(&shown);
            free(shown.value);
        }
        free(variables);
    }
}
