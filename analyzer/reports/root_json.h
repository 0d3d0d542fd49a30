/* A root, as `leaks` and `graph --retainers` both write it. */
#ifndef HEAPLEDGER_REPORTS_ROOT_JSON_H
#define HEAPLEDGER_REPORTS_ROOT_JSON_H

#include "graphs/roots.h"
#include "reports/view.h"

/* An object with kind, name, module, tid and description. */
void root_write_json(View *view, const char *key, const Root *root);

#endif
