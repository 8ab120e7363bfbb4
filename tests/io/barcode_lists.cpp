#include <limpid/io/barcode_lists.hpp>

#include "fixtures.hpp"

namespace {

using namespace limpid;

/// A table's text, matched to three barcodes.
io::MatchedTable matched(std::string_view text) {
    const support::Folder folder;
    return io::read_barcode_table(folder.write("list.csv", text), {"AAAC-1", "AAAG-1", "AAAT-1"});
}

}  // namespace

TEST_CASE("a list of cells is matched by name, less those that it rules out") {
    const std::vector<std::string> lists{"AAAT-1\nAAAC-1",
                                         "\uFEFFBarcode\r\naaac\r\n\r\nAAAT\r\n",
                                         "\"\",\"x\"\n\"1\",\"AAAC.1\"\n\"2\",\"AAAT.1\"\n",
                                         "GRCh38,AAAC-1\nGRCh38,AAAT-1\n",
                                         "barcode,is_cell\nAAAC,1\nAAAG,0\nAAAT,TRUE\n",
                                         "barcode,is__cell_barcode\nNO_BARCODE,0\nAAAC,1\nAAAG,0\nAAAT,1\n",
                                         "barcode,in_tissue\nAAAC,1\nAAAG,0\nAAAT,1\n",
                                         "barcode,is_cell\nAAAC,yes\nAAAG,maybe\nAAAT,1\n",
                                         "barcode,Is Empty\nAAAC,False\nAAAG,True\nAAAT,\n"};
    for (const std::string& text : lists) {
        CAPTURE(text);
        CHECK(io::cells_of(matched(text), 3) == io::Flags{1, 0, 1});
    }
}

TEST_CASE("labels are in the column that is headed so, or in the only other one") {
    const std::vector<std::string> tables{
        "AAAC-1,B cell\nAAAT-1,\"T, naive\"\n",
        "My labels\n\nn;Barcode;Cell Type;score\n1;AAAC;B cell;1\n2;AAAG;NA;1\n3;AAAT;T, naive;2\n",
        "label\nAAAC\tB cell\nAAAT\tT, naive\n", "label\tscore\nAAAC\tB cell\t1\nAAAT\tT, naive\t2\n",
        "B cell\tAAAC\nT, naive\tAAAT\n"};
    for (const std::string& text : tables) {
        CAPTURE(text);
        const io::Groups labels = io::labels_of(matched(text), 3);
        CHECK(labels.names == io::Strings{"B cell", "T, naive"});
        CHECK(labels.labels == std::vector<std::uint32_t>{0, UINT32_MAX, 1});
    }
    CHECK_REFUSED(io::labels_of(matched("AAAC,B\nAAAC,T\n"), 3), "two labels");
    CHECK_REFUSED(io::labels_of(matched("barcode,a,b\nAAAC,B,C\n"), 3), "'celltype'");
}

TEST_CASE("barcodes that the matrix lacks are counted, and too many are refused") {
    const io::MatchedTable table = io::match_table({{"barcode"}, {"AAAAAAAA-1"}, {"CCCCCCCC-1"}}, {"CCCCCCCC-1"});
    CHECK(table.unmatched == 1);
    CHECK(table.header == io::Record{"barcode"});
    CHECK_REFUSED(matched("CCCC\nGGGG\n"), "none of its barcodes");
    CHECK_REFUSED(matched("AAAC\nCCCC\nGGGG\n"), "only 1 of its 3 barcodes");
}

TEST_CASE("where the suffix tells barcodes apart, only the exact name matches") {
    const io::Strings barcodes{"AAAC-1", "AAAC"};
    CHECK(io::match_table({{"AAAC"}}, barcodes).rows == std::vector<std::uint32_t>{1});
    CHECK_REFUSED(io::match_table({{"aaac"}}, barcodes), "several barcodes");
}

TEST_CASE("a filtered matrix serves as a list of cells") {
    const support::Folder folder;
    const io::Strings raw{"AAACCTGAGT-1", "TTTTTTTTTT-1", "AAACCTGAGA-1", "AAACCTGAGC-1"};
    const io::Path filtered = fixtures::cell_ranger(folder, "filtered/").parent_path();
    CHECK(io::cells_of(io::read_barcode_table(filtered, raw), 4) == io::Flags{1, 0, 1, 1});
}
