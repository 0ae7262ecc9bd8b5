/* JSON lines: an object for each difference, and then one with the totals. */
#include "common/json.h"
#include "format.h"

static json_t *state_of(dwk_diff_subject subject, const dwk_diff_state *state)
{
    if (!state->is_present)
        return json_null();
    switch (subject) {
    case DWK_DIFF_VARIABLE: return json_pack("{sf}", "coverage", diff_share_percent(state->amount));
    case DWK_DIFF_LINES: return json_pack("{so}", "count", tool_json_number(state->amount));
    case DWK_DIFF_ENUMERATOR: return json_pack("{sI}", "value", (json_int_t)state->amount);
    case DWK_DIFF_MEMBER:
        return json_pack("{so so ss?}", "bit_offset", tool_json_number(state->bit_offset), "bits",
                         state->amount ? tool_json_number(state->amount) : json_null(), "encoding",
                         diff_encoding_name(state->encoding));
    default: return json_pack("{so}", "bytes", tool_json_number(state->amount));
    }
}

static void put_difference(const dwk_difference *difference)
{
    json_t *line = tool_must_have(json_pack(
        "{ss ss so so so so so so}", "kind", diff_subject_name(difference->subject), "change",
        diff_effect_name(difference->effect), "name", tool_json_text(difference->name), "owner",
        tool_json_text(difference->owner), "file", tool_json_text(difference->file), "line",
        difference->line ? tool_json_number(difference->line) : json_null(), "old",
        state_of(difference->subject, &difference->before), "new",
        state_of(difference->subject, &difference->after)));
    if (difference->subject == DWK_DIFF_LINES) {
        json_t *numbers = json_array();
        for (size_t i = 0; i < difference->line_count; i++)
            json_array_append_new(numbers, json_integer(difference->lines[i]));
        tool_json_set(line, "lines", numbers);
    }
    tool_json_put(line, "\n");
}

static json_t *amount_of(double amount)
{
    uint64_t whole = (uint64_t)amount;
    return (double)whole < amount ? json_real(amount) : tool_json_number(whole);
}

static void put_totals(const diff_outcome *outcome)
{
    json_t *line = tool_must_have(json_pack(
        "{ss so so so so}", "kind", "summary", "old_file", tool_json_text(outcome->old_name),
        "new_file", tool_json_text(outcome->new_name), "differences",
        tool_json_number(outcome->differences), "errors", tool_json_number(outcome->problems)));
    json_t *totals = json_object();
    for (const diff_measure *row = outcome->measures; row < outcome->measures + DIFF_MEASURES;
         row++)
        tool_json_set(totals, row->key,
                      json_pack("{so so so}", "old", amount_of(row->before), "new",
                                amount_of(row->after), "loss", amount_of(row->loss_percent)));
    tool_json_set(line, "totals", totals);
    tool_json_put(line, "\n");
}

const diff_format diff_as_json = {put_difference, put_totals};
