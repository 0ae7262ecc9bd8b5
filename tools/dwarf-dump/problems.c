/* Which problems are warnings, and the exit code that the others come to. */
#include "request.h"

#include "common/tool.h"

#include <string.h>

/* A valid file may leave things to files that are not at hand, and may use a vendor's codes. */
static bool leaves_file_valid(const dump_request *request, const dwk_error *error)
{
    if (error->status == DWK_E_MISSING) {
        bool hides_all_dies = error->detail && strstr(error->detail, ".debug_abbrev");
        return !hides_all_dies && !(request->dump.flags & DWK_DUMP_SPLIT_UNITS);
    }
    if (error->status != DWK_E_UNSUPPORTED)
        return false;
    return strstr(error->what, "relocation type") ||
           (strstr(error->what, "expression opcode") && error->value >= DWK_OP_lo_user);
}

void report_problem(void *user, const dwk_error *error)
{
    dump_request *request = user;
    bool is_fatal = error->status == DWK_E_NO_MEMORY;
    bool ends_the_dump = is_fatal || (error->status == DWK_E_LIMIT && !error->section);
    bool is_forgiven = request->forgives_damage && !ends_the_dump;
    if (is_forgiven || leaves_file_valid(request, error)) {
        tool_report("warning", error);
        return;
    }
    tool_report("error", error);
    request->code = tool_worse(request->code, is_fatal ? TOOL_CANNOT_RUN : TOOL_BAD_INPUT);
}

bool check(dump_request *request, dwk_status status, const dwk_error *error)
{
    if (status < 0)
        report_problem(request, error);
    return status == DWK_OK;
}

void report_no_memory(dump_request *request)
{
    report_problem(request, &(dwk_error){.status = DWK_E_NO_MEMORY, .what = "out of memory"});
}
