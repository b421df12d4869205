/* nvshmem.h has all of NVSHMEM's names. */
#include "nvshmem.h"
