#include <limpid/quality/mitochondrial.hpp>

#include <string>
#include <vector>

#include <doctest/doctest.h>

using namespace limpid;

TEST_CASE("a mitochondrial symbol is known after a genome or an id, and as R rewrites it") {
    for (const std::string name : {"MT-CO1", "mt-Nd4l", "mt:CoI", "MT-TF", "GRCh38_MT-CO1", "mm10___mt-Cytb", "MT.ND3",
                                   "MT_ATP6", "hg19-MT-ND1", "ENSG00000198888--MT-ND1"}) {
        CHECK_MESSAGE(quality::is_mitochondrial_symbol(name), name);
    }
    for (const std::string name : {"", "MT", "MT2A", "MTOR", "MTCO1P12", "INMT-MINDY4", "MT-CO1 pseudogene 12"}) {
        CHECK_FALSE_MESSAGE(quality::is_mitochondrial_symbol(name), name);
    }
}

TEST_CASE("a mitochondrial id is known in human and mouse, with a genome or a version") {
    for (const std::string name : {"ENSG00000198804", "ENSMUSG00000065947.3", "mm10_ENSMUSG00000064370"}) {
        CHECK_MESSAGE(quality::is_mitochondrial_id(name), name);
    }
    for (const std::string name : {"", "ENSG0000019880", "ENSG00000198805", "ENSMUSG00000198804"}) {
        CHECK_FALSE_MESSAGE(quality::is_mitochondrial_id(name), name);
    }
}

TEST_CASE("symbols in any list come before ids, and without either the genes are not known") {
    using Lists = std::vector<std::vector<std::string>>;
    using Flags = std::vector<std::uint8_t>;
    const std::vector<std::string> ids{"ENSG00000198804", "ENSG00000210082", "ENSG00000075624"};
    CHECK(quality::mitochondrial_genes(Lists{ids}) == Flags{1, 0, 0});
    CHECK(quality::mitochondrial_genes(Lists{ids, {"MT-CO1", "MT-RNR2", "ACTB"}}) == Flags{1, 1, 0});
    CHECK(quality::mitochondrial_genes(Lists{{"a", "b", "c"}}).empty());
}
