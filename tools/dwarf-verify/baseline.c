#include "baseline.h"

#include "common/json.h"

#include <stdlib.h>
#include <string.h>

static json_t *files_of(json_t *fingerprints, const char *fingerprint)
{
    if (!json_object_get(fingerprints, fingerprint))
        tool_json_set(fingerprints, fingerprint, json_object());
    return json_object_get(fingerprints, fingerprint);
}

/* Returns why a value is no finding that can be used, or NULL. */
static const char *add_finding(baseline *known, const json_t *finding)
{
    const char *fingerprint = json_string_value(json_object_get(finding, "fingerprint"));
    if (json_object_get(finding, "runs"))
        return "this is SARIF, and a baseline is the output of --format=json";
    if (!fingerprint && json_object_get(finding, "check") && json_object_get(finding, "message"))
        return "the finding has no fingerprint, as those of dwarfkit 1.0.0 have none: write the "
               "baseline again with --format=json";
    if (!fingerprint)
        return "not a finding: a baseline is the output of --format=json";
    if (strncmp(fingerprint, FINGERPRINT_VERSION, strlen(FINGERPRINT_VERSION)) != 0)
        return "the fingerprint is of an unknown version, perhaps that of a later dwarfkit";
    const char *file = json_string_value(json_object_get(finding, "file"));
    tool_json_set(files_of(known->recorded, fingerprint), file ? file : "", json_true());
    return NULL;
}

/* Each of several files that were joined may start with a byte order mark. */
static const char *skip_blanks(const char *text)
{
    for (;; text += strlen(TOOL_BYTE_ORDER_MARK)) {
        text += strspn(text, " \t\r\n");
        if (strncmp(text, TOOL_BYTE_ORDER_MARK, strlen(TOOL_BYTE_ORDER_MARK)) != 0)
            return text;
    }
}

static void refuse(const char *path, const char *text, const char *at, const char *why,
                   const char *detail)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    char *where = tool_format("%s:%zu", path, line);
    tool_report(
        "error",
        &(dwk_error){.status = DWK_E_MALFORMED, .what = why, .file = where, .detail = detail});
    free(where);
}

bool baseline_read(baseline *known, const char *path)
{
    char *text = tool_read_text(path);
    if (!text)
        return false;
    if (!known->recorded)
        *known = (baseline){tool_must_have(json_object()), tool_must_have(json_object())};
    const char *end = text + strlen(text);
    const char *fault = NULL;
    json_error_t parsed;
    for (const char *at = text; !fault && *(at = skip_blanks(at)); at += parsed.position) {
        json_t *finding = json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &parsed);
        fault = finding ? add_finding(known, finding)
                        : "not JSON: a baseline is the output of --format=json";
        if (fault)
            refuse(path, text, at, fault, finding ? NULL : parsed.text);
        json_decref(finding);
    }
    free(text);
    return !fault;
}

bool baseline_match(baseline *known, result *found)
{
    if (!known->recorded)
        return false;
    const char *fingerprint = result_fingerprint(found);
    size_t allowed = json_object_size(json_object_get(known->recorded, fingerprint));
    if (allowed == 0)
        return false;
    json_t *files = files_of(known->matched, fingerprint);
    const char *file = found->finding->file ? found->finding->file : "";
    if (json_object_size(files) < allowed)
        tool_json_set(files, file, json_true());
    return json_object_get(files, file) != NULL;
}

void baseline_release(baseline *known)
{
    json_decref(known->recorded);
    json_decref(known->matched);
}
