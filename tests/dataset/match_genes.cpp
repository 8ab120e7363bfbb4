#include <limpid/dataset/match_genes.hpp>

#include "support/files.hpp"

namespace {

using namespace limpid;
using Places = std::vector<std::uint32_t>;

const io::GeneNames known_genes{{"ENSG1.4", "ENSG2.1", "ENSG3.1"}, {"A", "B", "C"}};

}  // namespace

TEST_CASE("only Ensembl's versions are dropped") {
    CHECK(io::unversioned("ENSG00000141510.18") == "ENSG00000141510");
    CHECK(io::unversioned("AC004556.1") == "AC004556.1");
    CHECK(io::unversioned("ENSG1.4_PAR_Y") == "ENSG1.4_PAR_Y");
}

TEST_CASE("ids of one kind overrule symbols") {
    CHECK(io::match_genes({{"ENSG2", "ENSG1", "ENSG9"}, {"Bee", "A", "C"}}, known_genes) == Places{1, 0, no_column});
}

TEST_CASE("symbols match where ids are absent or of another kind") {
    CHECK(io::match_genes({{"ENSG2", "ENSG1", "C"}, {"B", "A", "C"}}, known_genes) == Places{1, 0, 2});
    CHECK(io::match_genes({{"7157", "60"}, {"C", "A"}}, known_genes) == Places{2, 0});
}

TEST_CASE("no gene is matched twice, and a repeated name only in an identical list") {
    CHECK(io::match_genes({{"ENSG1", "A"}, {"Ay", "A"}}, known_genes) == Places{0, no_column});
    const io::GeneNames repeats{{"A", "A", "B"}, {"A", "A", "B"}};
    CHECK(io::match_genes(repeats, known_genes) == Places{no_column, no_column, 1});
    CHECK(io::match_genes(known_genes, repeats) == Places{no_column, 2, no_column});
    CHECK(io::match_genes(repeats, repeats) == Places{0, 1, 2});
}

TEST_CASE("letter case is ignored only between lists that differ in it throughout, and not between two species") {
    const auto by_symbol = [](const io::Strings& symbols) { return io::GeneNames{symbols, symbols}; };
    const io::GeneNames upper = by_symbol({"ACTB", "CD74", "LYZ", "C3"});
    const io::GeneNames mixed = by_symbol({"C3", "Lyz", "Cd74", "Actb"});
    CHECK(io::match_genes(mixed, upper) == Places{3, 2, 1, 0});
    CHECK(io::matched_across_case(mixed, upper, {3, 2, 1, 0}));
    CHECK(io::match_genes(by_symbol({"w", "y", "dl"}), by_symbol({"w", "y", "Dl"})) == Places{0, 1, no_column});

    const io::GeneNames human{{"ENSG00000075624", "ENSG00000019582"}, {"ACTB", "CD74"}};
    const io::GeneNames mouse{{"ENSMUSG00000029580", "ENSMUSG00000024610"}, {"Actb", "Cd74"}};
    CHECK(io::match_genes(mouse, human) == Places{no_column, no_column});
}
