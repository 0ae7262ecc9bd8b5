/* Unwinds another program, and prints a line for each frame and one for how the walk ended.
 *
 *     unwind_target PROGRAM --break FUNCTION     runs an x86-64 program up to that function
 *     unwind_target PROGRAM --snapshot FILE      reads what tests/inputs/runtime/snapshot.c saved
 */
#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/unwind.h>

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_MODULES = 16
};

static dwk_module modules[MAX_MODULES];
static size_t module_count;
static dwk_unwind_frame frame;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "unwind_target: cannot %s\n", what);
        exit(2);
    }
}

static dwk_module *add_module(const char *path, uint64_t start)
{
    dwk_context *context = NULL;
    require(module_count < MAX_MODULES && dwk_context_open(path, NULL, &context, NULL) == DWK_OK,
            "open a module");
    const dwk_object *object = dwk_context_object(context);
    uint64_t first = dwk_object_segment_by_index(object, 0)->address;
    dwk_module *module = &modules[module_count++];
    *module = (dwk_module){.context = context, .bias = start ? start - first : 0};
    module->range.begin = first + module->bias;
    const dwk_segment *segment;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(object, i)); i++)
        module->range.end = segment->address + segment->size + module->bias;
    return module;
}

static void print_frame(const dwk_unwinder *unwinder, const dwk_unwind_frame *printed)
{
    uint64_t address = dwk_unwind_frame_address(printed);
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    dwk_source_frame source = {0};
    size_t count;
    if (module)
        dwk_address_frames(module->context, address - module->bias, &source, 1, &count, NULL);
    if (printed->flags & DWK_UNWIND_SIGNAL_FRAME)
        puts("<signal>");
    else
        printf("%s:%" PRIu32 "%s\n", source.function ? source.function : "?", source.position.line,
               printed->flags & DWK_UNWIND_GUESSED ? " guessed" : "");
}

static void print_stack(dwk_memory memory)
{
    dwk_unwinder *unwinder;
    require(dwk_unwinder_open(dwk_context_target(modules[0].context), modules, module_count, memory,
                              NULL, &unwinder, NULL) == DWK_OK,
            "open an unwinder");
    dwk_status status;
    dwk_error error;
    do {
        dwk_unwind_frame caller = {0};
        status = dwk_unwind_step(unwinder, &frame, &caller, &error);
        print_frame(unwinder, &frame);
        frame = caller;
    } while (status == DWK_OK);
    puts(status == DWK_END ? "end" : error.what);
    dwk_unwinder_close(unwinder);
}

/* The registers by DWARF number and the program counter, then two pieces of memory. */
static struct {
    uint64_t registers[32];
    uint64_t pc;
    uint64_t vg; /* AArch64's vector length, or 0 */
    uint64_t code_address;
    uint8_t code[16];
    uint64_t stack_address;
    uint8_t stack[1 << 20];
} snapshot;
static size_t stack_size;

static bool read_piece(dwk_bytes piece, uint64_t offset, void *buffer, size_t size)
{
    if (offset > piece.size || size > piece.size - offset)
        return false;
    memcpy(buffer, piece.data + offset, size);
    return true;
}

static bool read_snapshot(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user;
    return read_piece((dwk_bytes){snapshot.stack, stack_size}, address - snapshot.stack_address,
                      buffer, size) ||
           read_piece((dwk_bytes){snapshot.code, sizeof snapshot.code},
                      address - snapshot.code_address, buffer, size);
}

static void unwind_snapshot(const char *program, const char *path)
{
    FILE *file = fopen(path, "rb");
    require(file != NULL, "open the snapshot");
    stack_size =
        fread(&snapshot, 1, sizeof snapshot, file) - (sizeof snapshot - sizeof snapshot.stack);
    fclose(file);
    require(stack_size <= sizeof snapshot.stack, "read the snapshot");
    add_module(program, 0);
    frame.pc = snapshot.pc;
    for (uint32_t i = 0; i < 32; i++)
        dwk_registers_set(&frame.registers, i, snapshot.registers[i]);
    if (snapshot.vg != 0)
        dwk_registers_set(&frame.registers, 46, snapshot.vg);
    print_stack((dwk_memory){read_snapshot, NULL});
}

/* Adds the files that are mapped from their start and lie past the first `known`. */
static void add_mapped_modules(pid_t child, size_t known)
{
    char line[4096];
    snprintf(line, sizeof line, "/proc/%d/maps", child);
    FILE *maps = fopen(line, "r");
    require(maps != NULL, "list the mappings");
    while (fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        uint64_t start = strtoull(line, NULL, 16);
        if (path && strstr(line, "p 00000000 ") &&
            (known == 0 ? module_count == 0 : start >= modules[module_count - 1].range.end))
            add_module(path, start);
    }
    fclose(maps);
}

static bool read_process(void *descriptor, uint64_t address, void *buffer, size_t size)
{
    return pread(*(int *)descriptor, buffer, size, (off_t)address) == (ssize_t)size;
}

static void run_to(pid_t child, const char *function)
{
    const dwk_symbol *symbol;
    require(dwk_object_symbol_by_name(dwk_context_object(modules[0].context), function, &symbol,
                                      NULL) == DWK_OK,
            "find the function");
    require(ptrace(PTRACE_POKETEXT, child, symbol->address + modules[0].bias, 0xccL) == 0,
            "set a breakpoint");
    for (long pending = 0; pending != SIGTRAP;) {
        int status;
        ptrace(PTRACE_CONT, child, NULL, pending);
        require(waitpid(child, &status, 0) == child && WIFSTOPPED(status), "reach the breakpoint");
        pending = WSTOPSIG(status);
    }
}

static void unwind_process(const char *program, const char *function)
{
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl(program, program, (char *)NULL);
        _exit(127);
    }
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child && WIFSTOPPED(status),
            "start the program");
    ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_EXITKILL);
    add_mapped_modules(child, 0);
    run_to(child, function);
    add_mapped_modules(child, 1);

    struct user_regs_struct r;
    require(ptrace(PTRACE_GETREGS, child, NULL, &r) == 0, "read the registers");
    uint64_t values[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
                         r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
    for (uint32_t i = 0; i < 16; i++)
        dwk_registers_set(&frame.registers, i, values[i]);
    frame.pc = r.rip - 1;

    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    int descriptor = open(path, O_RDONLY);
    print_stack((dwk_memory){read_process, &descriptor});
    close(descriptor);
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
}

int main(int argc, char **argv)
{
    require(argc == 4, "run without three arguments");
    if (strcmp(argv[2], "--break") == 0)
        unwind_process(argv[1], argv[3]);
    else
        unwind_snapshot(argv[1], argv[3]);
    for (size_t i = 0; i < module_count; i++)
        dwk_context_close((dwk_context *)modules[i].context);
    return 0;
}
