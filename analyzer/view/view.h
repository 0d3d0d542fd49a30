/* What every report's text and JSON have in common. Both go to stdout. */
#ifndef HEAPLEDGER_VIEW_VIEW_H
#define HEAPLEDGER_VIEW_VIEW_H

#include "analysis/sites.h"
#include "base/json_out.h"

enum { VIEW_STACK_INDENT = 4 };

typedef struct {
  Analysis *analysis;
  bool full_stacks; /* Text shows every frame, with whole names. */
  GStrv selection;  /* Options such as "--pid 7" that suggested commands keep, or NULL. Borrowed. */
  JsonOut json;

  /* If set, JSON has each frame of a stack as this number, in place of its calls. */
  uint32_t (*number_frame)(void *numbering, FrameId frame);
  void *numbering;

  GPtrArray *encoded_frames; /* Private. */
} View;

View *view_new(Analysis *analysis);
void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

/* ---- Text ---------------------------------------------------------------------------------- */

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_BAD, STYLE_COMMAND } Style;

/* The escape sequence that starts a style, or "" unless stdout is a terminal and NO_COLOR unset. */
const char *style(Style wanted);

/* How wide a line may be: as COLUMNS says, or else as the terminal on stdout, or else 100. It is at
 * least 80, which the tables need. Nothing but text may depend on it. */
size_t view_columns(void);

/* Where the line that starts at `text` ends: at a space, unless one word is too long. */
const char *view_line_end(const char *text, long columns);

/* Prints a paragraph, wrapped and made safe, so users' text may be among the
 * arguments. Spaces at the start of `format` indent every line. */
void print_paragraph(Style paragraph_style, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* In bold, after a blank line. */
void print_heading(const char *heading);

/* "1.50 MiB in 3 blocks" */
ShortText format_amount(Amount amount);

/* A call's name with its templates shortened, and "csv.c:88" or its module. Both are users' text,
 * which the caller frees. */
char *view_call_name(Call call);
char *view_call_place(Call call);

/* Prints the calls from the origin outwards, one a line, with templates shortened and the runtime
 * folded. */
void view_print_stack(View *view, StackId stack, int indent);

/* Prints "#1  1.50 MiB in 3 blocks (42%)", the process if there are several, and the stack. `rank`
 * is from 1, and the share is of `whole` bytes unless that is 0. */
void view_print_site(View *view, const Site *site, size_t rank, uint64_t whole);

/* "parse_row (csv.c:88) < load < main" in at most `columns`, from the origin outwards. Safe for a
 * terminal. The caller frees it. */
char *view_stack_line(View *view, StackId stack, size_t columns);

/* The recording's paths as words of a command, each after a space. The caller frees them. */
char *view_recording_words(const View *view);

/* Prints a suggestion: "  heapledger COMMAND RECORDING OPTIONS   # PURPOSE". It keeps those of the
 * user's own options that choose blocks or symbols, unless `options` sets them. */
void view_print_command(View *view, const char *command, const char *options, const char *purpose);

/* The commands that tell what a single scan cannot. */
void view_print_steps_after_scan(View *view, const Process *process);

/* Like view_print_command(), with --pid before the options if `process` is set and is one of
 * several. */
void view_print_process_command(View *view, const Process *process, const char *command,
                                const char *options, const char *purpose);

/* Prints a line each if a filter is set, if figures are estimates, if the program still runs, and
 * if events may be missing. */
void view_print_caveats(View *view);

/* Unless a heap was asked for, points out the program's own mappings or pools if they are large. */
void view_print_other_heaps(View *view);

/* Whether more than one process is selected. */
bool view_has_many_processes(const View *view);

/* ---- JSON ---------------------------------------------------------------------------------- */

/* Opens the report's object, and returns where to write its members. */
JsonOut *view_json_begin(View *view);

/* Writes "estimated", "incomplete", "running" and "warnings", and closes the object. */
void view_json_end(View *view);

/* A whole report, whose members the call `write` gives. */
#define VIEW_JSON_REPORT(view, write) (view_json_begin(view), (write), view_json_end(view))

/* The members "bytes" and "blocks". */
void view_json_amount(JsonOut *out, Amount amount);

/* An array of {function, file, line, module, language}, innermost first, inlined calls included.
 * Under the key "stack", it comes with the member "origin". */
void view_json_stack(View *view, const char *key, StackId stack);
/* The same into another view's document. */
void view_json_stack_into(View *view, JsonOut *out, const char *key, StackId stack);

/* The member "heap" of a site. */
void view_json_heap(const View *view, JsonOut *out, HeapId heap);

/* Opens an object with pid, upid, bytes, blocks, heap and stack. The caller adds to it and closes
 * it. */
void view_json_open_site(View *view, const Site *site);
/* The same, with bytes and blocks negative if `sign` is. */
void view_json_open_signed_site(View *view, const Site *site, int sign);

/* An array of such objects. */
void view_json_sites(View *view, const char *key, const SiteList *list);

#endif
