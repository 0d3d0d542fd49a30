/* Module identities as text. Each result is to g_free. */
#ifndef HEAPLEDGER_SYMBOLS_IDENTITY_H
#define HEAPLEDGER_SYMBOLS_IDENTITY_H

#include "symbols/symbolizer.h"

/* The build id in lower-case hexadecimal. Empty if there is none. */
char *module_identity_build_id(const ModuleIdentity *identity);

/* Its name in a MODULES_FOLDER. */
char *module_identity_copy_name(const ModuleIdentity *identity);

/* Equal exactly for the same build at the same path. */
char *module_identity_key(const ModuleIdentity *identity);
char *module_key(const char *path, const char *build_id, uint64_t file_size, uint64_t mtime_ns);

#endif
