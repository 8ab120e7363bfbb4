#pragma once

// Outputs appear under their final name whole or not at all.

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <string_view>
#include <vector>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <limpid/dataset/dataset.hpp>

namespace limpid::io {

/// Writing failed for a reason other than the caller's input, such as a full disk.
struct WriteError : Error {
    WriteError()
        : Error(concat("the output could not be written (", std::strerror(errno),
                       "); free some space or write elsewhere")) {}
};

/// A hidden file or folder beside `target`, which `commit` renames to it and which is otherwise removed. Making one
/// before the long work proves that the output can be written.
class Output {
public:
    enum class Kind { file, folder };

    explicit Output(const Path& target, const std::vector<Path>& inputs = {}, Kind kind = Kind::file) : kind_(kind) {
        namespace fs = std::filesystem;
        naming(target, [&] {
            std::error_code failure;
            target_ = fs::weakly_canonical(fs::absolute(target, failure), failure);
            if (!target_.has_filename()) target_ = target_.parent_path();
            detail::require(!failure && target_.has_filename(), "it is not a usable name for an output");
            for (const Path& input : inputs) {
                detail::require(!fs::equivalent(target_, input, failure) &&
                                    !fs::equivalent(target_, fs::absolute(input).parent_path(), failure),
                                "it is also an input, and inputs are never overwritten; choose another name");
            }
            if (fs::exists(target_, failure)) check_replaceable();
            fs::create_directories(target_.parent_path(), failure);
            const std::string stem = concat('.', target_.filename().string().substr(0, 200), ".partial-");
            remove_abandoned(stem);
            partial_ = target_.parent_path() / concat(stem, std::random_device()());
            const bool made = kind == Kind::folder ? fs::create_directory(partial_, failure)
                                                   : static_cast<bool>(std::ofstream(partial_));
            if (made) lock_ = locked(partial_);
            detail::require(made, "it cannot be written (", std::strerror(errno),
                            "); choose a folder that you may write to");
        });
    }
    ~Output() {
        std::error_code ignored;
        std::filesystem::remove_all(partial_, ignored);
        if (lock_ >= 0) ::close(lock_);
    }
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;

    const Path& target() const { return target_; }
    const Path& partial() const { return partial_; }

    void commit() const {
        if (lock_ >= 0) ::flock(lock_, LOCK_UN);  // HDF5 refuses to open a locked file
#ifdef RENAME_EXCHANGE
        // The earlier output lands under the hidden name, and is removed with it. A folder cannot simply be renamed
        // over.
        if (renameat2(AT_FDCWD, partial_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
#endif
        const Path earlier = partial_.string() + "-earlier";
        const bool set_aside = kind_ == Kind::folder && std::rename(target_.c_str(), earlier.c_str()) == 0;
        if (std::rename(partial_.c_str(), target_.c_str()) != 0) {
            const WriteError failure;
            if (set_aside) std::rename(earlier.c_str(), target_.c_str());
            throw WriteError(failure);
        }
        if (set_aside) std::filesystem::remove_all(earlier);
    }

    /// The names of what a folder may hold and still be replaced.
    static constexpr std::string_view matrix_files[] = {"matrix.mtx.gz", "features.tsv.gz", "barcodes.tsv.gz"};

private:
    /// A descriptor that holds the file's lock, or -1.
    static int locked(const Path& file) {
        const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (descriptor < 0 || ::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
        ::close(descriptor);
        return -1;
    }

    /// A killed process leaves its partial output behind, and unlocked.
    void remove_abandoned(const std::string& stem) const {
        std::error_code failure;
        for (const auto& entry : std::filesystem::directory_iterator(target_.parent_path(), failure)) {
            const std::string name = entry.path().filename().string();
            if (!name.starts_with(stem) || name.find_first_not_of("0123456789", stem.size()) != std::string::npos)
                continue;
            if (const int lock = locked(entry.path()); lock >= 0)
                std::filesystem::remove_all(entry.path(), failure), ::close(lock);
        }
    }

    void check_replaceable() const {
        namespace fs = std::filesystem;
        detail::require(kind_ == Kind::folder ? fs::is_directory(target_) : fs::is_regular_file(target_),
                        "it exists and is not a ", kind_ == Kind::folder ? "folder" : "file", "; choose another name");
        if (kind_ == Kind::file) return;
        for (const auto& entry : fs::directory_iterator(target_)) {
            const std::string name = entry.path().filename().string();
            detail::require(std::count(std::begin(matrix_files), std::end(matrix_files), name) > 0, "the folder holds ",
                            shown(name),
                            ", which replacing it would lose; name a new folder, or a file ending in .h5ad");
        }
    }

    Kind kind_;
    int lock_ = -1;
    Path target_, partial_;
};

inline void write_text(const Output& output, std::string_view text) {
    std::ofstream file(output.partial(), std::ios::binary);
    file << text;
    file.close();
    if (!file) throw WriteError();
    output.commit();
}

}  // namespace limpid::io
