#include "html/flame_terms.h"

#include "base/order.h"
#include "view/view.h"

typedef struct {
  char *name;
  double weight;
  uint32_t rank;
  uint64_t visit; /* The last walk that met it. */
} Term;

struct FlameTerms {
  Code *code;
  const GArray *bins;
  GHashTable *by_name;
  GPtrArray *all;      /* Term *, heaviest first once they are ranked. */
  GPtrArray *of_frame; /* By FrameId: NULL, or a GPtrArray of Term *. */
  GPtrArray *found;    /* Term *: those of one stack. */
  uint64_t visits;
  size_t kept;
};

static void term_free(void *term) {
  g_free(((Term *)term)->name);
  g_free(term);
}

static void free_if_any(void *array) {
  if (array) g_ptr_array_unref(array);
}

static void add_term(FlameTerms *terms, GPtrArray *list, const char *name) {
  if (!name) return;
  Term *term = g_hash_table_lookup(terms->by_name, name);
  if (!term) {
    term = g_new0(Term, 1);
    term->name = g_strdup(name);
    term->rank = terms->all->len;
    g_ptr_array_add(terms->all, term);
    g_hash_table_insert(terms->by_name, term->name, term);
  }
  g_ptr_array_add(list, term);
}

static const GPtrArray *terms_of_frame(FlameTerms *terms, FrameId id) {
  if (terms->of_frame->pdata[id]) return terms->of_frame->pdata[id];
  GPtrArray *list = terms->of_frame->pdata[id] = g_ptr_array_new();
  const Frame *frame = code_frame(terms->code, id);
  const SourceFrames *source = code_source(terms->code, id);
  add_term(terms, list, frame_table_module(frame));
  for (const SourceFrame *call = source->frames; call < source->frames + source->count; call++) {
    g_autofree char *name = view_call_name((Call){frame, call});
    add_term(terms, list, name);
    add_term(terms, list, call->file);
  }
  return list;
}

/* Each once. The array is valid until the next call. */
static const GPtrArray *terms_of_row(FlameTerms *terms, uint64_t row) {
  g_ptr_array_set_size(terms->found, 0);
  terms->visits++;
  FOR_EACH_FRAME(frame, terms->code->stacks, tally_row(terms->bins, row)->bin.stack) {
    const GPtrArray *list = terms_of_frame(terms, frame);
    for (guint i = 0; i < list->len; i++) {
      Term *term = list->pdata[i];
      if (term->visit != terms->visits) g_ptr_array_add(terms->found, term);
      term->visit = terms->visits;
    }
  }
  return terms->found;
}

static int heaviest_first(const void *left, const void *right) {
  const Term *a = *(Term *const *)left, *b = *(Term *const *)right;
  return ORDER_OF(b->weight, a->weight) ?: ORDER_OF(a->rank, b->rank);
}

FlameTerms *flame_terms_new(Code *code, const GArray *bins, const double *weights, size_t most) {
  FlameTerms *terms = g_new(FlameTerms, 1);
  *terms = (FlameTerms){code,
                        bins,
                        g_hash_table_new(g_str_hash, g_str_equal),
                        g_ptr_array_new_with_free_func(term_free),
                        g_ptr_array_new_with_free_func(free_if_any),
                        .found = g_ptr_array_new()};
  g_ptr_array_set_size(terms->of_frame, (int)code->frames->len);
  for (guint row = 0; row < bins->len; row++) {
    const GPtrArray *found = weights[row] > 0 ? terms_of_row(terms, row) : NULL;
    for (guint i = 0; found && i < found->len; i++)
      ((Term *)found->pdata[i])->weight += weights[row];
  }
  g_ptr_array_sort(terms->all, heaviest_first);
  for (guint i = 0; i < terms->all->len; i++) ((Term *)terms->all->pdata[i])->rank = i;
  terms->kept = MIN(terms->all->len, most);
  return terms;
}

void flame_terms_free(FlameTerms *terms) {
  g_hash_table_unref(terms->by_name);
  g_ptr_array_unref(terms->all);
  g_ptr_array_unref(terms->of_frame);
  g_ptr_array_unref(terms->found);
  g_free(terms);
}

void flame_terms_write_names(const FlameTerms *terms, FrameTable *frames, JsonOut *out) {
  json_out_array(out, "names");
  for (size_t i = 0; i < terms->kept; i++)
    json_out_unsigned(out, NULL, frame_table_string(frames, ((Term *)terms->all->pdata[i])->name));
  json_out_close(out);
  json_out_unsigned(out, "omitted", terms->all->len - terms->kept);
}

/* The values of all lists, in a chain for each row. */
typedef struct {
  int64_t bytes;
  uint32_t list, next; /* An index, or 0. */
} Link;

static void add_chain(const GPtrArray *found, const Link *links, uint32_t first, TermSums *lists) {
  for (const Link *link = &links[first]; link != links; link = &links[link->next]) {
    TermSums list = lists[link->list];
    for (guint i = 0; i < found->len; i++) {
      const Term *term = found->pdata[i];
      if (term->rank < list.count) list.sums[term->rank] += link->bytes;
    }
  }
}

void flame_terms_add_up(FlameTerms *terms, TermSums *lists, size_t count) {
  g_autofree uint32_t *first = g_new0(uint32_t, terms->bins->len);
  g_auto(Vector) links = {0};
  for (uint32_t list = 0, last = 0; list < count; list++) {
    lists[list].count = MIN(lists[list].count, terms->kept);
    lists[list].sums = g_new0(int64_t, lists[list].count);
    for (guint i = 0; i < lists[list].values->len; i++) {
      LiveChange value = g_array_index(lists[list].values, LiveChange, i);
      if (!value.bytes) continue;
      *VECTOR_AT(&links, Link, ++last) = (Link){value.bytes, list, first[value.row]};
      first[value.row] = last;
    }
  }
  for (guint row = 0; row < terms->bins->len; row++)
    if (first[row]) add_chain(terms_of_row(terms, row), links.items, first[row], lists);
}
