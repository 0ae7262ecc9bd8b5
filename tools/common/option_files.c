#include "option_files.h"

#include "text.h"

#include <libiberty/libiberty.h>
#include <string.h>

void tool_read_option_files(int *argc, char ***argv)
{
    static char **expanded;
    expanded = *argv;
    expandargv(argc, &expanded);
    *argv = expanded;
    int kept = 0;
    for (int i = 0; i < *argc; i++) {
        char *word = expanded[i];
        bool has_mark = strncmp(word, TOOL_BYTE_ORDER_MARK, strlen(TOOL_BYTE_ORDER_MARK)) == 0;
        if (has_mark)
            memmove(word, word + strlen(TOOL_BYTE_ORDER_MARK), strlen(word + 2));
        if (!has_mark || word[0] != '\0') {
            expanded[i] = expanded[kept];
            expanded[kept++] = word;
        }
    }
    *argc = kept;
}
