/* Reads a variable's bytes from a program by its symbol, and fails to open a source file. */
#include <dwarf/object/object.h>

#include <inttypes.h>
#include <stdio.h>

int main(void)
{
    dwk_object_options options = {.struct_size = sizeof options, .flags = DWK_OBJECT_READ};
    dwk_object *object;
    dwk_error error;
    puts(dwk_status_name(dwk_object_open("sample.c", &options, &object, &error)));
    if (dwk_object_open("sample", &options, &object, &error) != DWK_OK)
        return 1;
    const dwk_object_info *info = dwk_object_get_info(object);
    printf("%s %s %d %d\n", info->format_name, dwk_arch_name(info->arch), info->address_size,
           info->has_dwarf);

    const dwk_object_section *data = dwk_object_section_by_name(object, ".data", 0);
    const dwk_symbol *symbol;
    dwk_bytes bytes;
    if (!data || dwk_object_symbol_by_name(object, "pair", &symbol, &error) != DWK_OK ||
        dwk_object_bytes_at(object, symbol->address, &bytes, &error) != DWK_OK || bytes.size < 16)
        return 1;
    printf("%" PRIu64 " bytes in %s: %d %d\n", symbol->size,
           symbol->section == data->index ? data->name : "?", bytes.data[0], bytes.data[8]);
    dwk_object_close(object);
    return 0;
}
