// libFuzzer's entry for each parser of ours. LIMPID_FUZZ names the one to run; tests/fuzz/run.sh sets it.

#include <cstdlib>
#include <cstring>
#include <map>

#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/core/detail/checksum.hpp>
#include <limpid/io/barcode_lists.hpp>
#include <limpid/pipeline/sheet.hpp>

namespace {

using namespace limpid;

/// The readers' budget in bytes, well within the fuzzer's.
constexpr double memory = 1e8;

/// Stands for a TextFile, with pieces so short that a small input has several.
struct Pieces {
    std::string_view text;

    std::string next() {
        const std::size_t end = std::min(text.find('\n', 200), text.size() - 1) + 1;
        std::string piece(text.substr(0, end));
        text.remove_prefix(piece.size());
        return piece;
    }
};

void sparse(std::string_view text) {
    Pieces pieces{text};
    const io::detail::MatrixShape shape{.cells = 3, .genes = 2, .cells_in_rows = false};
    io::describe(AnyCounts(io::detail::parse_matrix_market(pieces, shape, {.memory = memory})));
}

void dense(std::string_view text) {
    Pieces pieces{text};
    const io::Rows rows = text.size() % 2 == 0 ? io::Rows::detect : io::Rows::genes;
    io::judge_values(io::detail::parse_dense(pieces, {.rows = rows, .memory = memory}).counts);
}

/// As a sample sheet or as a table of barcodes, by the length of the text.
void tables(std::string_view text) {
    if (text.size() % 2 == 0) {
        pipeline::confounded_columns(pipeline::parse_sheet(text, "/"));
        return;
    }
    const io::Strings barcodes{"AAAC-1", "AAAG-1", "AAAG", "1"};
    const io::MatchedTable table = io::match_table(io::parse_records(text), barcodes);
    io::cells_of(table, barcodes.size());
    io::labels_of(table, barcodes.size());
}

/// The checksum at the end is mended, so that the checks behind it are reached.
void model(std::string_view text) {
    std::vector<std::uint8_t> bytes(text.begin(), text.end());
    if (bytes.size() < sizeof(std::uint64_t)) return;
    const std::size_t before_checksum = bytes.size() - sizeof(std::uint64_t);
    const std::uint64_t sum = limpid::detail::checksum(std::span(bytes).first(before_checksum));
    std::memcpy(&bytes[before_checksum], &sum, sizeof sum);

    const auto loaded = cardec::load(bytes);
    const AnyCounts cell(Csr<>{.width = loaded.n_genes(), .offsets = {0, 1}, .indices = {0}, .values = {2}});
    const auto embedded = cardec::embed(loaded, cell, {});
    const std::vector<std::uint32_t> genes{0};
    const cardec::Decoder<float> decode(loaded, cardec::Quantity::zscores, genes);
    auto out = uninitialised<float>(1, 1);
    decode(embedded.embedding, embedded.size_factors.data(), nullptr, out);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::map<std::string, void (*)(std::string_view)> parsers{
        {"matrix_market", sparse}, {"dense", dense}, {"tables", tables}, {"model", model}};
    static const auto parse = parsers.at(std::getenv("LIMPID_FUZZ"));
    static tbb::task_arena one_thread(1);
    try {
        one_thread.execute([&] { parse({reinterpret_cast<const char*>(data), size}); });
    } catch (const InputError&) {  // a refusal is a right answer
    }
    return 0;
}
