#include <limpid/io/barcode_lists.hpp>
#include <limpid/io/formats/write_10x.hpp>

#include "support/files.hpp"

namespace {

using namespace limpid;
using support::Folder, support::spelt;

const std::string expected = "AAACCTGAGA-1 ACTB=3; AAACCTGAGC-1 ACTB=1 CD74=12; AAACCTGAGT-1;";
const std::string barcode_lines = "AAACCTGAGA-1\nAAACCTGAGC-1\nAAACCTGAGT-1\n",
                  banner = "%%MatrixMarket matrix coordinate integer general\n";

io::Path cell_ranger(const Folder& folder, const std::string& at,
                     const std::string& matrix = banner + "%\n2 3 3\n2 2 12\n1 1 3\n1 2 1\n") {
    folder.write(at + "features.tsv.gz",
                 io::detail::gzipped("ENSG1\tACTB\tGene Expression\nENSG2\tCD74\tGene Expression\n"));
    folder.write(at + "barcodes.tsv", barcode_lines);
    return folder.write(at + "matrix.mtx", matrix);
}

}  // namespace

TEST_CASE("a dense table reads the same however it was saved") {
    const Folder folder;
    for (const std::string text :
         {",AAACCTGAGA-1,AAACCTGAGC-1,AAACCTGAGT-1\nACTB,3,1,0\nCD74,0,12,0\n",
          "AAACCTGAGA-1\tAAACCTGAGC-1\tAAACCTGAGT-1\rACTB\t3\t1\t0\rCD74\t0\t12\t0",
          "\xef\xbb\xbfMy counts, 2024;;;\r\n;;;\r\nGENE;\"AAACCTGAGA-1\";AAACCTGAGC-1;AAACCTGAGT-1;\r\n\"ACTB\"; 3.0 "
          ";1e0;0;\r\n\r\nCD74;0;+12;0;\r\n;;;\r\n",
          "\"AAACCTGAGA-1\" \"AAACCTGAGC-1\" \"AAACCTGAGT-1\"\n\"ACTB\" 3  1 0\n\"CD74\" 0 12 0\n",
          "sep=|\ncell|ACTB|CD74\nAAACCTGAGA-1|3|0\nAAACCTGAGC-1|1|12\nAAACCTGAGT-1|0|0\n"}) {
        CAPTURE(text);
        CHECK(spelt(io::read(folder.write("table.csv", text))) == expected);
        CHECK(spelt(io::read(folder.write("table.txt.gz", io::detail::gzipped(text)))) == expected);
    }
}

TEST_CASE("a dense table that is ambiguous or broken is refused with the cause") {
    const Folder folder;
    const auto read = [&](std::string_view text) { return io::read(folder.write("table.csv", text)); };
    CHECK_REFUSED(read(",a,b\nx,1,2\ny,3,4\n"), "--rows");
    CHECK(spelt(io::read(folder / "table.csv", {.rows = io::Rows::cells})) == "x a=1 b=2; y a=3 b=4;");
    CHECK_REFUSED(read("gene;a;b\nx;1;2\ny;3;1,234\n"), "'1,234', which is not a number");
    CHECK_REFUSED(read("gene,a,b\nx,1,2\ny,3\n"), "row 'y'");
    CHECK_REFUSED(read("gene,a,b\nx,1,NA\ny,3,4\nz,1,1\n"), "table.csv");
    CHECK_REFUSED(read("gene,a,b\nx,1,2\ny,3,-4\n"), "negative");
    CHECK_REFUSED(read("gene,a,b\nx\xe9,1,2\n"), "UTF-8");
    CHECK_REFUSED(read(std::string("\xff\xfeg\0e\0", 6)), "UTF-16");
    CHECK_REFUSED(read("gene;a;b\nx;1;2\ny;3;1.200\n"), "thousands");
    CHECK_REFUSED(read("gene,a,b\nx,1,2\nTotal,1,2\n"), "'Total'");
    CHECK_REFUSED(read("gene,a,b\nunit,n,n\nx,1,2\n"), "two header rows");
    CHECK_REFUSED(read("cell1,cell2,cell3\n0,1,2\n0,1,2\n"), "not names");
    CHECK_REFUSED(read(""), "empty");
    CHECK_REFUSED(read(io::detail::gzipped("gene,a,b\nx,1,2\n").substr(0, 20)), "cut short");
}

TEST_CASE("MatrixMarket is read from each quantifier's layout") {
    const Folder folder;
    CHECK(spelt(io::read(cell_ranger(folder, "a/").parent_path())) == expected);
    CHECK(spelt(io::read(cell_ranger(folder, "b/",
                                     "%%MATRIXMARKET matrix coordinate real general\r\n\r\n 2  3 4\r\n1\t1 2.0\r\n1 1 "
                                     "1\r\n\r\n2 2 1.2e1\r\n1 2 1"))) == expected);
    folder.write("kb/cells_x_genes.barcodes.txt", barcode_lines),
        folder.write("kb/cells_x_genes.genes.txt", "ENSG1\nENSG2\n"),
        folder.write("kb/cells_x_genes.genes.names.txt", "ACTB\nCD74\n");
    folder.write("kb/cells_x_genes.mtx", banner + "3 2 3\n1 1 3\n2 1 1\n2 2 12\n");
    CHECK(spelt(io::read(folder / "kb")) == expected);

    cell_ranger(folder, "outs/raw_feature_bc_matrix/"), cell_ranger(folder, "outs/filtered_feature_bc_matrix/");
    const io::Dataset raw = io::read(folder / "outs", {.prefer_raw = true});
    CHECK(support::has(raw.source.string(), "raw_feature"));
    CHECK(raw.cell_calls == io::read(folder / "outs").source);
    CHECK(io::sample_name("/data/pbmc/outs/filtered_feature_bc_matrix.h5") == "pbmc");

    cell_ranger(folder, "geo/GSM1_"), cell_ranger(folder, "geo/GSM2_");
    CHECK_REFUSED(io::read(folder / "geo"), "'GSM1_matrix.mtx', 'GSM2_matrix.mtx'");
    CHECK(spelt(io::read(folder / "geo/GSM2_matrix.mtx")) == expected);
}

TEST_CASE("broken MatrixMarket is refused with the cause") {
    const Folder folder;
    const auto read = [&](const std::string& body) { return io::read(cell_ranger(folder, "", banner + body)); };
    CHECK_REFUSED(read("2 3 1000000000000\n"), "limits");
    CHECK_REFUSED(read("2 3 2\n1 1 1\n"), "cut short");
    CHECK_REFUSED(read("2 3 1\n1 1 1\n1 2 1\n"), "more than");
    CHECK_REFUSED(read("2 4 1\n1 1 1\n"), "2 features and 3 barcodes");
    CHECK_REFUSED(read("2 3 1\n3 1 1\n"), "outside");
    CHECK_REFUSED(read("2 3 1\n0 1 1\n"), "outside");
    CHECK_REFUSED(read("2 3 1\n1 1 nan\n"), "finite");
    CHECK_REFUSED(io::read(cell_ranger(folder, ""), {.memory = 10}), "--memory");
}

TEST_CASE("barcode lists and label tables are matched by name") {
    const Folder folder;
    const io::Strings barcodes{"AAAC-1", "AAAG-1", "AAAT-1"};
    const auto table = [&](std::string_view text) {
        return io::read_barcode_table(folder.write("list.csv", text), barcodes);
    };
    for (const char* text : {"AAAT-1\nAAAC-1",
                             "\xef\xbb\xbf"
                             "Barcode\r\naaac\r\n\r\nAAAT\r\n",
                             "\"\",\"x\"\n\"1\",\"AAAC.1\"\n\"2\",\"AAAT.1\"\n", "GRCh38,AAAC-1\nGRCh38,AAAT-1\n",
                             "barcode,is_cell\nAAAC,1\nAAAG,0\nAAAT,TRUE\n"}) {
        CHECK(io::cells_of(table(text), 3) == io::Flags{1, 0, 1});
    }
    for (const char* text :
         {"AAAC-1,B cell\nAAAT-1,\"T, naive\"\n",
          "My labels\n\nn;Barcode;Cell Type;score\n1;AAAC;B cell;1\n2;AAAG;NA;1\n3;AAAT;T, naive;2\n",
          "label\nAAAC\tB cell\nAAAT\tT, naive\n"}) {
        const io::Groups labels = io::labels_of(table(text), 3);
        CHECK(labels.names == io::Strings{"B cell", "T, naive"});
        CHECK(labels.labels == std::vector<std::uint32_t>{0, UINT32_MAX, 1});
    }
    CHECK(io::match_table({{"barcode"}, {"AAAAAAAA-1"}, {"CCCCCCCC-1"}}, {"CCCCCCCC-1"}).unmatched == 1);
    CHECK_REFUSED(table("CCCC\nGGGG\n"), "none of its barcodes");
    CHECK_REFUSED(io::labels_of(table("AAAC,B\nAAAC,T\n"), 3), "two labels");
    CHECK_REFUSED(io::labels_of(table("barcode,a,b\nAAAC,B,C\n"), 3), "'celltype'");
}

TEST_CASE("text for a spreadsheet stays text") {
    CHECK(io::csv_field("=1+1") == "'=1+1");
    CHECK(io::csv_field("a,\"b\"") == "\"a,\"\"b\"\"\"");
}
