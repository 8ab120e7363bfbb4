// libFuzzer's entry for each parser of ours. LIMPID_FUZZ names the one to run; tests/fuzz/run.sh sets it.

#include <cstdlib>
#include <map>

#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/core/detail/checksum.hpp>
#include <limpid/io/barcode_lists.hpp>
#include <limpid/pipeline/sheet.hpp>

namespace {

using namespace limpid;

/// Text in two pieces of whole lines.
struct Pieces {
    std::string_view text;
    std::string next() {
        const std::size_t end = std::min(text.find('\n', 200), text.size() - 1) + 1;
        std::string piece(text.substr(0, end));
        text.remove_prefix(piece.size());
        return piece;
    }
};

void matrix_market(std::string_view text) {
    Pieces pieces{text};
    io::describe(AnyCounts(io::parse_matrix_market(pieces, 3, 2, false, 1e8)));
}

void dense(std::string_view text) {
    Pieces pieces{text};
    io::judge_values(
        io::parse_dense(pieces, {.rows = text.size() % 2 == 0 ? io::Rows::detect : io::Rows::genes, .memory = 1e8})
            .counts);
}

void tables(std::string_view text) {
    if (text.size() % 2 == 0) return static_cast<void>(pipeline::confounded_columns(pipeline::parse_sheet(text, "/")));
    const io::Strings barcodes{"AAAC-1", "AAAG-1", "AAAG", "1"};
    const io::MatchedTable table = io::match_table(io::parse_records(text), barcodes);
    io::cells_of(table, barcodes.size());
    io::labels_of(table, barcodes.size());
}

/// The checksum is mended, so that the checks behind it are reached.
void model(std::string_view text) {
    std::vector<std::uint8_t> bytes(text.begin(), text.end());
    if (bytes.size() < 8) return;
    const std::uint64_t sum = limpid::detail::checksum(std::span(bytes).first(bytes.size() - 8));
    std::memcpy(&bytes[bytes.size() - 8], &sum, 8);
    const auto loaded = cardec::load(bytes);
    const AnyCounts cell(Csr<>{loaded.n_genes(), {0, 1}, {0}, {2}});
    const auto embedded = cardec::embed(loaded, cell, {});
    auto out = uninitialised<float>(1, 1);
    cardec::Decoder<float>(loaded, cardec::Quantity::zscores, std::vector<std::uint32_t>{0})(
        embedded.embedding, embedded.size_factors.data(), nullptr, out);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::map<std::string, void (*)(std::string_view)> parsers{
        {"matrix_market", matrix_market}, {"dense", dense}, {"tables", tables}, {"model", model}};
    static const auto parse = parsers.at(std::getenv("LIMPID_FUZZ"));
    static tbb::task_arena one_thread(1);
    try {
        one_thread.execute([&] { parse({reinterpret_cast<const char*>(data), size}); });
    } catch (const InputError&) {  // a refusal is a right answer
    }
    return 0;
}
