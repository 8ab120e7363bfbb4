#pragma once

// Kernels are written once, in an .inl file, against the operations of simd/vector.inl. This compiles them for each
// instruction set, each in a namespace of its own so that the linker cannot merge them:
//
//     #define LIMPID_KERNELS <limpid/nn/adam.inl>
//     #include <limpid/core/simd/for_each_isa.inl>
//     ...
//     LIMPID_DISPATCH(adam_update(weights, gradients, n));
//
// An .inl file includes nothing, and only pointers and plain structs cross the dispatch, never vectors.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

#if defined(__x86_64__) && !defined(LIMPID_NO_SIMD)
#define LIMPID_X86_KERNELS
#include <immintrin.h>
#endif

namespace limpid::simd {

/// `baseline` needs nothing of the processor: it is scalar, except on 64-bit Arm, which always has NEON.
enum class Isa { baseline, avx2, avx512 };

/// The widest instruction set that this processor has and this build holds.
inline Isa widest_isa() {
#ifdef LIMPID_X86_KERNELS
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return avx512 ? Isa::avx512 : Isa::avx2;
#else
    return Isa::baseline;
#endif
}

/// The instruction set in use: the widest, unless the environment variable LIMPID_ISA caps it at `scalar` or `avx2`.
inline Isa active_isa() {
    static const Isa isa = [] {
        const char* asked = std::getenv("LIMPID_ISA");
        const std::string_view cap = asked == nullptr ? "" : asked;
        if (cap == "scalar") return Isa::baseline;
        return cap == "avx2" ? std::min(widest_isa(), Isa::avx2) : widest_isa();
    }();
    return isa;
}

}  // namespace limpid::simd

/// Makes a call of a kernel, such as `dot(a, b, n)`, in the namespace of that instruction set.
#ifdef LIMPID_X86_KERNELS
#define LIMPID_DISPATCH_TO(isa, ...)                                            \
    ((isa) == ::limpid::simd::Isa::avx512 ? ::limpid::simd::avx512::__VA_ARGS__ \
     : (isa) == ::limpid::simd::Isa::avx2 ? ::limpid::simd::avx2::__VA_ARGS__   \
                                          : ::limpid::simd::baseline::__VA_ARGS__)
#else
#define LIMPID_DISPATCH_TO(isa, ...) (static_cast<void>(isa), ::limpid::simd::baseline::__VA_ARGS__)
#endif
/// The same for the instruction set in use.
#define LIMPID_DISPATCH(...) LIMPID_DISPATCH_TO(::limpid::simd::active_isa(), __VA_ARGS__)

#define LIMPID_KERNELS <limpid/core/simd/vector.inl>
#include <limpid/core/simd/for_each_isa.inl>
#define LIMPID_KERNELS <limpid/core/simd/special_functions.inl>
#include <limpid/core/simd/for_each_isa.inl>
