#include "require.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool add_code(requirements *wanted, const char *number)
{
    char *end;
    double percent = strtod(number, &end);
    if (end == number || end[*end == '%'] != '\0' || !(percent >= 0 && percent <= 100))
        return false;
    wanted->code = true;
    if (percent > wanted->code_percent)
        wanted->code_percent = percent;
    return true;
}

bool requirements_add(requirements *wanted, const char *word)
{
    if (strcasecmp(word, "debug-info") == 0)
        wanted->debug_info = true;
    else if (strcasecmp(word, "frames") == 0)
        wanted->frames = true;
    else
        return strncasecmp(word, "code:", 5) == 0 && add_code(wanted, word + 5);
    return true;
}

static bool fall_short(const file_result *checked, const char *what, const char *detail)
{
    tool_report("error", &(dwk_error){.status = DWK_E_MISSING,
                                      .what = what,
                                      .file = checked->name,
                                      .detail = detail});
    return false;
}

static bool has_enough_code(double percent, const file_result *checked)
{
    double done = (double)checked->instructions_checked, all = (double)checked->instructions;
    if (all > 0 ? 100 * done >= percent * all : percent == 0)
        return true;
    char *detail = tool_format("%" PRIu64 " of %" PRIu64 " instructions, which is under %g%%",
                               checked->instructions_checked, checked->instructions, percent);
    fall_short(checked, "--require=code is not met: too little code was checked", detail);
    free(detail);
    return false;
}

bool requirements_met(const requirements *wanted, const file_result *checked)
{
    bool met = !wanted->code || has_enough_code(wanted->code_percent, checked);
    if (wanted->debug_info && checked->summary.units == 0)
        met = fall_short(checked, "--require=debug-info is not met: no unit was checked", NULL);
    if (wanted->frames && checked->summary.fdes == 0)
        met = fall_short(checked, "--require=frames is not met: no FDE was checked", NULL);
    if ((wanted->debug_info || wanted->frames) && checked->summary.sections_past_limits > 0)
        met = fall_short(checked, "--require is not met: a section is past a limit", NULL);
    return met;
}

void requirements_count(file_result *sum, const file_result *file)
{
    sum->summary.units += file->summary.units;
    sum->summary.fdes += file->summary.fdes;
    sum->summary.sections_past_limits += file->summary.sections_past_limits;
    sum->instructions += file->instructions;
    sum->instructions_checked += file->instructions_checked;
}
