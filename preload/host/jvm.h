/* Asks a HotSpot JVM about itself, through the tables that it exports for debuggers. */
#ifndef HEAPLEDGER_HOST_JVM_H
#define HEAPLEDGER_HOST_JVM_H

#include <link.h>
#include <stdbool.h>

bool jvm_is_in(const struct link_map *module);

/* Whether -XX:+NAME is in force, however it was given. The JVM must have started. */
bool jvm_flag_is_set(const struct link_map *jvm, const char *name);

#endif
