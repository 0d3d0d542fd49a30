/* A site's bytes, split between the pointers in roots that hold them. Each block counts once. */
#ifndef HEAPLEDGER_LEAKS_HOLDERS_H
#define HEAPLEDGER_LEAKS_HOLDERS_H

#include "leaks/roots.h"
#include "view/view.h"

typedef struct {
  Root root; /* With its offset and path. */
  uint64_t bytes;
} Holding;

typedef struct {
  GArray *holdings; /* Holding, largest first once ranked. NULL if there is none. */
  Holding main;     /* Once ranked: the root that holds most, through all its pointers. */
  uint64_t bytes;
} Holders;

/* Start with zeros. */
void holders_add(Holders *holders, const Root *root, uint64_t bytes);
void holders_add_all(Holders *holders, const Holders *more);

/* Takes the elements of an array as one, and sorts. Nothing may be added afterwards. */
void holders_rank(Holders *holders);

/* Whether the ranked holders tell more than the main root does alone. */
bool holders_say_more(const Holders *holders);

void holders_clear(Holders *holders);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holders, holders_clear)

/* ---- Views (holders_view.c) ---------------------------------------------------- */

/* "held from the global `cache` in server", after `prefix`; then the split, if that says more. */
void holders_print(const Holders *holders, View *view, const char *prefix);

/* Writes the members "holders" and, unless there is none, "root". */
void holders_write_json(const Holders *holders, View *view);

/* An object with kind, name, module, tid and description. */
void root_write_json(View *view, const char *key, const Root *root);
/* The same into another view's document. */
void root_write_json_into(View *view, JsonOut *out, const char *key, const Root *root);

#endif
