/* The types that OpenSHMEM's calls come in.
 *
 * A list applies X(..., _name, type) to each of its types. A BASE list has no two names for one type, so overloads
 * and _Generic are made from it. Parts of names begin with an underscore, which keeps a program's own macros (`size`,
 * `uint`, `p`) from rewriting them on their way through the tables. */
#ifndef WEFT_SHMEM_TYPE_TABLE_H
#define WEFT_SHMEM_TYPE_TABLE_H

/* clang-format off */
#define WEFT_REAL_TYPES(X, ...) X(__VA_ARGS__, _float, float) X(__VA_ARGS__, _double, double)

#define WEFT_SIGNED_TYPES(X, ...) \
  X(__VA_ARGS__, _int, int) X(__VA_ARGS__, _long, long) X(__VA_ARGS__, _longlong, long long)

#define WEFT_UNSIGNED_TYPES(X, ...) \
  X(__VA_ARGS__, _uint, unsigned int) X(__VA_ARGS__, _ulong, unsigned long) \
  X(__VA_ARGS__, _ulonglong, unsigned long long)

#define WEFT_SHORT_TYPES(X, ...) X(__VA_ARGS__, _short, short) X(__VA_ARGS__, _ushort, unsigned short)

#define WEFT_CHAR_TYPES(X, ...) \
  X(__VA_ARGS__, _char, char) X(__VA_ARGS__, _schar, signed char) X(__VA_ARGS__, _uchar, unsigned char)

#define WEFT_NARROW_ALIASES(X, ...) \
  X(__VA_ARGS__, _int8, int8_t) X(__VA_ARGS__, _int16, int16_t) \
  X(__VA_ARGS__, _uint8, uint8_t) X(__VA_ARGS__, _uint16, uint16_t)

#define WEFT_SIGNED_ALIASES(X, ...) X(__VA_ARGS__, _int32, int32_t) X(__VA_ARGS__, _int64, int64_t)
#define WEFT_UNSIGNED_ALIASES(X, ...) X(__VA_ARGS__, _uint32, uint32_t) X(__VA_ARGS__, _uint64, uint64_t)

#define WEFT_WORD_ALIASES(X, ...) \
  WEFT_SIGNED_ALIASES(X, __VA_ARGS__) WEFT_UNSIGNED_ALIASES(X, __VA_ARGS__) \
  X(__VA_ARGS__, _size, size_t) X(__VA_ARGS__, _ptrdiff, ptrdiff_t)

/* The specification's tables. */
#define WEFT_AMO_BASE(...) WEFT_SIGNED_TYPES(__VA_ARGS__) WEFT_UNSIGNED_TYPES(__VA_ARGS__)
#define WEFT_AMO_TYPES(...) WEFT_AMO_BASE(__VA_ARGS__) WEFT_WORD_ALIASES(__VA_ARGS__)

#define WEFT_EXTENDED_AMO_BASE(...) WEFT_REAL_TYPES(__VA_ARGS__) WEFT_AMO_BASE(__VA_ARGS__)
#define WEFT_EXTENDED_AMO_TYPES(...) WEFT_EXTENDED_AMO_BASE(__VA_ARGS__) WEFT_WORD_ALIASES(__VA_ARGS__)

#define WEFT_BITWISE_AMO_BASE(...) WEFT_UNSIGNED_TYPES(__VA_ARGS__) WEFT_SIGNED_ALIASES(__VA_ARGS__)
#define WEFT_BITWISE_AMO_TYPES(...) WEFT_BITWISE_AMO_BASE(__VA_ARGS__) WEFT_UNSIGNED_ALIASES(__VA_ARGS__)

#define WEFT_WAIT_BASE(...) WEFT_SHORT_TYPES(__VA_ARGS__) WEFT_AMO_BASE(__VA_ARGS__)
#define WEFT_WAIT_TYPES(...) WEFT_WAIT_BASE(__VA_ARGS__) WEFT_WORD_ALIASES(__VA_ARGS__)

/* A scalar fits one load or store: every RMA type but long double. */
#define WEFT_SCALAR_BASE(...) WEFT_REAL_TYPES(__VA_ARGS__) WEFT_CHAR_TYPES(__VA_ARGS__) WEFT_WAIT_BASE(__VA_ARGS__)
#define WEFT_SCALAR_TYPES(...) \
  WEFT_SCALAR_BASE(__VA_ARGS__) WEFT_NARROW_ALIASES(__VA_ARGS__) WEFT_WORD_ALIASES(__VA_ARGS__)

#define WEFT_RMA_BASE(X, ...) WEFT_SCALAR_BASE(X, __VA_ARGS__) X(__VA_ARGS__, _longdouble, long double)
#define WEFT_RMA_TYPES(X, ...) WEFT_SCALAR_TYPES(X, __VA_ARGS__) X(__VA_ARGS__, _longdouble, long double)

#define WEFT_OLD_WAIT_TYPES(X, ...) X(__VA_ARGS__, _short, short) WEFT_SIGNED_TYPES(X, __VA_ARGS__)

/* Extensions. These are incomplete types unless the program includes CUDA's headers, and are 2 bytes each. */
#define WEFT_HALF_TYPES(X, ...) X(__VA_ARGS__, _half, struct __half) X(__VA_ARGS__, _bfloat16, struct __nv_bfloat16)

/* The untyped calls: X(..., bits in the name, bytes per element). */
#define WEFT_SIZES(X, ...) \
  X(__VA_ARGS__, 8, 1) X(__VA_ARGS__, 16, 2) X(__VA_ARGS__, 32, 4) X(__VA_ARGS__, 64, 8) X(__VA_ARGS__, 128, 16)
/* clang-format on */

#endif
