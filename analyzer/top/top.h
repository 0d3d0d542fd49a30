/* The call sites that matter most, by one measure. */
#ifndef HEAPLEDGER_TOP_TOP_H
#define HEAPLEDGER_TOP_TOP_H

#include "index/selection.h"
#include "top/lifetime_query.h"
#include "view/view.h"

typedef struct {
  Measure by;
  const Moment *at; /* Counts only up to it. NULL is the end. */
  LifetimeQuery lifetime;
  bool freed_by; /* Sites are the stacks that freed, not those that allocated. */
  size_t limit;
} TopQuery;

/* A Site's `kind`. */
enum { TOP_ORDINARY, TOP_DECLINE };

typedef struct {
  TopQuery query;
  SiteList sites;
  Amount decline; /* The part of the sites' total that is of that kind. */
} Top;

/* Start with only `query` set. */
bool top_compute(Top *top, Analysis *analysis, GError **error);
void top_clear(Top *top);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Top, top_clear)

void top_print(const Top *top, View *view);
void top_write_json(const Top *top, View *view);

#endif
