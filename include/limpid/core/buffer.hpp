#pragma once

// The arrays behind matrices and parameters: aligned, and not cleared when they grow.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include <sys/mman.h>

#include <limpid/core/detail/namespaces.hpp>

namespace limpid {
namespace detail {

/// Asks for huge pages under a large array, since faulting in small ones costs more than filling them.
inline void prefer_huge_pages([[maybe_unused]] void* first, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = 2 << 20;
    if (bytes <= 2 * huge_page) return;
    const std::size_t to_boundary = -reinterpret_cast<std::uintptr_t>(first) % huge_page;
    const std::size_t whole_pages = (bytes - to_boundary) / huge_page;
    madvise(static_cast<char*>(first) + to_boundary, whole_pages * huge_page, MADV_HUGEPAGE);
#endif
}

/// Starts an array on a cache line, so that a vector load never straddles two, and leaves new elements unwritten, so
/// that a large buffer is first touched by the threads that fill it.
template <class T>
struct UninitialisedAllocator : std::allocator<T> {
    static constexpr std::align_val_t cache_line{64};

    UninitialisedAllocator() = default;
    template <class U>
    UninitialisedAllocator(const UninitialisedAllocator<U>&) noexcept {}

    template <class U>
    struct rebind {
        using other = UninitialisedAllocator<U>;
    };

    T* allocate(std::size_t n) {
        void* first = ::operator new(n * sizeof(T), cache_line);
        prefer_huge_pages(first, n * sizeof(T));
        return static_cast<T*>(first);
    }

    void deallocate(T* first, std::size_t) noexcept { ::operator delete(first, cache_line); }

    template <class U, class... Args>
    void construct(U* place, Args&&... args) {
        if constexpr (sizeof...(Args) == 0) {
            ::new (static_cast<void*>(place)) U;
        } else {
            ::new (static_cast<void*>(place)) U(std::forward<Args>(args)...);
        }
    }
};

}  // namespace detail

/// A vector whose new elements are left unwritten unless a value is given.
template <class T>
using Buffer = std::vector<T, detail::UninitialisedAllocator<T>>;

}  // namespace limpid
