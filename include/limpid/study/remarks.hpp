#pragma once

// What became of the inputs' elements, which shows only as a result is written, as warnings and notes of its summary.

#include <string>
#include <string_view>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/origins.hpp>
#include <limpid/study/job.hpp>

namespace limpid::study {

/// The summary with the warnings `not_carried` and `inputs_differ`, where they apply, and the further notes.
template <class Summary>
Summary with_remarks(Summary summary, const io::Remarks& remarks) {
    const auto warn = [&](const char* code, std::string_view opening, const std::vector<std::string>& elements) {
        if (!elements.empty()) {
            summary.warnings.push_back({code, fmt::format("{}: {}.", opening, fmt::join(elements, ", "))});
        }
    };
    warn("not_carried", "These parts of the input are not in the result", remarks.left_out);
    warn("inputs_differ", "The inputs disagree in these", remarks.conflicts);
    summary.notes.insert(summary.notes.end(), remarks.notes.begin(), remarks.notes.end());
    return summary;
}

/// A result's uns['limpid'], with such a summary.
template <class Summary>
io::Json stored_record_with(const Result<Summary>& result, const io::Remarks& remarks) {
    io::Json record = result.extras.uns.at(io::record_key);
    record.update(detail::stored_record(with_remarks(result.summary, remarks)));
    return record;
}

/// Has `write(record_maker)` write a result and return its remarks. Returns the summary that was stored.
template <class Summary, class Write>
Summary written(const Result<Summary>& result, const Write& write) {
    const detail::SerialBlas serial;  // layers are decoded while they are written
    const auto record = [&](const io::Remarks& remarks) { return stored_record_with(result, remarks); };
    return with_remarks(result.summary, write(record));
}

}  // namespace limpid::study
