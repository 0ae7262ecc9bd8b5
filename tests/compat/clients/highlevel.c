/* Prints a core's stack, a variable and a structure's layout, and verifies a faulty object. */
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/process.h>
#include <dwarf/highlevel/variables.h>
#include <dwarf/highlevel/verify.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(dwk_status status)
{
    if (status != DWK_OK) {
        fputs(dwk_status_name(status), stderr);
        exit(1);
    }
}

static bool report(void *user, const dwk_finding *finding)
{
    if (strcmp(finding->check->id, user) == 0)
        printf("%s in %s %" PRIu32 ", DIE %" PRIu64 "\n", finding->check->id, finding->section,
               finding->section_instance, finding->die_offset);
    return true;
}

int main(void)
{
    dwk_process *process;
    dwk_stack_frame frame;
    dwk_die die;
    dwk_error error;
    int32_t number;
    dwk_variable_bytes bytes = {.data = &number, .size = sizeof number};
    require(dwk_process_open("sample.core", "sample", NULL, &process, &error));
    require(dwk_process_stack(process, 0, &frame, &error));
    require(dwk_stack_variable_by_name(&frame, "number", &die, &error));
    require(dwk_stack_variable_read(&frame, &die, &bytes, &error));
    printf("%s:%" PRIu32 " %" PRId32 "\n", frame.source.function, frame.source.position.line,
           number);
    require(dwk_stack_step(&frame, &error));
    printf("%s:%" PRIu32 "\n", frame.source.function, frame.source.position.line);

    dwk_name_options types = {.struct_size = sizeof types, .kinds = DWK_NAME_TYPE};
    dwk_type_iter parts;
    dwk_member member;
    size_t count;
    require(dwk_name_find(frame.module->context, "pair", &types, &die, 1, &count, &error));
    require(dwk_type_parts(&die, &parts, &error));
    while (dwk_member_next(&parts, &member, &error) == DWK_OK)
        printf("%s at bit %" PRIu64 "\n", member.name, member.bit_offset);
    dwk_process_close(process);

    dwk_context *context;
    char wanted[] = "reference-invalid";
    dwk_verify_options options = {.struct_size = sizeof options, .report = report, .user = wanted};
    require(dwk_context_open("faulty.o", NULL, &context, &error));
    require(dwk_verify(context, &options, NULL, &error));
    dwk_context_close(context);
    return 0;
}
