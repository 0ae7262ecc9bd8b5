/* The commands that call this link libiberty. */
#ifndef TOOL_OPTION_FILES_H
#define TOOL_OPTION_FILES_H

/* Puts the words of each `@FILE` in its place. They last as long as the program. */
void tool_read_option_files(int *argc, char ***argv);

#endif
