#include "capture.h"

void capture_begin(capture *captured, FILE **stream)
{
    *captured = (capture){.stream = stream, .saved = *stream};
    *stream = tool_text_begin(&captured->text);
}

char *capture_end(capture *captured)
{
    *captured->stream = captured->saved;
    return tool_text_end(&captured->text);
}
