#include <hotkiln/status.h>

const char *hk_version(void) { return HK_VERSION; }
