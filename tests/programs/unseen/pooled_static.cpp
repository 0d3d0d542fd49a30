/* The same, with the library linked into the program.
 *
 * flags: -static-libstdc++
 */
#include "pooled.cpp" // NOLINT(bugprone-suspicious-include)
