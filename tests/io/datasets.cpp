#include <limpid/core/vector_math.hpp>
#include <limpid/dataset/join.hpp>
#include <limpid/io/read.hpp>
#include <limpid/io/write.hpp>

#include "support/files.hpp"

namespace {

using namespace limpid;
using support::Folder, support::spelt;

io::Dataset example(std::size_t cells = 300) {
    io::Dataset data{
        AnyCounts(support::poisson_counts(cells, 40, 1, 2)), {io::numbered("cell", cells)}, {io::numbered("gene", 40)}};
    data.var.columns = {{"gene_ids", io::numbered("ENSG", 40)}};
    data.obs.columns = {io::categorical_of("donor", cells, [](std::size_t i) { return i % 3 == 0 ? "" : "Zoë"; }),
                        {"age", std::vector<std::int64_t>(cells, 7), {}, io::Flags(cells, 1)}};
    data.obsm.columns = {io::array_column("spatial", support::normal_matrix<float>(cells, 2, 1))};
    return data;
}

template <class Change>
AnyCounts changed(const Change& change) {
    Csr<> counts = support::poisson_counts(200, 300, 1, 1);
    for (std::size_t i = 0; i < 200; ++i) {
        const double total = limpid::detail::sum_of(counts.counts(i).data(), counts.counts(i).size());
        for (auto j = counts.offsets[i]; j < counts.offsets[i + 1]; ++j)
            counts.values[j] = static_cast<float>(change(counts.values[j], total, j));
    }
    return AnyCounts(std::move(counts));
}

}  // namespace

TEST_CASE("each format gives back what was written, from memory and from disk") {
    const Folder folder;
    const io::Dataset data = example();
    for (const char* name : {"a.h5ad", "a.h5", "a"}) {
        io::ResultFile(folder / name).write(data);
        for (const double most_held : {0.0, 1e9}) {
            const io::Dataset back = io::read(folder / name, {.most_held = most_held});
            CHECK(spelt(back) == spelt(data));
            CHECK(back.gene_ids() == data.gene_ids());
        }
    }
    const io::Dataset back = io::read(folder / "a.h5ad", {.most_held = 0});
    CHECK_FALSE(back.counts.resident());
    CHECK(back.obs.columns == data.obs.columns);
    CHECK(back.obsm.columns == data.obsm.columns);
    CHECK_REFUSED(io::read(folder / "a.h5ad", {.layer = "spliced"}), "no matrix 'spliced'");
    CHECK_REFUSED(back.obs.at("doner"), "'donor', 'age'");
}

TEST_CASE("an output appears whole or not at all, and takes nothing's place but an earlier result's") {
    const Folder folder;
    const io::Path earlier = folder.write("out/result.h5ad", "earlier");
    folder.write("out/.result.h5ad.partial-123", "left by a kill");
    CHECK_THROWS_AS(io::ResultFile(earlier).write(example(), {}, [](const Progress&) { return false; }), Cancelled);
    CHECK(support::contents(earlier) == "earlier");
    CHECK(std::distance(std::filesystem::directory_iterator(folder / "out"), {}) == 1);
    std::filesystem::create_symlink(earlier, folder / "link.h5ad");
    CHECK_REFUSED(io::ResultFile(folder / "link.h5ad", {earlier}), "also an input");
    CHECK_REFUSED(io::ResultFile(folder / "out"), "would lose");
    CHECK_REFUSED(io::ResultFile(earlier / "inside.h5ad"), "result.h5ad");
    io::ResultFile(folder / "mtx").write(example(10)), io::ResultFile(folder / "mtx").write(example(20));
    CHECK(io::read(folder / "mtx").obs.size() == 20);
}

TEST_CASE("counts are told from normalised values") {
    const auto refused = [](const auto& change) { return !io::judge_values(changed(change)).not_counts.empty(); };
    CHECK_FALSE(refused([](double x, double, std::size_t) { return x; }));
    CHECK_FALSE(refused([](double x, double, std::size_t j) { return j % 3 == 0 ? 0.5 * x : x; }));
    CHECK_FALSE(refused([](double x, double, std::size_t j) { return x * (0.8 + 0.2 * Random(1, j).uniform()); }));
    CHECK(refused([](double x, double total, std::size_t) { return 1e4 * x / total; }));
    CHECK(refused([](double x, double total, std::size_t) { return std::log1p(1e4 * x / total); }));
    CHECK(refused([](double x, double total, std::size_t) { return x / std::sqrt(total); }));
    CHECK(refused([](double x, double, std::size_t) { return std::log1p(x); }));
    CHECK(refused([](double x, double, std::size_t) { return x - 2; }));
}

TEST_CASE("inputs are joined by id, else by name, and never by position") {
    const auto one_cell = [](const io::Strings& symbols, const io::Strings& ids) {
        Csr<> counts{.width = symbols.size()};
        for (std::size_t g = 0; g < symbols.size(); ++g) counts.push(g, static_cast<float>(g + 1));
        counts.end_cell();
        io::Dataset data{AnyCounts(std::move(counts)), {{"c"}}, {symbols}};
        if (!ids.empty()) data.var.columns = {{"gene_ids", ids}};
        return data;
    };
    io::Dataset first = one_cell({"A", "B", "C"}, {"ENSG1.4", "ENSG2.1", "ENSG3.1"});
    first.obs.columns = {{"depth", std::vector<std::int64_t>{5}}};
    const io::Joined joined = io::join(
        {first, one_cell({"Bee", "A", "C"}, {"ENSG2", "ENSG1", "ENSG9"}), one_cell({"D", "A"}, {})}, {"x", "y", "z"});
    CHECK(spelt(joined.data) == "c_x A=1 B=2 C=3; c_y A=2 B=1 C=3; c_z A=2 D=1;");
    CHECK(joined.measured == std::vector<io::Flags>{{1, 1, 1, 0, 0}, {1, 1, 0, 1, 0}, {1, 0, 0, 0, 1}});
    CHECK(joined.data.obs.at("depth").text(0) == "5");
    CHECK(joined.data.obs.at("depth").text(1).empty());
    CHECK_REFUSED(io::join({first, one_cell({"Actb"}, {})}, {"x", "y"}), "shares no gene");
}

TEST_CASE("a column that a result would overwrite is kept") {
    io::Table table{{"a"}, {{"cluster", io::Strings{"1"}}}};
    CHECK(table.put({"cluster", std::vector<std::int64_t>{1}}).empty());
    CHECK(table.put({"cluster", io::Strings{"2"}}) == "cluster_input");
    CHECK(table.put({"cluster", io::Strings{"3"}}) == "cluster_input_input");
    CHECK(io::made_unique({"a", "a", "a-1", "a"}) == io::Strings{"a", "a-2", "a-1", "a-3"});
}
