#pragma once

// Telling whether a file has changed: at a glance by its stamp, and wherever it has been copied by its digest.

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <libdeflate.h>
#include <sys/stat.h>

#include <limpid/core/detail/checksum.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/path.hpp>

namespace limpid::io {
namespace detail {

/// What the system says of a file. All is empty unless it is a regular one.
struct FileStatus {
    std::string written = {};  ///< its size and modification time
    std::string changed = {};  ///< when that or anything below last changed, which no copy or rename can set back
    std::string holders = {};  ///< its owner, permissions and number of links
    std::uint64_t inode = 0;   ///< some network file systems make up new ones as they go
};

inline FileStatus status_of(const Path& file) {
    struct stat status {};
    if (::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
#ifdef __APPLE__
    const auto [modified, changed] = std::pair(status.st_mtimespec, status.st_ctimespec);
#else
    const auto [modified, changed] = std::pair(status.st_mtim, status.st_ctim);
#endif
    return {.written = fmt::format("{} {}.{:09}", status.st_size, modified.tv_sec, modified.tv_nsec),
            .changed = fmt::format("{}.{:09}", changed.tv_sec, changed.tv_nsec),
            .holders = fmt::format("{} {} {} {}", status.st_uid, status.st_gid, status.st_mode, status.st_nlink),
            .inode = status.st_ino};
}

/// A chmod, or a hard link such as workflow managers make, moves the time of change and leaves the contents.
inline bool has_same_contents(const FileStatus& then, const FileStatus& now) {
    const bool is_explained = then.inode == now.inode && then.holders != now.holders;
    return then.written == now.written && (then.changed == now.changed || is_explained);
}

}  // namespace detail

/// A text that stays the same only while a file is untouched; empty unless it is a regular file.
inline std::string stamp_of(const Path& file) {
    const detail::FileStatus status = detail::status_of(file);
    return status.written.empty() ? "" : fmt::format("{} {}", status.written, status.changed);
}

/// A hash of some bytes as text. It finds change, but does not resist forgery.
inline std::string digest_of_bytes(std::span<const std::byte> bytes) {
    return fmt::format("{:016x}",
                       detail::checksum({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}));
}

/// The same of all that a file holds.
inline std::string digest_of(const Path& file) {
    constexpr std::size_t run_bytes = 1 << 24;    // a task reads this much in order, which suits a disk's read-ahead
    constexpr std::size_t piece_bytes = 1 << 16;  // and holds this much at a time
    const std::size_t size = std::filesystem::file_size(file);
    std::vector<std::uint64_t> sums(detail::ceil_div(size, run_bytes));
    for_blocks(size, run_bytes, [&](std::size_t first, std::size_t last) {
        std::ifstream stream(file, std::ios::binary);
        stream.seekg(static_cast<std::streamoff>(first));
        std::vector<std::uint8_t> piece;
        std::uint64_t& sum = sums[first / run_bytes];
        for (std::size_t at = first; at < last; at += piece_bytes) {
            piece.resize(std::min(piece_bytes, last - at));
            stream.read(reinterpret_cast<char*>(piece.data()), std::ssize(piece));
            if (!stream) throw FileError(file, fmt::format("it cannot be read: {}", std::strerror(errno)));
            sum = detail::scramble(sum ^ libdeflate_crc32(0, piece.data(), piece.size()));
        }
    });
    return digest_of_bytes(std::as_bytes(std::span(sums)));
}

/// An input did not stay as it was until its job was done.
struct Changed : FileError {
    explicit Changed(const Path& file)
        : FileError(file, "it changed while it was being read; run this again once nothing else writes to it") {}
};

/// Files that must stay as they were when this was made, which is before any of them is opened.
class Watch {
public:
    explicit Watch(const std::vector<Path>& files = {}) {
        for (const Path& file : files) files_.emplace_back(file, detail::status_of(file));
    }

    /// Throws if one has been written to, replaced or removed.
    void check() const {
        for (const auto& [file, then] : files_) {
            if (!detail::has_same_contents(then, detail::status_of(file))) throw Changed(file);
        }
    }

    /// Returns `work()`. A file that changes under its reader may well look damaged, so a change is blamed first.
    template <class Work>
    auto explaining(const Work& work) const {
        try {
            return work();
        } catch (const std::exception&) {
            check();
            throw;
        }
    }

    /// The same, for work that has no output to check the files as it is committed.
    template <class Work>
    auto during(const Work& work) const {
        auto result = explaining(work);
        check();
        return result;
    }

private:
    std::vector<std::pair<Path, detail::FileStatus>> files_;
};

}  // namespace limpid::io
