#pragma once

// What `limpid run` knows of the files in its folder. Each output has a record in records/, with the fingerprint that
// it was made under and its digest, and the stamps under which it and its sources were last read, so that an untouched
// file is not read again. A file that cannot be shown to be an unchanged output is never deleted or overwritten.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <limpid/core/error.hpp>
#include <limpid/core/stop.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/changes.hpp>
#include <limpid/io/hdf5/linked.hpp>
#include <limpid/io/output.hpp>
#include <limpid/pipeline/detail/run_folder.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::pipeline::detail {

/// What an output is made from.
struct Basis {
    study::Sources sources = {};
    std::vector<Path> files = {};  ///< those of the sources that are files
    std::string fingerprint = {};  ///< of the sources and the options
    bool has_links = false;        ///< whether any of those files names another
};

struct OutputRecord {
    std::string fingerprint = {};  ///< empty until the output has first been made
    std::string digest = {};
    std::map<std::string, std::string> seen = {};  ///< digests, by a file's stamp and path
    bool has_links = false;                        ///< as in its Basis

    bool operator==(const OutputRecord&) const = default;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(OutputRecord, fingerprint, digest, seen, has_links)
};

/// One that cannot be read vouches for nothing.
inline OutputRecord read_record(const Path& file) {
    try {
        return Json::parse(std::ifstream(file)).get<OutputRecord>();
    } catch (const Json::exception&) {
        return {};
    }
}

/// A link may put a subfolder on another disk. A file from there is removed only once its copy is safe.
inline void move_file(const Path& file, const Path& place) {
    std::error_code failure;
    std::filesystem::rename(file, place, failure);
    if (!failure) return;
    const io::Output copy(place, {file});
    std::filesystem::copy_file(file, copy.partial(), std::filesystem::copy_options::overwrite_existing);
    copy.commit();
    std::filesystem::remove(file);
}

/// The records of one folder, for the length of one step.
class Records {
public:
    Records(RunFolder folder, std::function<void(const Warning&)> on_warning)
        : folder_(std::move(folder)), on_warning_(std::move(on_warning)) {
        for (const Path& output : folder_.recorded_outputs()) {
            const OutputRecord record = read_record(folder_.record_of(output));
            records_[output] = record;
            seen_.insert(record.seen.begin(), record.seen.end());
            if (record.has_links) continue;
            for (const auto& [key, digest] : record.seen) without_links_.insert(digest);
        }
    }

    const RunFolder& folder() const { return folder_; }

    /// Whether a run has made an output of that name, or has begun to.
    bool has(const Path& output) const { return records_.contains(output); }

    /// Adds a file to a basis. A pipe cannot be read twice, so one is never taken to be as before.
    void add(Basis& basis, const std::string& name, const Path& file) {
        const bool is_pipe = std::filesystem::is_other(file);
        basis.sources.emplace_back(name, is_pipe ? fmt::to_string(std::random_device()()) : digest(file));
        if (!is_pipe) basis.files.push_back(file);
    }

    /// The same with the files that it links to. One that is known to have none is not opened.
    void add_with_linked(Basis& basis, const std::string& name, const Path& file) {
        add(basis, name, file);
        if (without_links_.contains(basis.sources.back().second)) return;
        std::size_t n = 0;
        for (const Path& linked : io::h5::linked_files(file)) {
            basis.has_links = true;
            if (!io::stamp_of(linked).empty()) add(basis, fmt::format("linked file {} of {}", ++n, name), linked);
        }
    }

    /// Whether the output is there as it was made.
    bool is_unchanged(const Path& output) {
        return has(output) && std::filesystem::is_regular_file(output) && records_[output].digest == digest(output);
    }

    /// Whether its record says that it was made from this.
    bool is_of(const Path& output, const Basis& basis) const {
        return has(output) && records_.at(output).fingerprint == basis.fingerprint;
    }

    /// Whether it can be used again. If files were only copied or touched, their new stamps are recorded.
    bool is_current(const Path& output, const Basis& basis) {
        if (!is_of(output, basis) || !is_unchanged(output)) return false;
        store(output, record_now(output, basis));
        return true;
    }

    /// Has an output made again, whatever it was made from.
    void outdate(const Path& output) {
        if (has(output)) records_[output].fingerprint.clear();
    }

    /// Claims the name, so that whatever is then under it may be replaced.
    void make_way(const Path& output) {
        if (std::filesystem::is_regular_file(output) && !is_unchanged(output)) {
            set_aside(output, has(output) ? "was changed after it was made" : "has no record of how it was made");
        }
        if (!has(output)) store(output, {});
    }

    /// Records what was just made. A source may have changed between its digest and the job's own watch.
    void vouch_for(const std::vector<Path>& outputs, const Basis& basis) {
        const StopWhen never(nullptr);  // an output without its record would be taken for the user's
        for (const Path& file : basis.files) {
            if (std::ranges::count(basis.sources, digest(file), &study::Sources::value_type::second) > 0) continue;
            for (const Path& output : outputs) std::filesystem::remove(output);
            throw io::Changed(file);
        }
        for (const Path& output : outputs) store(output, record_now(output, basis));
    }

    /// Moves a file into earlier/, under a name that is free there, and says so.
    void set_aside(const Path& file, std::string_view why) {
        Path place = folder_.earlier(file, 0);
        for (std::size_t n = 1; std::filesystem::exists(place); ++n) place = folder_.earlier(file, n);
        std::filesystem::create_directories(place.parent_path());
        move_file(file, place);
        warn({"set_aside", fmt::format("{} {}, so it was moved to {}.", file.string(), why, place.string())});
    }

    void forget(const Path& output) {
        std::filesystem::remove(folder_.record_of(output));
        records_.erase(output);
    }

    void name_left_over(const Path& file) const {
        warn({"left_over", fmt::format("{} is no result of this run, and was left alone.", file.string())});
    }

    void warn(const Warning& warning) const {
        if (on_warning_) on_warning_(warning);
    }

private:
    static std::string key_of(const Path& file) {
        return fmt::format("{} {}", io::stamp_of(file), std::filesystem::weakly_canonical(file).string());
    }

    std::string digest(const Path& file) {
        const std::string key = key_of(file);
        if (!seen_.contains(key)) {
            std::string found = io::Watch({file}).during([&] { return io::digest_of(file); });
            seen_[key] = std::move(found);
        }
        if (has(file) && records_[file].digest == seen_[key]) io::h5::take_as_own(file);
        return seen_[key];
    }

    OutputRecord record_now(const Path& output, const Basis& basis) {
        OutputRecord record{.fingerprint = basis.fingerprint, .digest = digest(output), .has_links = basis.has_links};
        std::vector<Path> files = basis.files;
        files.push_back(output);
        for (const Path& file : files) {
            if (const auto found = seen_.find(key_of(file)); found != seen_.end()) record.seen.insert(*found);
        }
        return record;
    }

    void store(const Path& output, const OutputRecord& record) {
        if (has(output) && records_[output] == record) return;
        io::write_text(io::Output(folder_.record_of(output)), io::json_text(record, 2));
        records_[output] = record;
    }

    RunFolder folder_;
    std::function<void(const Warning&)> on_warning_;
    std::map<Path, OutputRecord> records_;     // by output
    std::map<std::string, std::string> seen_;  // as in a record
    std::set<std::string> without_links_;      // digests
};

}  // namespace limpid::pipeline::detail
