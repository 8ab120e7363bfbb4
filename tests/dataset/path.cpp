#include <limpid/dataset/path.hpp>

#include "support/files.hpp"

using namespace limpid;

TEST_CASE("a complaint names the innermost file, once") {
    const auto read_list = [] { io::naming("genes{}.tsv", [] { throw InputError("it is empty"); }); };
    CHECK(support::refusal([&] { io::naming("matrix.mtx", read_list); }) == "genes{}.tsv: it is empty");
    CHECK(io::naming("matrix.mtx", [] { return 3; }) == 3);
}
