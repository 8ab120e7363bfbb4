#pragma once

// Outputs appear under their final name whole or not at all.
//
// Each is written as .NAME.partial-NUMBER beside its target, and holds a lock on that while it lives. A partial output
// that nobody has locked was therefore left by a killed process, and the next one removes it.

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <sys/file.h>

#include <limpid/core/error.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/path.hpp>
#include <limpid/dataset/strings.hpp>
#include <limpid/io/detail/descriptor.hpp>

namespace limpid::io {

/// Writing failed for a reason other than the caller's input, such as a full disk. The cause is taken from errno.
struct WriteError : Error {
    WriteError()
        : Error(fmt::format("the output could not be written ({}); free some space or write elsewhere",
                            std::strerror(errno))) {}
};

namespace detail {

/// The absolute name of `target`, with links followed and no slash at its end.
inline Path resolved_target(const Path& target) {
    std::error_code failure;
    const Path absolute = std::filesystem::absolute(target, failure);
    Path resolved = std::filesystem::weakly_canonical(absolute, failure);
    if (!resolved.has_filename()) resolved = resolved.parent_path();
    expect(!failure && resolved.has_filename(), "it is not a usable name for an output");
    return resolved;
}

/// Whether `target` is the input, under any name, or the folder that holds it.
inline bool would_overwrite(const Path& target, const Path& input) {
    std::error_code ignored;
    return std::filesystem::equivalent(target, input, ignored) ||
           std::filesystem::equivalent(target, std::filesystem::absolute(input).parent_path(), ignored);
}

/// A descriptor that holds the lock on a file or folder. It is not open if the lock cannot be had.
inline Descriptor try_to_lock(const Path& path) {
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    const bool locked = file.is_open() && ::flock(file.number(), LOCK_EX | LOCK_NB) == 0;
    if (locked) return file;
    return Descriptor();
}

/// The name of any partial output of `target`, up to its number.
inline std::string partial_stem(const Path& target) {
    constexpr std::size_t most_bytes = 200;  // file systems allow a name 255, and this one is added to
    return fmt::format(".{}.partial-", target.filename().string().substr(0, most_bytes));
}

/// Removes the partial outputs of `target` that nobody is writing.
inline void remove_abandoned(const Path& target) {
    const std::string stem = partial_stem(target);
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(target.parent_path(), ignored)) {
        const std::string name = entry.path().filename().string();
        const bool is_partial =
            name.starts_with(stem) && name.find_first_not_of("0123456789", stem.size()) == std::string::npos;
        if (!is_partial) continue;
        const Descriptor lock = try_to_lock(entry.path());
        if (lock.is_open()) std::filesystem::remove_all(entry.path(), ignored);
    }
}

/// Swaps two names in one step. It fails if either is absent, or the system cannot do it.
inline bool try_to_swap([[maybe_unused]] const Path& a, [[maybe_unused]] const Path& b) {
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0;
#else
    return false;
#endif
}

inline bool try_to_rename(const Path& from, const Path& to) { return std::rename(from.c_str(), to.c_str()) == 0; }

}  // namespace detail

/// A hidden file or folder beside `target`, which `commit` renames to it and which is otherwise removed. Making one
/// before the long work proves that the output can be written.
class Output {
public:
    /// What is written.
    enum class Kind { file, folder };

    /// The names of what a folder may hold and still be replaced.
    static constexpr std::string_view matrix_files[] = {"matrix.mtx.gz", "features.tsv.gz", "barcodes.tsv.gz"};

    /// Throws if `target` cannot be written, or if replacing it would lose one of the `inputs` or anything else.
    explicit Output(const Path& target, const std::vector<Path>& inputs = {}, Kind kind = Kind::file)
        : kind_(kind),
          target_(naming(target, [&] { return checked_target(target, inputs, kind); })),
          partial_(naming(target, [&] { return create_partial(target_, kind); })),
          lock_(detail::try_to_lock(partial_)) {}

    ~Output() {
        std::error_code ignored;
        std::filesystem::remove_all(partial_, ignored);
    }
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;

    /// The final name: absolute, and with links followed.
    const Path& target() const { return target_; }

    /// Where to write.
    const Path& partial() const { return partial_; }

    /// Puts what was written in the target's place.
    void commit() const {
        if (lock_.is_open()) ::flock(lock_.number(), LOCK_UN);  // HDF5 refuses to open a locked file
        // An earlier output then lies under the hidden name, and is removed with it.
        const bool swapped = detail::try_to_swap(partial_, target_);
        if (!swapped) rename_into_place();
    }

private:
    static void check_replaceable(const Path& target, Kind kind) {
        if (kind == Kind::file) {
            detail::expect(std::filesystem::is_regular_file(target),
                           "it exists and is not a file; choose another name");
            return;
        }
        detail::expect(std::filesystem::is_directory(target), "it exists and is not a folder; choose another name");
        for (const auto& entry : std::filesystem::directory_iterator(target)) {
            const std::string name = entry.path().filename().string();
            detail::expect(std::count(std::begin(matrix_files), std::end(matrix_files), name) > 0,
                           "the folder holds {}, which replacing it would lose; "
                           "name a new folder, or a file ending in .h5ad",
                           shown(name));
        }
    }

    static Path checked_target(const Path& name, const std::vector<Path>& inputs, Kind kind) {
        Path target = detail::resolved_target(name);
        for (const Path& input : inputs) {
            detail::expect(!detail::would_overwrite(target, input),
                           "it is also an input, and inputs are never overwritten; choose another name");
        }
        std::error_code ignored;
        if (std::filesystem::exists(target, ignored)) check_replaceable(target, kind);
        return target;
    }

    static Path create_partial(const Path& target, Kind kind) {
        std::error_code ignored;
        std::filesystem::create_directories(target.parent_path(), ignored);
        detail::remove_abandoned(target);
        Path partial = target.parent_path() / fmt::format("{}{}", detail::partial_stem(target), std::random_device()());
        const bool made = kind == Kind::folder ? std::filesystem::create_directory(partial, ignored)
                                               : std::ofstream(partial).is_open();
        detail::expect(made, "it cannot be written ({}); choose a folder that you may write to", std::strerror(errno));
        return partial;
    }

    /// A folder cannot simply be renamed over another, so an earlier one is set aside, and put back on failure.
    void rename_into_place() const {
        const Path earlier = fmt::format("{}-earlier", partial_.string());
        const bool set_aside = kind_ == Kind::folder && detail::try_to_rename(target_, earlier);
        const bool renamed = detail::try_to_rename(partial_, target_);
        if (!renamed) {
            const WriteError failure;  // made while errno is still that of the rename
            if (set_aside) detail::try_to_rename(earlier, target_);
            throw WriteError(failure);
        }
        if (set_aside) std::filesystem::remove_all(earlier);
    }

    Kind kind_;
    Path target_;
    Path partial_;
    detail::Descriptor lock_;
};

/// Writes the whole of a file, and commits it.
inline void write_text(const Output& output, std::string_view text) {
    std::ofstream file(output.partial(), std::ios::binary);
    file << text;
    file.close();
    if (!file) throw WriteError();
    output.commit();
}

}  // namespace limpid::io
