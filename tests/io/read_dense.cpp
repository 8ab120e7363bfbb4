#include <limpid/io/read.hpp>

#include "fixtures.hpp"

using namespace limpid;
using support::Folder, support::spelt;

TEST_CASE("a dense table reads the same however it was saved") {
    const Folder folder;
    const std::vector<std::string> tables{
        ",AAACCTGAGA-1,AAACCTGAGC-1,AAACCTGAGT-1\nACTB,3,1,0\nCD74,0,12,0\n",
        "AAACCTGAGA-1\tAAACCTGAGC-1\tAAACCTGAGT-1\rACTB\t3\t1\t0\rCD74\t0\t12\t0",
        "\xef\xbb\xbfMy counts, 2024;;;\r\n;;;\r\nGENE;\"AAACCTGAGA-1\";AAACCTGAGC-1;AAACCTGAGT-1;\r\n"
        "\"ACTB\"; 3.0 ;1e0;0;\r\n\r\nCD74;0;+12;0;\r\n;;;\r\n",
        "\"AAACCTGAGA-1\" \"AAACCTGAGC-1\" \"AAACCTGAGT-1\"\n\"ACTB\" 3  1 0\n\"CD74\" 0 12 0\n",
        "sep=|\ncell|ACTB|CD74\nAAACCTGAGA-1|3|0\nAAACCTGAGC-1|1|12\nAAACCTGAGT-1|0|0\n"};
    for (const std::string& text : tables) {
        CAPTURE(text);
        CHECK(spelt(io::read(folder.write("table.csv", text))) == fixtures::three_cells);
        CHECK(spelt(io::read(fixtures::write_gzipped(folder, "table.txt.gz", text))) == fixtures::three_cells);
    }
}

TEST_CASE("the names along a dense table's edges overrule its corner, and --rows overrules both") {
    const Folder folder;
    const auto read = [&](std::string_view text, io::Rows rows = io::Rows::detect) {
        return spelt(io::read(folder.write("table.csv", text), {.rows = rows}));
    };
    CHECK(read("gene,a,b\nx,1,2\n") == "a x=1; b x=2;");
    CHECK(read("gene,a,hg19_ACTB\nx,1,2\n") == "x a=1 hg19_ACTB=2;");
    CHECK(read("gene,a,b\nx,1,2\n", io::Rows::cells) == "x a=1 b=2;");
    CHECK_REFUSED(read(",a,b\nx,1,2\ny,3,4\n"), "--rows");
}

TEST_CASE("a dense table that is ambiguous or broken is refused with the cause") {
    const Folder folder;
    const auto read = [&](std::string_view text) { return io::read(folder.write("table.csv", text)); };
    CHECK_REFUSED(read("gene;a;b\nx;1;2\ny;3;1,234\n"), "'1,234', which is not a number");
    CHECK_REFUSED(read("gene,a,b\nx,1,2\ny,3\n"), "row 'y'");
    CHECK_REFUSED(read("gene,a,b\nx,1,NA\ny,3,4\nz,1,1\n"), "table.csv");
    CHECK_REFUSED(read("gene,a,b\nx,1,2\ny,3,-4\n"), "negative");
    CHECK_REFUSED(read("gene,a,b\nx\xe9,1,2\n"), "UTF-8");
    CHECK_REFUSED(read("gene;a;b\nx;1;2\ny;3;1.200\n"), "thousands");
    CHECK(spelt(read("gene;a;b\nx;0.500;1.200\n")) == "a x=0.5; b x=1.2;");
    CHECK_REFUSED(read("gene,a,b\nx,1,2\nTotal,1,2\n"), "'Total'");
    CHECK_REFUSED(read("gene,a,Sum\nx,1,1\n"), "'Sum'");
    CHECK_REFUSED(read("gene,a,b\nunit,n,n\nx,1,2\n"), "two header rows");
    CHECK_REFUSED(read("cell1,cell2,cell3\n0,1,2\n0,1,2\n"), "not names");
    CHECK_REFUSED(read(""), "empty");
    CHECK_REFUSED(io::read(folder.write("table.csv", "gene,a\nx,1\n"), {.memory = 10}), "--memory");
}

TEST_CASE("a row with the right number of counts in the wrong columns is refused") {
    const Folder folder;
    std::string text = "gene,a,b\n";
    for (int row = 0; row < 20; ++row) text += fmt::format("g{},1,2\n", row);
    text += "shifted,,1,2\n";
    CHECK_REFUSED(io::read(folder.write("table.csv", text)), "row 'shifted' should have a name and 2 counts");
}
