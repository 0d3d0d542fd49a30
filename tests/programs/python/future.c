/* It has the symbols of a CPython of the version in its environment, and nothing behind them.
 *
 * flags: -rdynamic
 */
#include <stdlib.h>

char PyCode_Type[8];

const char *Py_GetVersion(void) { return getenv("VERSION"); }

int main(void) { free(malloc(1)); }
