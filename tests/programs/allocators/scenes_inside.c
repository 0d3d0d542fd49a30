/* The scenes of fragmentation, with jemalloc linked in.
 *
 * needs: -l:libjemalloc_pic.a
 * flags: -O1 -lm
 */
#include "../fragmentation/scenes.c" // NOLINT(bugprone-suspicious-include)
