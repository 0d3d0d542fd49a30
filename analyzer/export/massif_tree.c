#include "export/massif_tree.h"

#include "base/order.h"
#include "base/text.h"
#include "code/call_tree.h"
#include "code/frame_labels.h"

#include <inttypes.h>
#include <stdlib.h>

/* As in massif, callers with less than 1% of the heap are only counted. */
enum { SHOWN_FRACTION = 100 };
/* Past 100 levels, ms_print warns of deep recursion. */
enum { DEEPEST_LEVEL = 96 };
static const FrameId NO_CALLER = UINT32_MAX;

struct MassifTree {
  FILE *file;
  CallTree *calls;
  FrameLabels *labels;
  uint64_t least_bytes;
};

/* A stack, read from its innermost frame outwards. */
typedef struct {
  FrameId frame;
  CallNodeId rest;
  uint64_t bytes;
} StackBytes;

/* The stacks whose frames so far are the same. */
typedef struct {
  StackBytes *stacks;
  size_t count;
  uint64_t bytes;
} Branch;

typedef struct {
  GArray *shown; /* Branch, largest first */
  uint64_t small_bytes;
  unsigned small_count;
} Callers;

/* ms_print takes '#' for the start of a comment anywhere, as in "{lambda()#1}". */
char *massif_text(const char *text) { return g_strdelimit(text_safe(text), "#", '_'); }

static char *label_call(G_GNUC_UNUSED const void *unused, const Frame *frame,
                        const SourceFrame *call) {
  g_autoptr(GString) label = g_string_new(NULL);
  g_string_printf(label, "0x%" PRIX64 ": %s", frame->offset,
                  call->function ? call->function : "???");
  if (call->file)
    g_string_append_printf(label, " (%s:%" PRIu32 ")", text_base_name(call->file), call->line);
  else if (frame->module)
    g_string_append_printf(label, " (in %s)", frame->module->identity.path);
  return massif_text(label->str);
}

MassifTree *massif_tree_new(FILE *file, Code *code) {
  MassifTree *tree = g_new(MassifTree, 1);
  *tree = (MassifTree){.file = file,
                       .calls = call_tree_new(code->stacks),
                       .labels = frame_labels_new(code, label_call, NULL)};
  return tree;
}

void massif_tree_free(MassifTree *tree) {
  call_tree_free(tree->calls);
  frame_labels_free(tree->labels);
  g_free(tree);
}

static int compare_frames(const void *left, const void *right) {
  const StackBytes *a = left, *b = right;
  return ORDER_OF(a->frame, b->frame);
}

static int compare_largest_first(const void *left, const void *right) {
  const Branch *a = left, *b = right;
  return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

/* Moves each stack one frame outwards, and brings equal frames together. */
static void step_to_callers(const MassifTree *tree, const Branch *branch) {
  bool diverges = false;
  for (StackBytes *item = branch->stacks; item < branch->stacks + branch->count; item++) {
    CallNode node =
        item->rest ? call_tree_node(tree->calls, item->rest) : (CallNode){.frame = NO_CALLER};
    item->frame = node.frame;
    item->rest = node.parent;
    diverges |= item->frame != branch->stacks->frame;
  }
  if (diverges) qsort(branch->stacks, branch->count, sizeof(StackBytes), compare_frames);
}

static Callers find_callers(const MassifTree *tree, const Branch *branch) {
  step_to_callers(tree, branch);
  Callers callers = {.shown = g_array_new(FALSE, FALSE, sizeof(Branch))};
  for (size_t i = 0; i < branch->count && branch->stacks[i].frame != NO_CALLER;) {
    Branch caller = {.stacks = &branch->stacks[i]};
    for (; i < branch->count && branch->stacks[i].frame == caller.stacks->frame; i++) {
      caller.count++;
      caller.bytes += branch->stacks[i].bytes;
    }
    if (caller.bytes >= tree->least_bytes) {
      g_array_append_val(callers.shown, caller);
    } else {
      callers.small_bytes += caller.bytes;
      callers.small_count++;
    }
  }
  g_array_sort(callers.shown, compare_largest_first);
  return callers;
}

static void write_node(const MassifTree *tree, int indent, unsigned children, uint64_t bytes,
                       const char *text) {
  fprintf(tree->file, "%*sn%u: %" PRIu64 " %s\n", indent, "", children, bytes, text);
}

static void write_small_callers(const MassifTree *tree, int indent, const Callers *callers) {
  bool one = callers->small_count == 1;
  g_autofree char *text = g_strdup_printf("in %u %s below massif's threshold (1.00%%)",
                                          callers->small_count, one ? "place," : "places, all");
  write_node(tree, indent, 0, callers->small_bytes, text);
}

/* `calls` are those of the branch's own frame. Each inlined one is a node with a single child. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_LEVEL.
static void write_branch(const MassifTree *tree, const Branch *branch, const CallLabel *calls,
                         int indent) {
  for (; calls[1].text && indent < DEEPEST_LEVEL; calls++)
    write_node(tree, indent++, 1, branch->bytes, calls->text);
  if (indent == DEEPEST_LEVEL) {
    write_node(tree, indent, 0, branch->bytes, calls->text);
    return;
  }
  Callers callers = find_callers(tree, branch);
  write_node(tree, indent, callers.shown->len + (callers.small_count > 0), branch->bytes,
             calls->text);
  for (guint i = 0; i < callers.shown->len; i++) {
    const Branch *caller = &g_array_index(callers.shown, Branch, i);
    write_branch(tree, caller, frame_labels_at(tree->labels, caller->stacks->frame), indent + 1);
  }
  if (callers.small_count) write_small_callers(tree, indent + 1, &callers);
  g_array_unref(callers.shown);
}

void massif_tree_write(MassifTree *tree, Vector *live_bytes) {
  static const CallLabel ROOT[] = {
      {.text = "(heap allocation functions) malloc/new/new[], --alloc-fns, etc."}, {0}};
  g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(StackBytes));
  uint64_t total = 0;
  for (StackId stack = 0; stack < live_bytes->capacity; stack++) {
    uint64_t bytes = *VECTOR_AT(live_bytes, uint64_t, stack);
    if (bytes == 0) continue;
    StackBytes item = {.rest = call_tree_add(tree->calls, stack), .bytes = bytes};
    g_array_append_val(stacks, item);
    total += bytes;
  }
  tree->least_bytes = total / SHOWN_FRACTION;
  write_branch(tree, &(Branch){(StackBytes *)stacks->data, stacks->len, total}, ROOT, 0);
}
