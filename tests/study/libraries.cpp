#include <limpid/study/libraries.hpp>

#include <algorithm>
#include <atomic>
#include <memory>

#include <limpid/simulate/assay.hpp>
#include <limpid/study/sweep.hpp>

#include "study/fixtures.hpp"

using namespace study_fixtures;

namespace {

using limpid::detail::indices_below;
using limpid::detail::indices_where;

/// Each library as "name:barcodes".
Texts libraries_in(const io::Table& obs, const study::LibraryChoice& choice = {}) {
    Texts found;
    for (const study::Library& library : study::find_libraries(obs, choice).parts) {
        found.push_back(fmt::format("{}:{}", library.name, library.rows.size()));
    }
    return found;
}

/// 600 barcodes, called `name_of(row)`.
io::Table named_barcodes(const auto& name_of) {
    io::Table obs;
    for (std::size_t row = 0; row < 600; ++row) obs.index.push_back(name_of(row));
    return obs;
}

constexpr std::size_t cells_in_library = 60;  // they come first
constexpr std::size_t barcodes_in_library = 400;

AnyCounts raw_library(double depth, double soup, std::uint64_t seed) {
    return AnyCounts(simulate::Assay({.genes = n_genes,
                                      .cells = cells_in_library,
                                      .empties = barcodes_in_library - cells_in_library,
                                      .types = 2,
                                      .markers = 15,
                                      .depth = depth,
                                      .soup = soup,
                                      .seed = seed})
                         .counts);
}

/// The soup of the first is as deep as the cells of the second.
const std::vector<AnyCounts>& two_libraries() {
    static const std::vector libraries{raw_library(4000, 250, 1), raw_library(500, 15, 2)};
    return libraries;
}

AnyCounts rows_between(const AnyCounts& counts, std::size_t first, std::size_t last) {
    return AnyCounts(counts.block(first, last));
}

/// One below another, with obs['batch'] from `names`.
io::Dataset stacked(const std::vector<AnyCounts>& parts, const Texts& names) {
    Texts batches;
    for (std::size_t k = 0; k < parts.size(); ++k) batches.resize(batches.size() + parts[k].n_cells(), names[k]);
    return {.counts = held_in_memory(stack_cells(parts)),
            .obs = {io::numbered("barcode", batches.size()), {categories("batch", batches)}},
            .var = {io::numbered("gene", n_genes)}};
}

/// The two libraries' barcodes take turns.
io::Dataset interleaved() {
    io::Dataset data = stacked(two_libraries(), {"deep", "shallow"});
    std::vector<std::uint32_t> rows = indices_below(2 * barcodes_in_library);
    for (auto& row : rows) row = row / 2 + row % 2 * barcodes_in_library;
    io::keep_cells(data, rows);
    data.counts = held_in_memory(data.counts);
    return data;
}

const study::Result<study::SweepSummary>& swept_libraries() {
    static const auto result = study::sweep(interleaved());
    return result;
}

std::vector<std::uint32_t> cells_of(const io::Dataset& result, const std::string& library) {
    return indices_where(result.obs.size(), [&](std::size_t i) { return result.obs.at("library").text(i) == library; });
}

}  // namespace

TEST_CASE("libraries are the GEM wells, else the batches, else suffixes of few values") {
    io::Table wells =
        named_barcodes([](std::size_t row) { return fmt::format("ACGTACGTACGTACGT-{}", row < 200 ? 10 : 2); });
    const io::Column batch = io::categorical_of("batch", 600, [](std::size_t row) { return row < 150 ? "a" : ""; });
    wells.columns.push_back(batch);
    CHECK(libraries_in(wells) == Texts{"2:400", "10:200"});
    CHECK(libraries_in(wells, {.column = "batch"}) == Texts{"a:150", "unassigned:450"});
    CHECK(libraries_in(wells, {.one = true}).empty());
    CHECK_REFUSED(libraries_in(wells, {.column = "lane"}), "no column 'lane'");

    io::Table suffixes = named_barcodes([](std::size_t row) { return fmt::format("cell{}-{}", row, row % 2); });
    CHECK(libraries_in(suffixes) == Texts{"0:300", "1:300"});
    suffixes.columns.push_back(batch);
    CHECK(libraries_in(suffixes) == Texts{"a:150", "unassigned:450"});
    CHECK(libraries_in(named_barcodes([](std::size_t row) { return fmt::format("cell-{}", row); })).empty());
}

TEST_CASE("the names that merging puts round a barcode's bases are libraries") {
    const auto merged = [](const std::string& even, const std::string& odd) {
        const auto name = [&](std::size_t row) {
            return fmt::format(fmt::runtime(row % 2 ? odd : even), "ACGTACGTACGTACGT");
        };
        return libraries_in(named_barcodes(name));
    };
    CHECK(merged("{}-1_1", "{}-1_2") == Texts{"1_1:300", "1_2:300"});
    CHECK(merged("CTRL_{}-1", "s2_{}-1") == Texts{"s2-1:300", "CTRL-1:300"});
    CHECK(merged("{}-1-a", "{}-1-b") == Texts{"1-a:300", "1-b:300"});
    CHECK(merged("{}-1", "{}-1-1").empty());              // duplicates that anndata renamed
    CHECK(merged("{}_ACGTACGT", "{}_TTGCATGC").empty());  // a barcode in two parts
    CHECK(merged("{}.1", "{}.11") == Texts{"1:300", "11:300"});
    const auto renamed_by_r = [](std::size_t row) { return row < 8 ? "ACGTACGTACGTACGT.11" : "ACGTACGTACGTACGT.1"; };
    CHECK(libraries_in(named_barcodes(renamed_by_r)).empty());
}

TEST_CASE("batches divide GEM wells, unless they only tell a well's cells from its empty droplets") {
    const auto libraries_by = [](const auto& batch_of) {
        const auto& two = two_libraries();
        io::Dataset data = stacked({two[0], two[1], two[0]}, {"", "", ""});
        const std::size_t n = data.obs.size();
        data.obs = {{}, {io::categorical_of("batch", n, batch_of)}};
        for (std::size_t row = 0; row < n; ++row) {
            data.obs.index.push_back(fmt::format("ACGTACGTACGTACGT-{}", row < 2 * barcodes_in_library ? 1 : 2));
        }
        const study::detail::Features genes = study::detail::features_of(data, study::Settings().feature_type);
        const study::detail::Given given;
        const sweep::Options options;
        study::SweepSummary summary;
        const auto plan =
            study::detail::plan_sweep({genes, given, options}, study::find_libraries(data.obs), {}, summary);
        Texts names;
        for (const study::Library& library : plan.libraries) names.push_back(library.name);
        return names;
    };
    CHECK(libraries_by([](std::size_t row) { return row < barcodes_in_library ? "x" : "y"; }) ==
          Texts{"x|1", "y|1", "y|2"});
    CHECK(libraries_by([](std::size_t row) { return row % barcodes_in_library < 110 ? "donor" : "none"; }) ==
          Texts{"1", "2"});
}

TEST_CASE("Flex's probe barcodes are libraries, and Parse's wells are not") {
    const auto flex = [](std::size_t row) {
        return fmt::format("ACGTACGTACGTACGT{}-1", row % 2 ? "ACTTTAGG" : "AACGGGAA");
    };
    CHECK(libraries_in(named_barcodes(flex)) == Texts{"AACGGGAA-1:300", "ACTTTAGG-1:300"});
    const auto parse = [](std::size_t row) { return fmt::format("{:02}_{:02}_01", row % 4, row / 4); };
    CHECK(libraries_in(named_barcodes(parse)).empty());
}

TEST_CASE("small batches are pooled, unless their column is named") {
    io::Table obs{io::numbered("cell", 3000)};
    const auto plate = [](std::size_t row) { return row < 2900 ? "large" : fmt::to_string(row / 50); };
    obs.columns = {io::categorical_of("batch", 3000, plate), {"name", obs.index}};
    CHECK(libraries_in(obs) == Texts{"large:2900", "small batches:100"});
    CHECK(libraries_in(obs, {.column = "batch"}) == Texts{"large:2900", "58:50", "59:50"});
    CHECK_REFUSED(libraries_in(obs, {.column = "name"}), "3000 libraries");
    obs.columns[0] = io::categorical_of("batch", obs.index);
    CHECK(libraries_in(obs).empty());
}

TEST_CASE("each library of a matrix comes out as it would alone, in the order of the input") {
    const auto& [data, extras, summary] = swept_libraries();
    const Matrix<float> profiles = io::matrix_of(extras.uns_arrays.at(0));
    REQUIRE(summary.libraries.value().size() == 2);
    CHECK(data.obs.index[1] == fmt::format("barcode{}", barcodes_in_library));
    for (std::size_t k = 0; k < 2; ++k) {
        const study::LibrarySummary& library = summary.libraries->at(k);
        const auto cells = cells_of(data, library.name);
        const auto alone = sweep::fit(two_libraries()[k]);
        CHECK(dense(select_cells(data.counts, cells)) == dense(sweep::cleaned(two_libraries()[k], alone)));
        CHECK(library.cells == cells.size());
        CHECK(data.obs.at("celltype").text(cells[0]).starts_with(library.name + "|type "));
        const auto row = static_cast<std::size_t>(data.obs.at("z_hat").number(cells[0])) - 1;
        CHECK(std::ranges::equal(view(profiles).row(row), view(alone.mixture.profiles).row(alone.fits[0].type)));
        CHECK(extras.uns_arrays.at(1).number(k * n_genes + 7) == static_cast<float>(alone.mixture.ambient[7]));
        CHECK(extras.uns_arrays.at(3).number(k) == alone.mixture.beta);
    }
    CHECK(summary.cells == data.obs.size());
    CHECK(summary.barcodes == 2 * barcodes_in_library);
    CHECK(summary.load < summary.libraries->at(0).load);
    CHECK(summary.load > summary.libraries->at(1).load);
    const auto stored = extras.uns["limpid"]["summary"].get<std::string>();
    CHECK(io::json_text(study::parse_summary<study::SweepSummary>(stored).value()) == io::json_text(summary));
}

TEST_CASE("a second sweep does not put the library's name before its types again") {
    const auto again = study::sweep(swept_libraries().data);
    REQUIRE(!again.summary.types.empty());
    for (const auto& type : again.summary.types) CHECK(std::ranges::count(type.name, '|') == 1);
}

TEST_CASE("scattered libraries on disk are read together, and the least budget gives the same result") {
    io::Dataset data = interleaved();
    const auto rows_read = std::make_shared<std::atomic<std::size_t>>(0);
    const auto lend = [rows_read, counts = data.counts](std::size_t first, std::size_t last) {
        *rows_read += last - first;
        return counts.block(first, last);
    };
    data.counts = AnyCounts(data.counts.n_cells(), n_genes, lend);
    const auto ample = study::sweep(data);
    const std::size_t probes = 64;  // tell how much room a copy needs
    CHECK(*rows_read <= 2 * data.obs.size() + probes);

    double least = 0;
    try {
        study::sweep(data, {}, {.memory = 1000});
    } catch (const limpid::detail::OverBudget& refusal) {
        least = refusal.needed;
    }
    const auto tight = study::sweep(data, {}, {.memory = least});
    for (const auto* result : {&ample, &tight}) {
        CHECK(dense(result->data.counts) == dense(swept_libraries().data.counts));
        CHECK(io::json_text(result->summary) == io::json_text(swept_libraries().summary));
        for (const char* name : {"z_hat", "doublet_score", "qc_reason", "n_genes", "library"}) {
            CHECK(result->data.obs.at(name) == swept_libraries().data.obs.at(name));
        }
    }
}

TEST_CASE("a library without cells or counts is left out, and one without empties is warned of by name") {
    const AnyCounts& deep = two_libraries()[0];
    const AnyCounts empties = rows_between(deep, cells_in_library, barcodes_in_library);
    const AnyCounts blank(Csr<>{.width = n_genes, .offsets = std::vector<std::uint64_t>(11)});
    const AnyCounts filtered = rows_between(two_libraries()[1], 0, cells_in_library);
    const io::Dataset data = stacked({deep, empties, blank, filtered}, {"raw", "soup", "blank", "filtered"});
    const auto result = study::sweep(data, {.libraries = {.column = "batch"}});
    CHECK(io::groups_of(result.data.obs.at("library")).names == io::Strings{"raw", "filtered"});
    const io::Json& warnings = result.extras.uns["limpid"]["warnings"];
    CHECK(support::has(warnings["empty_library"].get<std::string>(), "'soup', 'blank'"));
    CHECK(warnings["already_filtered"].get<std::string>().starts_with("Library 'filtered': "));
}

TEST_CASE("where only the cells have a batch, the matrix is one library") {
    const AnyCounts raw = AnyCounts(
        simulate::Assay(
            {.genes = n_genes, .cells = 110, .empties = 500, .types = 2, .markers = 15, .depth = 1000, .soup = 40})
            .counts);
    const auto split_at = [&](std::size_t row, const std::string& rest) {
        return stacked({rows_between(raw, 0, row), rows_between(raw, row, raw.n_cells())}, {"donor", rest});
    };
    const Matrix<float> as_one = dense(study::sweep(split_at(110, "none"), {.libraries = {.one = true}}).data.counts);
    CHECK(dense(study::sweep(split_at(110, "none")).data.counts) == as_one);
    CHECK(dense(study::sweep(split_at(90, "")).data.counts) == as_one);
    CHECK_REFUSED(study::sweep(split_at(110, ""), {.libraries = {.column = "batch"}}),
                  "give every barcode its library");
}

TEST_CASE("a raw matrix that is dealt into slivers is cleaned as one") {
    io::Dataset data = stacked({two_libraries()[0]}, {"all"});
    const Matrix<float> as_one = dense(study::sweep(data).data.counts);
    data.obs.columns = {io::categorical_of("batch", data.obs.size(), [](auto row) { return fmt::to_string(row % 3); })};
    CHECK(dense(study::sweep(data).data.counts) == as_one);
}

TEST_CASE("given calls, labels and load groups follow their barcodes into the libraries") {
    io::Dataset data = interleaved();
    const std::size_t n = data.obs.size();
    const auto label = [](std::size_t row) { return row % 2 == 0 ? "B" : "A"; };
    data.obs.columns.push_back(io::categorical_of("celltype", n, label));
    data.obs.columns.push_back({"bc1_well", data.obs.index});
    io::Flags listed(n);
    std::fill_n(listed.begin(), 41, 1);
    const auto result = study::sweep(data, {.calls = study::CellCalls{listed, "a list"}});
    CHECK(result.data.obs.index == limpid::detail::take(data.obs.index, indices_below(41)));
    CHECK(result.data.obs.find("celltype_input") == nullptr);
    CHECK(result.summary.libraries.value().at(1).cells == 20);
    CHECK(result.summary.libraries->at(1).types.at(0).name == "A");
}

TEST_CASE("the expected cells are shared among the libraries") {
    study::SweepRequest request;
    request.options.calling.expect_cells = 6 * cells_in_library;  // were it of each library, that would seem filtered
    CHECK(study::sweep(interleaved(), request).summary.cells < 3 * cells_in_library);
}
