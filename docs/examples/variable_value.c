/* Prints a variable's bytes, from the innermost frame of a core that has it in scope, with ?? for
 * those that were optimised out: variable_value CORE EXECUTABLE NAME */
#include <dwarf/highlevel/process.h>
#include <dwarf/highlevel/variables.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s CORE EXECUTABLE NAME\n", argv[0]);
        return 2;
    }
    dwk_process *process;
    dwk_stack_frame frame;
    dwk_die variable, type;
    uint64_t size = 0;
    dwk_error error;
    dwk_status status = dwk_process_open(argv[1], argv[2], NULL, &process, &error);
    if (status == DWK_OK)
        status = dwk_process_stack(process, 0, &frame, &error);
    while (status == DWK_OK && (status = dwk_stack_variable_by_name(&frame, argv[3], &variable,
                                                                    &error)) == DWK_NOT_FOUND)
        status = dwk_stack_step(&frame, &error);

    uint8_t data[64], known[64];
    dwk_variable_bytes bytes = {.data = data, .known = known};
    if (status == DWK_OK)
        status = dwk_type_of(&variable, &type, &error);
    if (status == DWK_OK)
        status = dwk_stack_type_size(&frame, &type, &size, &error);
    bytes.size = size < sizeof data ? (size_t)size : sizeof data;
    if (status == DWK_OK)
        status = dwk_stack_variable_read(&frame, &variable, &bytes, &error);
    for (size_t i = 0; status == DWK_OK && i < bytes.size; i++)
        printf(known[i] == 0xff ? "%02x " : "?? ", data[i]);
    if (status == DWK_OK)
        printf("in %s\n", frame.source.function ? frame.source.function : "??");
    else
        fprintf(stderr, "%s\n", status < 0 ? error.what : "no such variable");
    dwk_process_close(process);
    return status != DWK_OK;
}
