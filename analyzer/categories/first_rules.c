/* Drafts a rules file from the sites that hold the most. */
#include "categories/categories.h"

#include "base/text.h"
#include "code/callers.h"

#include <string.h>

enum { MAX_RULES = 25, SMALLEST_SHARE = 1000 };

typedef struct {
  char *rule;
  uint64_t bytes;
} Draft;

/* A function's name up to its arguments, and to anything that means more in a pattern. */
static char *plain_prefix(const char *function) {
  g_autofree char *safe = text_safe(function);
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

/* For the innermost function that has a name and is no helper. NULL if there is none. */
static char *rule_for_stack(Code *code, const Category *category, StackId stack) {
  FOR_EACH_CALL(call, code, stack) {
    const char *function = call.source->function;
    if (call.frame->kind != FRAME_IS_NATIVE || call.frame->module->runtime || !function) continue;
    g_autofree char *prefix = plain_prefix(function);
    if (!function_is_helper(prefix)) return rule_for_function(category, function);
  }
  return NULL;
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

static GHashTable *draft_rules(const CategoryReport *report) {
  GHashTable *drafts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, draft_free);
  for (guint i = 0; i < report->rows->len; i++) {
    const CategoryRow *row = report->rows->pdata[i];
    /* The program's own categories come before any rule. */
    if (row->category->code < CATEGORY_FIRST_BUILT_IN_CODE) continue;
    for (size_t rank = 0; rank < row->sites.count; rank++) {
      const Site *site = &row->sites.sites[rank];
      char *rule = rule_for_stack(report->analysis->code, row->category, site->stack);
      if (rule) credit_rule(drafts, rule, site->amount.bytes);
    }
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
