#include "weft/api/entry.h"

WEFT_TRANSFER_CALLS(WEFT_WITH_CTX, WEFT_EXPORT_SHARED, shmem)
