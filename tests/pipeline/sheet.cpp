#include <limpid/pipeline/sheet.hpp>

#include "support/files.hpp"

using namespace limpid;

TEST_CASE("a sheet reads the same however a spreadsheet saved it") {
    const support::Folder folder;
    folder.write("data/a.h5", "x"), folder.write("data/b.h5", "x");
    for (const char* text :
         {"sample,path,expect_cells,Dose (mg/l)\n007,data/a.h5,5000,1.50\nb,data/b.h5,,\"x, y\"\n",
          "\xef\xbb\xbfOur study;;;\r\n\r\nDose (mg/l); SAMPLE ;Expect "
          "Cells;Path;Batch\r\n1.50;007;5.000;data/a.h5;\r\n;;;\r\nx, y;b;;./data/b.h5;\r\n",
          "Sample\tPath\texpect-cells\tDose (mg/l)\r\"007\"\tdata/a.h5\t5000.0\t1.50\rb\tdata/b.h5\t\tx, y"}) {
        const pipeline::Sheet sheet = pipeline::read_sheet(folder.write("sheet.csv", text));
        REQUIRE(sheet.samples.size() == 2);
        CHECK(sheet.own_columns == std::vector<std::string>{"Dose (mg/l)"});
        CHECK(concat(sheet.samples[0].batch, ' ', sheet.samples[0].expect_cells, ' ', sheet.samples[0].own[0], ' ',
                     sheet.samples[1].own[0]) == "007 5000 1.50 x, y");
        CHECK(sheet.samples[1].path == folder / "data/b.h5");
    }
}

TEST_CASE("every faulty row of a sheet is named at once") {
    const support::Folder folder;
    for (const char* name : {"a", "b", "c"}) folder.write(name, "x");
    const std::string said = support::refusal([&] {
        pipeline::read_sheet(
            folder.write("sheet.csv",
                         "sample,path,batch,expect_cells\n../"
                         "up,a,1\nok,a,1\nOK,b,1\nlost,nowhere,1\nsame,a,1\nnone,c\nmany,c,1,1.5\nwide,c,1,5,6\n"));
    });
    for (const char* cause :
         {"slash", "letter case", "does not exist", "same path", "batch is missing", "whole number", "more fields"})
        CHECK_MESSAGE(support::has(said, cause), cause);
    CHECK_REFUSED(pipeline::parse_sheet("name,file\na,b\n", folder / ""), "'name', 'file'");
}

TEST_CASE("a column coincides with the batch only if no batch has two of its values") {
    const pipeline::Sheet sheet{{{.batch = "1", .own = {"a", "f", "x"}},
                                 {.batch = "1", .own = {"a", "m", "x"}},
                                 {.batch = "2", .own = {"b", "f", "x"}}},
                                {"treatment", "sex", "site"}};
    CHECK(pipeline::confounded_columns(sheet) == std::vector<std::string>{"treatment"});
}
