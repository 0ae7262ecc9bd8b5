/* SARIF 2.1.0, as GitHub's code scanning reads it. */
#include "json.h"

#include "common/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* GitHub refuses a run with more. */
#define MAX_RESULTS 25000

/* Results wait for the end, so that errors are the last to be left out. */
static json_t *kept; /* each as [severity, its text] */
static uint64_t counts[DWK_SEVERITY_ERROR + 1];
static char *directory; /* the current one, or NULL */

/* A path as a URI reference (RFC 3986, 2.1). A service finds a file in its repository by a
 * relative one, so one under the current directory loses that part. */
static json_t *artifact_of(const char *given)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    char *real = *given == '/' ? realpath(given, NULL) : NULL;
    const char *path = real ? real : given;
    size_t prefix = directory ? strlen(directory) : 0;
    path = prefix > 0 && strncmp(path, directory, prefix) == 0 && path[prefix] == '/'
               ? path + prefix + 1
               : given;
    while (strncmp(path, "./", 2) == 0 && path[2] != '/')
        path += 2;

    tool_text uri;
    FILE *stream = tool_text_begin(&uri);
    if (*path == '/')
        fputs("file://", stream);
    for (; *path; path++) {
        if (strchr(plain, *path))
            fputc(*path, stream);
        else
            fprintf(stream, "%%%02X", (unsigned char)*path);
    }
    json_t *artifact = json_pack("{ss}", "uri", tool_text_end(&uri));
    free(uri.chars);
    free(real);
    return artifact;
}

static json_t *location_of(const char *path, uint32_t line)
{
    return tool_must_have(json_pack("{s{so s{sI}}}", "physicalLocation", "artifactLocation",
                                    artifact_of(path), "region", "startLine", (json_int_t)line));
}

/* Braces are doubled (3.11.5), and text from the file must not make a link (3.11.6). */
static void put_literal(FILE *stream, const char *text, bool in_link)
{
    bool escapes_brackets = in_link || strstr(text, "](");
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            fputc(*text, stream);
        else if (escapes_brackets && strchr("[]\\", *text))
            fputc('\\', stream);
        fputc(*text, stream);
    }
}

/* `linked_file` is that of the related location, if there is one. */
static json_t *message_of(const char *words, const char *linked_file)
{
    tool_text text;
    FILE *stream = tool_text_begin(&text);
    put_literal(stream, words, false);
    if (linked_file) {
        fputs(" (in [", stream);
        put_literal(stream, linked_file, true);
        fputs("](1))", stream);
    }
    json_t *message = json_pack("{so}", "text", tool_json_text(tool_text_end(&text)));
    free(text.chars);
    return message;
}

static json_t *result_of(result *found)
{
    const dwk_finding *finding = found->finding;
    const dwk_finding_place *place = result_place(found);
    const char *file = finding->file ? finding->file : "";
    bool has_line = place->source.file && place->source.line != 0;
    json_t *location =
        has_line ? location_of(place->source.file, place->source.line) : location_of(file, 1);
    if (place->function) {
        tool_json_set(
            location, "logicalLocations",
            json_pack("[{so ss}]", "name", tool_json_text(place->function), "kind", "function"));
    }
    json_t *properties = tool_must_have(json_pack("{so}", "file", tool_json_text(finding->file)));
    json_add_position(properties, found);
    /* Of partial fingerprints, GitHub reads this one alone. */
    json_t *object = tool_must_have(
        json_pack("{ss sI ss so s[o] s{ss} so}", "ruleId", finding->check->id, "ruleIndex",
                  (json_int_t)finding->check->index, "level", dwk_severity_name(found->severity),
                  "message", message_of(finding->message, has_line ? file : NULL), "locations",
                  location, "partialFingerprints", "primaryLocationLineHash",
                  result_fingerprint(found), "properties", properties));
    if (has_line) {
        json_t *binary = location_of(file, 1);
        tool_json_set(binary, "id", json_integer(1));
        tool_json_set(object, "relatedLocations", json_pack("[o]", binary));
    }
    return object;
}

static void begin(uint64_t shown_per_check)
{
    (void)shown_per_check;
    kept = tool_must_have(json_array());
    directory = realpath(".", NULL);
}

static void keep_result(result *found)
{
    if (++counts[found->severity] > MAX_RESULTS)
        return;
    json_t *object = result_of(found);
    char *text = tool_must_have(json_dumps(object, TOOL_JSON_STYLE));
    json_array_append_new(kept, json_pack("[is]", (int)found->severity, text));
    free(text);
    json_decref(object);
}

static json_t *driver(void)
{
    json_t *rules = tool_must_have(json_array());
    const dwk_check *check;
    for (size_t i = 0; (check = dwk_check_by_index(i)); i++) {
        json_t *rule = json_pack(
            "{ss s{ss} s{ss} s{ss++} s{ss} s{s[s]}}", "id", check->id, "shortDescription", "text",
            check->id, "fullDescription", "text", check->explanation, "help", "text",
            check->explanation, " Rule: ", check->clause, "defaultConfiguration", "level",
            dwk_severity_name(check->severity), "properties", "tags", check->topic);
        json_array_append_new(rules, rule);
    }
    return json_pack("{s{ss ss so}}", "driver", "name", "dwarf-verify", "version", dwk_version(),
                     "rules", rules);
}

/* Prints the most severe results in their own order. Returns how many are left out. */
static uint64_t put_results(void)
{
    uint64_t room = MAX_RESULTS, left_out = 0;
    for (dwk_severity severity = DWK_SEVERITY_ERROR; severity >= DWK_SEVERITY_NOTE; severity--) {
        if (counts[severity] > room) {
            left_out += counts[severity] - room;
            counts[severity] = room;
        }
        room -= counts[severity];
    }
    const char *separator = "\n";
    for (size_t i = 0; i < json_array_size(kept); i++) {
        const json_t *pair = json_array_get(kept, i);
        uint64_t *wanted = &counts[json_integer_value(json_array_get(pair, 0))];
        if (*wanted == 0)
            continue;
        --*wanted;
        printf("%s%s", separator, json_string_value(json_array_get(pair, 1)));
        separator = ",\n";
    }
    return left_out;
}

static void end(const run_totals *totals)
{
    fputs("{\"$schema\":\"https://json.schemastore.org/sarif-2.1.0.json\",\"version\":\"2.1.0\","
          "\"runs\":[{\"tool\":",
          stdout);
    tool_json_put(driver(), ",\"results\":[");
    uint64_t left_out = put_results();
    json_t *invocation =
        tool_must_have(json_pack("{sb}", "executionSuccessful", totals->unreadable == 0));
    char *notice = tool_format("%" PRIu64 " results are left out of the SARIF log, which holds the "
                               "%d most severe; --format=json gives all",
                               left_out, MAX_RESULTS);
    if (left_out > 0)
        tool_json_set(invocation, "toolExecutionNotifications",
                      json_pack("[{ss s{ss}}]", "level", "warning", "message", "text", notice));
    fputs("],\"invocations\":[", stdout);
    tool_json_put(invocation, "]}]}\n");
    if (left_out > 0)
        tool_report("warning", &(dwk_error){.status = DWK_E_LIMIT, .what = notice});
    free(notice);
    free(directory);
    json_decref(kept);
}

const output_format sarif_format = {begin, keep_result, NULL, end, json_describe_check};
