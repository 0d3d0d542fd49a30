/* A leak in a recursive parser, a vector that many callers push to, or a leak whose caller changes
 * is spread over stacks that do not show its trend. So every node of the call tree is judged, with
 * the lines that allocate at the top and their callers below. */
#include "growth/growing_nodes.h"

#include "code/call_tree.h"
#include "code/callers.h"

enum {
  MAX_CALLERS = 12,        /* Stacks that differ only further out are told apart one by one. */
  MAX_SITES_PER_NODE = 32, /* A stack with a smaller part of a node's growth joins the others. */
  TOLERANCE = 8,           /* Two amounts are the same within this fraction. */
};

/* What lies under a node of the tree. */
typedef struct {
  size_t first, count, placed; /* Members. */
  CallNodeId child, sibling;
} Branch;

typedef struct {
  const Windows *windows;
  const FloorSeries *like;
  Member *members;
  Branch *branches;
  GArray *found; /* GrowingNode */
} Search;

static GrowingNode *found_at(const Search *search, guint index) {
  return &g_array_index(search->found, GrowingNode, index);
}

static bool is_stack_over(const GrowingNode *node, uint64_t bytes) {
  return node->group.end - node->group.first == 1 && node->trend.bytes > bytes;
}

static bool is_more(uint64_t amount, uint64_t other) { return amount > other + other / TOLERANCE; }

/* Whether a node is one even leak, of which those found below it, from `first` on, show only some
 * callers or some of the time. A wrapper differs from its callers in the size of its blocks. */
static bool is_one_leak(const Search *search, Trend whole, guint first, uint64_t below) {
  bool shows_more = is_more(whole.even_bytes, below);
  for (guint i = first; i < search->found->len; i++) {
    Trend part = found_at(search, i)->trend;
    if (is_more(part.block_bytes, whole.block_bytes) ||
        is_more(whole.block_bytes, part.block_bytes))
      return false;
    shows_more |= is_more(whole.to, part.to);
  }
  return shows_more && whole.even_bytes > whole.bytes / 4 * 3;
}

/* Puts the node in place of those found below it, but for single stacks of over `own_bytes`. */
static void replace(Search *search, GrowingNode node, guint first, uint64_t own_bytes) {
  for (guint i = first; i < search->found->len; i++)
    if (is_stack_over(found_at(search, i), own_bytes))
      *found_at(search, first++) = *found_at(search, i);
  g_array_append_vals(g_array_set_size(search->found, first), &node, 1);
}

/* Large stacks that grow stay apart, unless they are parts of one leak. The others are joined,
 * unless one node below already says it all. */
static void judge_node(Search *search, Group group, Shifts *shifts, guint first) {
  FloorSeries like = *search->like;
  like.is_mixed = group.end - group.first > 1;
  uint64_t below = 0, joined_bytes = 0, joined = 0;
  for (guint i = first; i < search->found->len; i++) below += found_at(search, i)->trend.bytes;
  Trend trend = shifts_growth(shifts, &like);
  if (trend.bytes && (!below || is_one_leak(search, trend, first, below))) {
    replace(search, (GrowingNode){group, .trend = trend}, first, UINT64_MAX);
    return;
  }
  if (!below) return;
  uint64_t own_bytes = below / MAX_SITES_PER_NODE;
  for (guint i = first; i < search->found->len; i++) {
    const GrowingNode *node = found_at(search, i);
    if (is_stack_over(node, own_bytes))
      shifts_add_member(shifts, search->windows, node->group.first, -1);
    else
      joined++, joined_bytes += node->trend.bytes;
  }
  trend = shifts_growth(shifts, &like);
  if (joined == 1 ? is_more(trend.even_bytes, joined_bytes) : trend.bytes > joined_bytes / 2)
    replace(search, (GrowingNode){group, .trend = trend}, first, own_bytes);
}

/* Adds the node's shifts to `sum`. */
static void search_node(Search *search, const Branch *branch, Shifts *sum) {
  while (branch->child && search->branches[branch->child].count == branch->count)
    branch = &search->branches[branch->child];
  Group group = {search->members + branch->first, search->members + branch->first + branch->count};
  guint first = search->found->len;
  Shifts shifts = {0};
  for (CallNodeId child = branch->child; child; child = search->branches[child].sibling)
    search_node(search, &search->branches[child], &shifts);
  if (!branch->child) shifts_add_group(&shifts, search->windows, group);
  shifts_add(sum, &shifts);
  judge_node(search, group, &shifts, first);
}

/* Its callers, and then its `leaf`. Returns how many that is. */
static size_t path_of(const Member *member, CallerFinder *callers, FrameId leaf,
                      FrameId path[static MAX_CALLERS + 1]) {
  size_t depth = stack_callers(callers, member->bin->stack, path, MAX_CALLERS);
  path[depth] = callers->code->frames->len + leaf;
  return depth + 1;
}

/* A leaf for each stack, but those that kept too little to grow by `min_bytes` share theirs. Most
 * kept nothing, and have no say in the tree's shape. `ends` gets each member's leaf. */
static CallTree *grow_tree(Group all, uint64_t min_bytes, const Code *code, CallNodeId *ends) {
  CallTree *tree = call_tree_new();
  uint64_t least = min_bytes / 4;
  g_auto(CallerFinder) callers = {code, .test = RUNTIME_BY_MODULE};
  FrameId leaves = 0, path[MAX_CALLERS + 1];
  FOR_EACH_MEMBER(member, all) {
    if (!member->late_gain) continue;
    size_t length = path_of(member, &callers, member->late_gain >= least ? ++leaves : 0, path);
    call_tree_add(tree, path, length, (double)member->late_gain);
  }
  call_tree_grow(tree, SIZE_MAX, (double)least);
  const CallNodeId *added = tree->ends;
  FOR_EACH_MEMBER(member, all) {
    *ends++ = member->late_gain ? *added++
                                : call_tree_place(tree, path, path_of(member, &callers, 0, path));
  }
  return tree;
}

/* Puts the members of each node next to one another. */
static Branch *order_members(Group all, const CallTree *tree, const CallNodeId *ends) {
  size_t count = all.end - all.first;
  Branch *branches = g_new0(Branch, tree->nodes->len);
  for (size_t i = 0; i < count; i++) branches[ends[i]].count++;
  for (CallNodeId id = tree->nodes->len; --id;) {
    Branch *parent = &branches[call_tree_node(tree, id).parent];
    branches[id].first = parent->count;
    branches[id].sibling = parent->child;
    parent->child = id;
    parent->count += branches[id].count;
  }
  for (CallNodeId id = 1; id < tree->nodes->len; id++)
    branches[id].first += branches[call_tree_node(tree, id).parent].first;
  g_autofree Member *copy = g_memdup2(all.first, count * sizeof *copy);
  for (size_t i = 0; i < count; i++) {
    Branch *leaf = &branches[ends[i]];
    all.first[leaf->first + leaf->placed++] = copy[i];
  }
  return branches;
}

GArray *growing_nodes(const Windows *windows, Group all, const FloorSeries *like,
                      const Code *code) {
  g_autofree CallNodeId *ends = g_new0(CallNodeId, all.end - all.first);
  g_autoptr(CallTree) tree = grow_tree(all, like->min_bytes, code, ends);
  g_autofree Branch *branches = order_members(all, tree, ends);
  Search search = {windows, like, all.first, branches,
                   g_array_new(false, false, sizeof(GrowingNode))};
  for (CallNodeId line = branches->child; line; line = branches[line].sibling)
    if (call_tree_node(tree, line).frame != NO_CALL)
      search_node(&search, &branches[line], &(Shifts){0});
  return search.found;
}
