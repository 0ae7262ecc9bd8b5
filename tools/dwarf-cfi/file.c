/* Opens the file of the subcommands that read an object. */
#include "commands.h"
#include "common/inputs.h"
#include "common/tool.h"

int run_on_file(const command_line *command,
                int (*print)(const dwk_context *context, const char *name))
{
    dwk_object *object = tool_open_input(command->arguments[0], command->arch_name);
    if (!object)
        return TOOL_CANNOT_RUN;
    dwk_context *context = NULL;
    dwk_error error;
    int code = TOOL_CANNOT_RUN;
    dwk_context_options options = tool_context_options();
    if (dwk_context_open_object(object, &options, &context, &error) == DWK_OK)
        code = print(context, command->argument_count > 1 ? command->arguments[1] : NULL);
    else
        tool_report("error", &error);
    dwk_context_close(context);
    dwk_object_close(object);
    return code;
}
