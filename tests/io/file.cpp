#include <limpid/io/text/file.hpp>

#include "fixtures.hpp"

using namespace limpid;
using support::Folder;

TEST_CASE("a long file comes in pieces of whole lines, and nothing is lost between them") {
    const Folder folder;
    std::string text;
    while (text.size() < 7'000'000) text += fmt::format("{:>999}\n", text.size());
    io::TextFile file(folder.write("long.txt", text));
    std::vector<std::string> pieces;
    for (std::string piece = file.next(); !piece.empty(); piece = file.next()) pieces.push_back(piece);
    CHECK(pieces.size() > 1);
    for (const std::string& piece : pieces) CHECK(piece.ends_with('\n'));
    CHECK((fmt::format("{}", fmt::join(pieces, "")) == text));
    CHECK_REFUSED(io::TextFile(folder / "long.txt").all(3 << 20), "larger than the 3 MiB");
}

TEST_CASE("a file that is not whole UTF-8 text is refused with the cause") {
    const Folder folder;
    const auto read = [&](std::string_view bytes) { return io::TextFile(folder.write("list", bytes)).all(); };
    const std::string gzipped = support::contents(fixtures::write_gzipped(folder, "whole.gz", "gene,a,b\nx,1,2\n"));
    CHECK(read(gzipped) == "gene,a,b\nx,1,2\n");
    CHECK_REFUSED(read(gzipped.substr(0, 20)), "cut short");
    CHECK_REFUSED(read(std::string("\xff\xfeg\0e\0", 6)), "UTF-16");
    CHECK_REFUSED(read("PK\3\4"), "Excel workbook");
    CHECK_REFUSED(io::TextFile(folder / "absent"), "cannot be opened");
}
