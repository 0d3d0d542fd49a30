#include "export/massif_tree.h"

#include "base/text.h"
#include "code/call_texts.h"
#include "code/call_tree.h"
#include "index/tally.h"

#include <inttypes.h>

/* As in massif, callers with less than 1% of the heap are only counted. */
enum { SHOWN_FRACTION = 100 };
/* Past 100 levels, ms_print warns of deep recursion. */
enum { DEEPEST_LEVEL = 96 };

struct MassifTree {
  FILE *file;
  const Stacks *stacks;
  CallTexts *texts;
};

/* What is written of a node of the call tree. */
typedef struct {
  uint64_t bytes;
  CallNodeId first_child, next_sibling;
  unsigned children;
} Branch;

/* ms_print takes '#' for the start of a comment anywhere, as in "{lambda()#1}". */
char *massif_text(const char *text) { return g_strdelimit(text_safe(text), "#", '_'); }

static char *text_of_call(G_GNUC_UNUSED const void *unused, const Frame *frame,
                          const SourceFrame *call) {
  g_autoptr(GString) written = g_string_new(NULL);
  g_string_printf(written, "0x%" PRIX64 ": %s", frame->offset,
                  call->function ? call->function : "???");
  if (call->file)
    g_string_append_printf(written, " (%s:%" PRIu32 ")", text_base_name(call->file), call->line);
  else if (frame->module)
    g_string_append_printf(written, " (in %s)", frame->module->identity.path);
  return massif_text(written->str);
}

MassifTree *massif_tree_new(FILE *file, Code *code) {
  MassifTree *tree = g_new(MassifTree, 1);
  *tree = (MassifTree){
      .file = file, .stacks = code->stacks, .texts = call_texts_new(code, text_of_call, NULL)};
  return tree;
}

void massif_tree_free(MassifTree *tree) {
  call_texts_free(tree->texts);
  g_free(tree);
}

static void write_node(const MassifTree *tree, int indent, unsigned children, uint64_t bytes,
                       const char *text) {
  fprintf(tree->file, "%*sn%u: %" PRIu64 " %s\n", indent, "", children, bytes, text);
}

static void write_small_callers(const MassifTree *tree, int indent, unsigned count,
                                uint64_t bytes) {
  g_autofree char *text = g_strdup_printf("in %u %s below massif's threshold (1.00%%)", count,
                                          count == 1 ? "place," : "places, all");
  write_node(tree, indent, 0, bytes, text);
}

/* Each inlined call is a node with a single child. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_LEVEL.
static void write_branch(const MassifTree *tree, const CallTree *calls, const Branch *branches,
                         CallNodeId id, int indent) {
  static const CallText ROOT[] = {
      {.text = "(heap allocation functions) malloc/new/new[], --alloc-fns, etc."}, {0}};
  const Branch *branch = &branches[id];
  CallNode node = call_tree_node(calls, id);
  if (node.pruned) {
    write_small_callers(tree, indent, node.pruned, branch->bytes);
    return;
  }
  const CallText *written = id ? call_texts_at(tree->texts, node.frame) : ROOT;
  for (; written[1].text && indent < DEEPEST_LEVEL; written++)
    write_node(tree, indent++, 1, branch->bytes, written->text);
  bool is_deepest = indent == DEEPEST_LEVEL;
  write_node(tree, indent, is_deepest ? 0 : branch->children, branch->bytes, written->text);
  for (CallNodeId child = branch->first_child; child && !is_deepest;
       child = branches[child].next_sibling)
    write_branch(tree, calls, branches, child, indent + 1);
}

void massif_tree_write(MassifTree *tree, const GArray *rows) {
  g_autoptr(CallTree) calls = call_tree_new();
  g_autoptr(GArray) held = g_array_new(false, false, sizeof(uint64_t));
  uint64_t total = 0;
  FOR_EACH_ROW(row, rows) {
    uint64_t bytes = row->counts.live.bytes;
    if (bytes == 0) continue;
    call_tree_add_stack(calls, tree->stacks, row->bin.stack, BOTTOM_UP, (double)bytes);
    g_array_append_val(held, bytes);
    total += bytes;
  }
  uint64_t least_bytes = total / SHOWN_FRACTION;
  call_tree_grow(calls, SIZE_MAX, (double)least_bytes);

  g_autofree Branch *branches = g_new0(Branch, calls->nodes->len);
  for (guint i = 0; i < held->len; i++)
    branches[calls->ends[i]].bytes += g_array_index(held, uint64_t, i);
  for (CallNodeId id = calls->nodes->len - 1; id; id--) {
    Branch *parent = &branches[call_tree_node(calls, id).parent];
    parent->bytes += branches[id].bytes;
    parent->children++;
    branches[id].next_sibling = parent->first_child;
    parent->first_child = id;
  }
  write_branch(tree, calls, branches, 0, 0);
}
