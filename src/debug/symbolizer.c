#include "debug/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>
#include <unwind.h>

struct lookup {
    Dwarf_Die *unit;
    Dwarf_Addr address;     /* The pc, minus its module's load bias. */
    struct tri_frame frame; /* The position within the next function to be visited. */
    tri_frame_visitor *visit;
    void *context;
    bool should_continue;
};

/* The standard search for separate debugging information may query a debuginfod server. The search by build
 * id reads local files only. */
static Dwfl_Module *find_module(uintptr_t pc) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    static Dwfl *session;
    if (!session) {
        session = dwfl_begin(&callbacks);
        if (!session)
            return nullptr;
        dwfl_linux_proc_report(session, getpid());
        dwfl_report_end(session, nullptr, nullptr);
    }
    return dwfl_addrmodule(session, pc);
}

/* Debian's dwfl_addrdie needs .debug_aranges, which Clang does not write, so this tests each unit. */
static Dwarf_Die *find_unit(uintptr_t pc, Dwarf_Addr *bias) {
    Dwfl_Module *const module = find_module(pc);
    Dwarf_Die *unit = nullptr;
    while ((unit = dwfl_module_nextcu(module, unit, bias)) && dwarf_haspc(unit, pc - *bias) != 1)
        continue;
    return unit;
}

static Dwarf_Word get_integer_attribute(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

/* Visits `function` at `lookup->frame`, and then sets that to the call that `function` was inlined for. */
static void visit_function(struct lookup *lookup, Dwarf_Die *function) {
    const char *const name = dwarf_diename(function);
    lookup->frame.function = name ? name : "";
    lookup->should_continue = lookup->should_continue && lookup->visit(lookup->context, &lookup->frame);

    Dwarf_Files *files = nullptr;
    dwarf_getsrcfiles(lookup->unit, &files, nullptr);
    lookup->frame.file =
        dwarf_filesrc(files, get_integer_attribute(function, DW_AT_call_file), nullptr, nullptr);
    lookup->frame.line = (int)get_integer_attribute(function, DW_AT_call_line);
}

/* Visits the functions under `parent` that contain the address, innermost first. Returns whether there was
 * one. dwarf_getscopes does not serve: it continues in an inlined function's definition, not in its caller.
 */
static bool visit_nested_functions(struct lookup *lookup, Dwarf_Die *parent) {
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        const int tag = dwarf_tag(&child);
        if (tag != DW_TAG_namespace && dwarf_haspc(&child, lookup->address) != 1)
            continue;
        const bool has_nested_function = visit_nested_functions(lookup, &child);
        const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function)
            visit_function(lookup, &child);
        if (is_function || has_nested_function)
            return true;
    }
    return false;
}

bool tri_visit_frames_at(uintptr_t pc, tri_frame_visitor *visit, void *context) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *const unit = find_unit(pc, &bias);
    struct lookup lookup = {unit, pc - bias, {.function = ""}, visit, context, true};
    Dwarf_Line *const line = unit ? dwarf_getsrc_die(unit, lookup.address) : nullptr;
    if (line) {
        lookup.frame.file = dwarf_linesrc(line, nullptr, nullptr);
        dwarf_lineno(line, &lookup.frame.line);
    }
    return line && visit_nested_functions(&lookup, unit) ? lookup.should_continue
                                                         : visit(context, &lookup.frame);
}

struct stack_walk {
    tri_frame_visitor *visit;
    void *context;
    uintptr_t first_return_address; /* Frames are skipped until this one, and then it is 0. */
};

/* A return address follows its call, but the address in a frame that a signal interrupted is exact. */
static _Unwind_Reason_Code visit_machine_frame(struct _Unwind_Context *frame, void *context) {
    struct stack_walk *const walk = context;
    int is_exact = 0;
    const uintptr_t pc = _Unwind_GetIPInfo(frame, &is_exact);
    if (walk->first_return_address && pc != walk->first_return_address)
        return _URC_NO_REASON;
    walk->first_return_address = 0;
    return tri_visit_frames_at(is_exact ? pc : pc - 1, walk->visit, walk->context) ? _URC_NO_REASON
                                                                                   : _URC_END_OF_STACK;
}

TRI_NOINLINE void tri_visit_stack_frames(tri_frame_visitor *visit, void *context) {
    _Unwind_Backtrace(visit_machine_frame,
                      &(struct stack_walk){visit, context, (uintptr_t)__builtin_return_address(0)});
}
