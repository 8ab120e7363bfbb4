#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include <sys/mman.h>

namespace limpid {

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
#ifdef MADV_HUGEPAGE
        // Faulting in small pages costs more than filling them.
        constexpr std::size_t huge_page = 2 << 20;
        if (const std::size_t skip = -reinterpret_cast<std::uintptr_t>(first) % huge_page;
            n * sizeof(T) > 2 * huge_page) {
            madvise(static_cast<char*>(first) + skip, (n * sizeof(T) - skip) / huge_page * huge_page, MADV_HUGEPAGE);
        }
#endif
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

template <class T>
using Buffer = std::vector<T, UninitialisedAllocator<T>>;

}  // namespace limpid
