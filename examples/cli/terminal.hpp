#pragma once

// All that the program prints: results, remarks, errors and a line of progress.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include <limpid/core/progress.hpp>
#include <limpid/dataset/json.hpp>
#include <limpid/study/summaries.hpp>

namespace cli {

/// 12.3%
inline std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

/// Each call prints one line, from a format and its arguments.
class Terminal {
public:
    bool quiet = false;  ///< whether to leave out progress and what `say` is given

    /// What the command was asked for, on the standard output.
    template <class... Arguments>
    void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        write_line(std::cout, fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    /// An account of the work, on the standard output.
    template <class... Arguments>
    void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        if (!quiet) print(format, std::forward<Arguments>(arguments)...);
    }

    /// A warning or an error, on the standard error.
    template <class... Arguments>
    void complain(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        write_line(std::cerr, fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    void print_json(const limpid::io::Json& json) { print("{}", limpid::io::json_text(json, 2)); }

    /// A result's notes and warnings, each after `subject`.
    void print_remarks(const limpid::study::Record& record, std::string_view subject = "") {
        for (const std::string& note : record.notes) say("note: {}{}", subject, note);
        for (const auto& warning : record.warnings) {
            complain("warning [{}]: {}{}", warning.code, subject, warning.message);
        }
    }

    /// One line, rewritten in place. It is shown only on a terminal.
    void show_progress(const limpid::Progress& progress) {
        constexpr std::chrono::milliseconds shortest_stay(100);  // faster than this cannot be read
        const auto now = std::chrono::steady_clock::now();
        const bool is_news = progress.stage != stage_ || now - shown_ > shortest_stay;
        if (quiet || !on_terminal_ || !is_news) return;
        stage_ = progress.stage;
        shown_ = now;
        std::cerr << erase_line << progress_text(progress);
    }

    void clear_progress() {
        if (!stage_.empty()) std::cerr << erase_line;
        stage_.clear();
    }

private:
    static constexpr std::string_view erase_line = "\r\33[K";

    static std::string progress_text(const limpid::Progress& progress) {
        if (progress.done == 0) return std::string(progress.stage);
        if (progress.total == 0) return fmt::format("{} {}", progress.stage, progress.done);
        return fmt::format("{} {} of {}", progress.stage, progress.done, progress.total);
    }

    /// Names from users' files may hold control characters, which a terminal would obey.
    void write_line(std::ostream& to, std::string line) {
        constexpr unsigned char del = 127;
        const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n') || c == del; };
        std::replace_if(line.begin(), line.end(), is_control, '?');
        clear_progress();
        to << line << std::endl;
    }

    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    std::string stage_;  // on the line of progress; empty if none is shown
    std::chrono::steady_clock::time_point shown_;
};

}  // namespace cli
