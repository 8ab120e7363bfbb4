// Compiles the file named by LIMPID_KERNELS once for each instruction set; see core/simd.hpp. Inside that file,
// LIMPID_VECTOR_BYTES is the width of a vector, or 0 for scalar code.

#if defined(__aarch64__) && !defined(LIMPID_NO_SIMD)
#define LIMPID_VECTOR_BYTES 16
#else
#define LIMPID_VECTOR_BYTES 0
#endif
namespace limpid::simd::baseline {
#include LIMPID_KERNELS
}  // namespace limpid::simd::baseline
#undef LIMPID_VECTOR_BYTES

#ifdef LIMPID_X86_KERNELS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
// g++ 12 takes the deliberately undefined vectors inside its own intrinsics for faults.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif
#define LIMPID_VECTOR_BYTES 32
namespace limpid::simd::avx2 {
#include LIMPID_KERNELS
}  // namespace limpid::simd::avx2
#undef LIMPID_VECTOR_BYTES

#ifdef __clang__
#pragma clang attribute pop
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl"))), \
                             apply_to = function)
#else
#pragma GCC target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")
#endif
#define LIMPID_VECTOR_BYTES 64
namespace limpid::simd::avx512 {
#include LIMPID_KERNELS
}  // namespace limpid::simd::avx512
#undef LIMPID_VECTOR_BYTES

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#pragma GCC diagnostic pop
#endif

#endif
#undef LIMPID_KERNELS
