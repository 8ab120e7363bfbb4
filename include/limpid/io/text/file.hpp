#pragma once

// Text files, plain or gzipped, read in pieces that end at the end of a line.

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <zlib.h>
#include <nlohmann/json.hpp>

#include <limpid/core/detail/parallel.hpp>
#include <limpid/core/error.hpp>

namespace limpid::io {

/// Text must be valid to be stored: anndata cannot open a file with a name that is not.
inline void require_utf8(std::string_view text) {
    if (std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 128; })) return;
    try {
        static_cast<void>(nlohmann::json(text).dump());
    } catch (const nlohmann::json::type_error&) {
        throw InputError("its text is not UTF-8; save it with that encoding (in Excel, as 'CSV UTF-8')");
    }
}

class TextFile {
public:
    static constexpr std::size_t piece_bytes = 1 << 21, longest_line = 1 << 30;

    explicit TextFile(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
        detail::require(file_ != nullptr, "it cannot be opened: ", std::strerror(errno));
        gzbuffer(file_.get(), 1 << 18);
        fill(rest_);
        detail::require(!rest_.starts_with("PK\3\4"),
                        "it is a zip archive or an Excel workbook; unpack it, or save the sheet as CSV");
        detail::require(rest_.find('\0') == std::string::npos,
                        "it is not UTF-8 text (it may be UTF-16, or of a format that limpid "
                        "does not read); save it as UTF-8 (in Excel, as 'CSV UTF-8')");
        if (rest_.starts_with("\xef\xbb\xbf")) rest_.erase(0, 3);
    }

    /// The next whole lines; empty at the end.
    std::string next() {
        std::string piece = std::move(rest_);
        std::size_t end = std::string::npos;
        for (std::size_t searched = 0; fill(piece); searched = piece.size()) {
            if (const auto found = std::string_view(piece).substr(searched).find_last_of("\r\n");
                found != std::string::npos) {
                end = searched + found;
                break;
            }
            detail::require(piece.size() < longest_line, "it has a line of over a gigabyte");
        }
        rest_ = end == std::string::npos ? "" : piece.substr(end + 1);
        if (end != std::string::npos) piece.erase(end + 1);
        return piece;
    }

    std::string all(std::size_t most_bytes = std::size_t{1} << 32) {
        std::string text = std::move(rest_);
        while (fill(text))
            detail::require(text.size() <= most_bytes, "it is larger than the ", most_bytes >> 20,
                            " MiB that such a file may have");
        return text;
    }

private:
    bool fill(std::string& text) {
        const std::size_t before = text.size();
        text.resize(before + piece_bytes);
        const int got = gzread(file_.get(), text.data() + before, piece_bytes);
        int status = Z_OK;
        gzerror(file_.get(), &status);
        detail::require(status != Z_ERRNO, "it cannot be read: ", std::strerror(errno));
        detail::require(got >= 0 && status == Z_OK, "it is damaged or cut short; copy or download it again");
        text.resize(before + got);
        return got > 0;
    }

    std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
    std::string rest_;
};

/// Removes the first line from `text` and returns it, without its end.
inline std::string_view take_line(std::string_view& text) {
    const auto end = std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(text.begin(), end);
    text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
    return line;
}

/// Parses `first` and then the rest of `source` piece by piece, in parallel with each other and with the reading.
/// `take` gets the results in order.
template <class Source, class Parse, class Take>
void parse_pieces(std::string first, Source& source, const Parse& parse, const Take& take) {
    const std::size_t wave = detail::wave_size();
    std::vector<std::string> pieces{std::move(first)};
    while (!pieces.empty()) {
        std::vector<std::string> later;
        std::vector<decltype(parse(pieces[0]))> parsed(pieces.size());
        detail::for_tasks(pieces.size() + 1, [&](std::size_t task) {
            if (task > 0) return static_cast<void>(parsed[task - 1] = parse(pieces[task - 1]));
            while (later.size() < wave && !later.emplace_back(source.next()).empty()) {
            }
            if (later.back().empty()) later.pop_back();
        });
        for (auto& result : parsed) take(std::move(result));
        pieces = std::move(later);
    }
}

}  // namespace limpid::io
