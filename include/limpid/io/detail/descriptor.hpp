#pragma once

// A POSIX file descriptor, for the locks and the reads at an offset that the standard streams lack.

#include <utility>

#include <unistd.h>

namespace limpid::io::detail {

/// Owns what `open` returned, which is negative if it failed.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&&) = delete;
    ~Descriptor() {
        if (is_open()) ::close(number_);
    }

    bool is_open() const { return number_ >= 0; }
    int number() const { return number_; }

private:
    int number_;
};

}  // namespace limpid::io::detail
