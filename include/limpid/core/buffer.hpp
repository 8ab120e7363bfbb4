#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>
#include <vector>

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
    T* allocate(std::size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), cache_line)); }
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
