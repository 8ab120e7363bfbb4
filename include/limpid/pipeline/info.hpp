#pragma once

#include <limpid/pipeline/common.hpp>

namespace limpid::pipeline {

/// What a file holds, over all its feature types, whether or not its values are counts.
inline Json info(const Path& input, const Settings& settings = {}) {
    io::ReadOptions reading = settings.reading;
    reading.any_values = true;
    reading.most_held = 0;  // one pass is all there will be
    const io::Dataset data = io::read(input, reading);
    const io::Description values = io::describe(data.counts);
    const auto names = [](const io::Strings& strings) {
        Json list = Json::array();
        for (std::size_t i = 0; i < strings.size(); ++i) list.push_back(strings[i]);
        return list;
    };
    Json facts{{"file", data.source.string()},
               {"format", data.format},
               {"barcodes", data.obs.size()},
               {"features", data.var.size()},
               {"nonzeros", values.nonzeros},
               {"total", values.total},
               {"integer", values.whole},
               {"values", data.not_counts.empty() ? "counts" : data.not_counts},
               {"first_barcode", data.obs.index.empty() ? "" : data.obs.index[0]},
               {"first_feature_id", data.var.index.empty() ? "" : std::string(data.gene_ids()[0])},
               {"columns", names(data.obs.names())}};
    if (!data.matrix.empty()) facts["matrix"] = data.matrix;
    if (const io::Column* types = data.var.find("feature_types"))
        facts["feature_types"] = names(io::groups_of(*types).names);
    return facts;
}

}  // namespace limpid::pipeline
