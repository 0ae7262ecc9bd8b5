/* Checks a file, as a linker's own tests might, and prints each finding. */
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify.h>

#include <inttypes.h>
#include <stdio.h>

static bool write_stream(void *stream, const char *text, size_t size)
{
    return fwrite(text, 1, size, stream) == size;
}

static bool print_finding(void *user, const dwk_finding *finding)
{
    (void)user;
    printf("%s [%s] %s+0x%" PRIx64 ": ", dwk_severity_name(finding->check->severity),
           finding->check->id, finding->section ? finding->section : "file", finding->offset);
    dwk_text_print(finding->message, (dwk_sink){write_stream, stdout});
    return putchar('\n') != EOF;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: verify_file FILE\n", stderr);
        return 2;
    }
    dwk_verify_options options = {.struct_size = sizeof options, .report = print_finding};
    dwk_verify_summary summary = {0};
    dwk_context *context = NULL;
    dwk_error error;
    dwk_status status = dwk_context_open(argv[1], NULL, &context, &error);
    if (status == DWK_OK)
        status = dwk_verify(context, &options, &summary, &error);
    if (status < 0) {
        dwk_error_print(&error, (dwk_sink){write_stream, stderr});
        fputc('\n', stderr);
    } else {
        printf("%" PRIu64 " DIEs, %" PRIu64 " errors, %" PRIu64 " warnings\n", summary.dies,
               summary.errors, summary.warnings);
    }
    dwk_context_close(context);
    return status != DWK_OK ? 2 : summary.errors > 0;
}
