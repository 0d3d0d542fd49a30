/* A root, as `leaks` and `graph --retainers` both write it. */
#ifndef HEAPLEDGER_LEAKS_ROOT_JSON_H
#define HEAPLEDGER_LEAKS_ROOT_JSON_H

#include "leaks/roots.h"
#include "view/view.h"

/* An object with kind, name, module, tid and description. */
void root_write_json(View *view, const char *key, const Root *root);

#endif
