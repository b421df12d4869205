#include "weft/api/entry.h"

WEFT_COLLECTIVE_CALLS(WEFT_EXPORT_SHARED, shmem)
