/* Output for programs: JSON lines, and SARIF 2.1.0. */
#include "common/tool.h"
#include "output.h"

#include <jansson.h>

#include <stdlib.h>
#include <string.h>

static output_options options;
static bool has_results;

/* JSON holds only UTF-8, so in other text the stray bytes become `\xNN`. */
static json_t *untrusted(const char *text)
{
    if (!text)
        return json_null();
    /* JSON lets DEL through raw, so text with one is escaped like text that is not UTF-8. */
    json_t *string = strchr(text, 0x7f) ? NULL : json_string(text);
    if (string)
        return string;
    char *escaped = NULL;
    size_t size = 0;
    FILE *stream = must_have(open_memstream(&escaped, &size));
    dwk_text_print(text, tool_sink(stream));
    fclose(stream);
    string = json_string(escaped);
    free(escaped);
    return must_have(string);
}

/* Jansson's integers are signed. Only a damaged offset is too large for one. */
static json_t *number(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}

/* Takes the reference. */
static void put_value(json_t *value)
{
    json_dumpf(must_have(value), stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(value);
}

static const char *severity_of(const dwk_check *check)
{
    return dwk_severity_name(shown_severity(&options, check));
}

static void begin_lines(const output_options *given)
{
    options = *given;
}

/* The fields that only some findings have. */
static void add_details(json_t *object, const dwk_finding *finding)
{
    if (finding->section_instance > 0)
        json_object_set_new(object, "section_instance", number(finding->section_instance));
    if (finding->flags & DWK_FINDING_HAS_DIE)
        json_object_set_new(object, "die", number(finding->die_offset));
    if (finding->flags & DWK_FINDING_HAS_ADDRESS) {
        /* As a string, since many readers of JSON round numbers past 53 bits. */
        json_object_set_new(object, "address",
                            json_sprintf("0x%llx", (unsigned long long)finding->address));
    }
}

static void put_line(const dwk_context *context, const dwk_finding *finding)
{
    (void)context;
    json_t *line = must_have(json_pack(
        "{so ss ss so so so}", "file", untrusted(finding->file), "check", finding->check->id,
        "severity", severity_of(finding->check), "section", untrusted(finding->section), "offset",
        number(finding->offset), "message", untrusted(finding->message)));
    add_details(line, finding);
    put_value(line);
    putchar('\n');
}

static void describe(const dwk_check *check, bool in_full)
{
    (void)in_full;
    put_value(json_pack("{ss ss ss ss ss}", "check", check->id, "severity",
                        dwk_severity_name(check->severity), "topic", check->topic, "clause",
                        check->clause, "explanation", check->explanation));
    putchar('\n');
}

const output_format json_format = {begin_lines, put_line, NULL, NULL, describe};

/* A path as a URI reference (RFC 3986, 2.1). */
static json_t *uri_of(const char *path)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    char *text = NULL;
    size_t size = 0;
    FILE *stream = must_have(open_memstream(&text, &size));
    if (*path == '/')
        fputs("file://", stream);
    for (; *path; path++) {
        if (strchr(plain, *path))
            fputc(*path, stream);
        else
            fprintf(stream, "%%%02X", (unsigned char)*path);
    }
    fclose(stream);
    json_t *uri = json_pack("{ss}", "uri", text);
    free(text);
    return uri;
}

/* Results are written as they come, so the text around their array is written by hand. */
static void begin_sarif(const output_options *given)
{
    options = *given;
    json_t *rules = json_array();
    const dwk_check *check;
    for (size_t i = 0; (check = dwk_check_by_index(i)); i++) {
        json_array_append_new(rules, json_pack("{ss s{ss} s{ss} s{ss++} s{ss} s{s[s]}}", "id",
                                               check->id, "shortDescription", "text", check->id,
                                               "fullDescription", "text", check->explanation,
                                               "help", "text", check->explanation,
                                               " Rule: ", check->clause, "defaultConfiguration",
                                               "level", dwk_severity_name(check->severity),
                                               "properties", "tags", check->topic));
    }
    fputs("{\"$schema\":\"https://json.schemastore.org/sarif-2.1.0.json\",\"version\":\"2.1.0\","
          "\"runs\":[{\"tool\":",
          stdout);
    put_value(json_pack("{s{ss ss so}}", "driver", "name", "dwarf-verify", "version", dwk_version(),
                        "rules", rules));
    fputs(",\"results\":[", stdout);
}

static void put_result(const dwk_context *context, const dwk_finding *finding)
{
    finding_place place = find_place(context, finding);
    json_t *location = must_have(json_pack("{s{so}}", "physicalLocation", "artifactLocation",
                                           uri_of(finding->file ? finding->file : "")));
    if (place.function) {
        json_object_set_new(
            location, "logicalLocations",
            json_pack("[{so ss}]", "name", untrusted(place.function), "kind", "function"));
    }
    json_t *properties = must_have(json_pack("{so so}", "section", untrusted(finding->section),
                                             "offset", number(finding->offset)));
    add_details(properties, finding);
    json_t *result = must_have(json_pack(
        "{ss sI ss s{so} s[o] so}", "ruleId", finding->check->id, "ruleIndex",
        (json_int_t)finding->check->index, "level", severity_of(finding->check), "message", "text",
        untrusted(finding->message), "locations", location, "properties", properties));
    if (place.source_file && place.source_line != 0) {
        json_object_set_new(result, "relatedLocations",
                            json_pack("[{s{so s{sI}}}]", "physicalLocation", "artifactLocation",
                                      uri_of(place.source_file), "region", "startLine",
                                      (json_int_t)place.source_line));
    }
    fputs(has_results ? ",\n" : "\n", stdout);
    has_results = true;
    put_value(result);
}

static void end_sarif(const run_totals *totals)
{
    fputs("],\"invocations\":", stdout);
    put_value(json_pack("[{sb}]", "executionSuccessful", totals->unreadable == 0));
    puts("}]}");
}

const output_format sarif_format = {begin_sarif, put_result, NULL, end_sarif, describe};
