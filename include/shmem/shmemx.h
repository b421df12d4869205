/* Weft's extensions to OpenSHMEM: the GPU heap, calls by a whole warp or block, and calls on a stream.
   docs/extensions.md describes them. */
#ifndef WEFT_SHMEMX_H
#define WEFT_SHMEMX_H

#include "shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

WEFT_HOST_EXTENSIONS(WEFT_DECLARE, shmemx)

#ifdef __cplusplus
}
#endif

#if WEFT_KERNELS
extern "C++" {
#include "weft/device/grid.h"
WEFT_GROUP_CALLS(WEFT_DEFINE_FOR_GROUPS, shmemx)
}
#endif

#endif
