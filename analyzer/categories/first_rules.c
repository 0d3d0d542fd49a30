/* Drafts a rules file from the sites that hold the most. */
#include "categories/categories.h"

#include "base/text.h"
#include "code/authors.h"
#include "code/origin.h"

#include <string.h>

enum { MAX_RULES = 25, SMALLEST_SHARE = 1000, MOST_HELPERS = 4 };

typedef struct {
  char *rule;
  uint64_t bytes;
} Draft;

/* A function's name up to its arguments, and to anything that means more in a pattern. */
static char *plain_prefix(const char *function) {
  g_autofree char *safe = text_safe(function);
  if (*safe == '<') return g_strndup(safe, strcspn(safe, "*$#\\")); /* Rust's <Type as Trait> */
  size_t skipped = g_str_has_prefix(safe, "(anonymous") ? 1 : 0;
  return g_strndup(safe, skipped + strcspn(safe + skipped, "(<*$#\\"));
}

static char *rule_for_function(const Category *category, const char *function) {
  g_autofree char *prefix = plain_prefix(function);
  if (!*prefix) return NULL;
  g_autofree char *parent = g_strdelimit(text_safe(category->path), "=#", '_');
  g_autofree char *name = g_strdelimit(g_strdup(prefix), "=/", '_');
  /* What follows the name keeps the rule from matching longer names. */
  const char *rest = g_str_has_prefix(function, prefix) ? function + strlen(prefix) : "*";
  const char *ending = !*rest ? "$" : *rest == '(' ? "(" : *rest == '<' ? "<" : "";
  return g_strdup_printf("%s/%s = function:^%s%s", parent, name, prefix, ending);
}

/* The named functions from the origin outwards that are by its author, each once. Names are
 * interned. */
static GPtrArray *own_functions(Code *code, StackId stack) {
  GPtrArray *functions = g_ptr_array_new();
  Call origin = code_origin(code, stack).call;
  if (!origin.frame) return functions;
  bool reached = false;
  FOR_EACH_CALL(call, code, stack) {
    reached |= call.source == origin.source;
    void *function = (void *)call.source->function;
    if (reached && function && call_author(call) <= call_author(origin) &&
        !frame_is_marker(call.frame) && !g_ptr_array_find(functions, function, NULL))
      g_ptr_array_add(functions, function);
    if (functions->len > MOST_HELPERS) break;
  }
  return functions;
}

/* `callers` has for each function its only caller, or itself if it has several. */
static void note_callers(GHashTable *callers, const GPtrArray *functions) {
  for (guint i = 0; i + 1 < functions->len; i++) {
    void *function = functions->pdata[i], *caller = functions->pdata[i + 1];
    const void *known = g_hash_table_lookup(callers, function);
    g_hash_table_insert(callers, function, !known || known == caller ? caller : function);
  }
}

/* A function that allocates for several others is a helper, and says nothing of who owns a block.
 */
static const char *owner_among(const GPtrArray *functions, GHashTable *callers) {
  guint owner = 0;
  while (owner + 1 < functions->len && !g_str_equal(functions->pdata[owner + 1], "main") &&
         g_hash_table_lookup(callers, functions->pdata[owner]) == functions->pdata[owner])
    owner++;
  return functions->len ? functions->pdata[owner] : NULL;
}

static void draft_free(void *data) {
  Draft *draft = data;
  g_free(draft->rule);
  g_free(draft);
}

/* Takes over `rule`. */
static void credit_rule(GHashTable *drafts, char *rule, uint64_t bytes) {
  Draft *draft = g_hash_table_lookup(drafts, rule);
  if (draft) {
    draft->bytes += bytes;
    g_free(rule);
  } else {
    g_hash_table_insert(drafts, rule, g_memdup2(&(Draft){rule, bytes}, sizeof(Draft)));
  }
}

typedef struct {
  const Category *category;
  GPtrArray *functions;
  uint64_t bytes;
} Claim;

static void claim_clear(void *claim) { g_ptr_array_unref(((Claim *)claim)->functions); }

static GArray *find_claims(const CategoryReport *report) {
  GArray *claims = g_array_new(false, false, sizeof(Claim));
  g_array_set_clear_func(claims, claim_clear);
  for (guint i = 0; i < report->rows->len; i++) {
    const CategoryRow *row = report->rows->pdata[i];
    /* The program's own categories come before any rule. */
    if (row->category->code < CATEGORY_FIRST_BUILT_IN_CODE) continue;
    for (size_t rank = 0; rank < row->sites.count; rank++) {
      const Site *site = &row->sites.sites[rank];
      Claim claim = {row->category, own_functions(report->analysis->code, site->stack),
                     site->amount.bytes};
      g_array_append_val(claims, claim);
    }
  }
  return claims;
}

static GHashTable *draft_rules(const CategoryReport *report) {
  GHashTable *drafts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, draft_free);
  g_autoptr(GArray) claims = find_claims(report);
  g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < claims->len; i++)
    note_callers(callers, g_array_index(claims, Claim, i).functions);
  for (guint i = 0; i < claims->len; i++) {
    const Claim *claim = &g_array_index(claims, Claim, i);
    const char *owner = owner_among(claim->functions, callers);
    char *rule = owner ? rule_for_function(claim->category, owner) : NULL;
    if (rule) credit_rule(drafts, rule, claim->bytes);
  }
  return drafts;
}

static int largest_first(const void *left, const void *right) {
  const Draft *a = left;
  const Draft *b = right;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return strcmp(a->rule, b->rule);
}

void category_report_print_rules(const CategoryReport *report) {
  puts("# A first rules file, for `heapledger categories --rules FILE`.\n"
       "# Rename the left sides to the parts of your program. Several rules may share one.\n"
       "# KIND is function, file, module or thread; * is any text, ^ the start and $ the end.\n"
       "# The innermost frame that any rule matches decides, so delete the rule of a helper.\n"
       "#\n"
       "# CATEGORY/PATH = KIND:PATTERN");
  g_autoptr(GHashTable) drafts = draft_rules(report);
  g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_values(drafts), largest_first);
  size_t printed = 0;
  for (const GList *link = ranked; link && printed < MAX_RULES; link = link->next, printed++) {
    const Draft *draft = link->data;
    if (draft->bytes < report->total.bytes / SMALLEST_SHARE) break;
    printf("\n# %s (%s)\n%s\n", format_bytes(draft->bytes).text,
           format_percent(draft->bytes, report->total.bytes).text, draft->rule);
  }
}
